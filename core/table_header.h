#pragma once

// Finds where a table starts in a text, and what separates its cells.

#include <span>
#include <string_view>
#include <vector>

namespace bough {

inline constexpr int header_search_lines = 1000;

// Names match whatever their letter case, spaces and punctuation, and with or without a unit in brackets.
struct TableColumn {
  std::string_view name;
  bool required = true;
  std::string_view other_names;  // separated by spaces, the likeliest first
};

struct TableHeader {
  std::vector<std::string_view> cells;  // empty if none was found
  char separator = ',';
  int line = 0;
  int matches = 0;  // of required columns
};

// The line and the separator that give the most of the required columns.
TableHeader find_header(std::string_view text, std::span<const TableColumn> columns);

// The share of the required columns that it names, from 0 to 1.
double header_match(std::string_view text, std::span<const TableColumn> columns);

// The places of the cells that bear the likeliest of a column's names that any does.
std::vector<int> places_named(std::span<const std::string_view> cells, const TableColumn& column);

// For a table with no header: the first row that has at least `fewest` numbers.
TableHeader find_row_of_numbers(std::string_view text, int fewest);

}  // namespace bough
