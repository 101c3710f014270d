#pragma once

// Results as text and as JSON, for the commands and for the cases of a sweep.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/common/common.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/fit/fit.h"
#include "sim/run/compare.h"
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

// A companion is shown under its model in a table, and inside it in JSON.
std::string row_name(std::string_view model);
Json& model_entry(Json& models, std::string_view model);

// Those that are keys of the experiment file.
Json declared_as_json(std::string_view model, const Parameters& parameters);

Json fit_as_json(const Fit& fit);
void print_fit(const Fit& fit);

// What `bough inspect` says of a tree's mesh. Both add nothing for a tree that has none.

void add_mesh_facts(const Tree& tree, Json& facts);
void add_mesh_rows(const Tree& tree, Rows& rows);
// What each element was taken for, and why.
Json pieces_as_json(const TreeMesh& mesh);

// Such as "2 stems and 1 branch broke, and 0 trees were uprooted".
std::string count_failures(std::span<const Failure> failures);
// What a reader of the recording should know of its damage, or of the lack of it.
std::vector<std::string> damage_warnings(const Recording& recording);

// Results as JSON, for --json and for the cases of a sweep.

Json trees_as_json(Stands stands, std::span<const TreeOrigin> origins);
Json run_as_json(const Scene& scene, Backend backend, const RunReport& report, double wall_seconds);
Json recording_as_json(const Recording& recording);
Json comparison_as_json(const Recording& recording, const Comparison& comparison);

// A companion's gusts are not the run's, so only its statistics mean anything.
inline bool is_companion(const ModelReport& model) { return model.name.find('/') != std::string::npos; }

}  // namespace bough::app
