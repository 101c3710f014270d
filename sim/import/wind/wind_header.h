#pragma once

// Finds a wind record's header.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/table.h"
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

// `stands_for_wind` says which other names make a line a header.
using NameTest = std::function<bool(std::string_view)>;
WindHeader find_wind_header(std::string_view text, const WindOptions& options,
                            const NameTest& stands_for_wind = {});
// For a table that has none: its columns are 1, 2 and so on.
WindHeader numbered_header(std::string_view text);

// Whatever the letter case, and with or without the column's brackets.
bool same_name(std::string_view name, std::string_view wanted);

// A number, or a date or a time.
bool is_data(std::string_view cell);

// An empty cell, or a word such as NAN by which a logger or a spreadsheet says that it has no value.
bool says_missing(std::string_view cell);

// If a header bears the marks of a known format, names that and sets what its columns mean. `above` and
// `below` are the rest of the text.
bool apply_known_format(WindHeader& header, std::string_view above, std::string_view below);

// The notes above and below a wind record's table, which may give its units and its height.

class WindNotes {
 public:
  WindNotes(std::string_view text, const WindHeader& header);

  // The text without the notes below its table.
  std::string_view table() const { return table_; }

  // A unit, known or not, and the line that gives it.
  struct Statement {
    std::string unit;
    int line = 0;
  };
  // From a note on that column, as in "FF: mean speed (0.1 m/s)", or else from those on the wind as a whole.
  // There are several if they disagree.
  std::vector<Statement> units_of(int place, Dimension dimension) const;
  // Likewise, in m; empty if they disagree.
  std::optional<double> height_of(int place) const;

 private:
  struct Note {
    int line = 0;
    int place = -1;  // of the column that it describes
    std::string text;
  };

  void add(std::string_view text, int line, const WindHeader& header);

  std::string_view table_;
  std::vector<Note> notes_;
};

}  // namespace bough
