#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "core/table_rows.h"
#include "core/text.h"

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

}  // namespace bough::app
