#pragma once

// Results as text, for the commands and for the cases of a sweep.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/common/common.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/results/facts.h"
#include "sim/results/scores.h"
#include "sim/run/run.h"

namespace bough::app {

// A table whose rows are given as JSON objects.
class Csv {
 public:
  explicit Csv(std::vector<std::string> columns) : columns_(std::move(columns)) {
    for (const std::string& column : columns_) text_ += column + ',';
    text_.back() = '\n';
  }

  // Each cell comes from the first of the objects that has its column.
  void add(std::initializer_list<const Json*> objects) {
    for (const std::string& column : columns_) {
      const auto* const holder =
          std::ranges::find_if(objects, [&](const Json* object) { return object->contains(column); });
      if (holder != objects.end()) text_ += cell_of((**holder)[column]);
      text_ += ',';
    }
    text_.back() = '\n';
  }

  const std::string& text() const { return text_; }

 private:
  static std::string cell_of(const Json& value) {
    if (value.is_string()) return csv_text(value.get_ref<const std::string&>());
    if (value.is_number_float()) return fmt::format("{}", value.get<double>());
    return value.is_null() ? "" : value.dump();
  }

  std::vector<std::string> columns_;
  std::string text_;
};

// How the commands show the cheap models and their fits.

// "-" for no value.
std::string shown(const std::optional<double>& value, const char* pattern);
std::string percent(const std::optional<double>& ratio);

// A companion is shown under its model.
std::string row_name(std::string_view model);

void print_fit(const Fit& fit);

// What `bough inspect` says of a tree's mesh, if it has one.
void add_mesh_rows(const Tree& tree, Rows& rows);

// Such as "2 stems and 1 branch broke, and 0 trees were uprooted".
std::string count_failures(std::span<const Failure> failures);

Json run_as_json(const Scene& scene, Backend backend, const RunReport& report, double wall_seconds);

}  // namespace bough::app
