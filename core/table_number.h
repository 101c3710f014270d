#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bough {

// The decimal marks that some cells have proved to be in use. "0,5" proves a comma; "1,234" proves nothing.
struct DecimalMarks {
  bool point = false;
  bool comma = false;

  void note(std::string_view cell);
  // Whether a cell's one mark might, among these cells, be separating thousands instead.
  bool leave_in_doubt(std::string_view cell) const;
  // Whether it surely does if the cell is a whole number: only the other mark is known to be decimal.
  bool show_thousands_in(std::string_view cell) const;
};

// Takes a lone point or comma as the decimal mark, and allows thousands in whole groups: "1.234,5",
// "1 234.5". The result may be NaN or infinite if the cell spells that.
std::optional<double> parse_number(std::string_view cell);
inline bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

// The cause and the mend, for a cell that its marks leave in doubt.
std::string ambiguous_mark(std::string_view cell);

}  // namespace bough
