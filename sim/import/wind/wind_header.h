#pragma once

// Finds a wind record's header.

#include <string>
#include <string_view>
#include <vector>

#include "core/table_rows.h"
#include "sim/import/wind/column_names.h"
#include "sim/import/wind/measured_wind.h"

namespace bough {

struct WindHeader {
  struct Column {
    std::string name;
    ColumnName meaning;  // its unit and height may come from elsewhere in the file
    std::string first_cell;
  };

  std::string_view format = "CSV";
  std::vector<Column> columns;  // empty if no line names a wind or a time
  char separator = ',';
  int line = 0;
  int first_data_line = 0;
  int quantities = 0;          // of time and wind, that it names
  bool gives_speed = false;    // by those names
  bool convincing = false;     // more than a word that happens to be a wind's name
  bool has_row_names = false;  // each row starts with a cell that the header leaves out, as R writes them
  std::size_t width = 0;       // in cells, with any blank ones at its end

  Cells names() const;
};

WindHeader find_wind_header(std::string_view text, const WindOptions& options);

// Whatever the letter case, and with or without the column's brackets.
bool same_name(std::string_view name, std::string_view wanted);

// A number, or a date or a time.
bool is_data(std::string_view cell);

// An empty cell, or a word such as NAN by which a logger or a spreadsheet says that it has no value.
bool says_missing(std::string_view cell);

}  // namespace bough
