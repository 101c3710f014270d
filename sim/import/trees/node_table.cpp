// A skeleton with a row for each node. Each node but a root ends a cylinder of its radius.

#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "core/table.h"
#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"x"},
                                                     {"y"},
                                                     {"z"},
                                                     {"radius"},
                                                     {"parent_id", true, "parent"},
                                                     {"id", false, "node_id node"},
                                                     {"length", false}});
constexpr int x = 0;
constexpr int radius = 3;
constexpr int parent = 4;
constexpr int id = 5;
constexpr int length = 6;
// These make the row a cylinder, and x its start.
constexpr TableColumn far_end{"axis_x", true, "axis_direction_x ax dx end_x x_end x1 x2"};

// Without ids the rows count from 0, or from 1 if no root is marked by -1.
std::vector<std::int64_t> ids_of(const Table& table) {
  int first = 1;
  for (int row = 0; row < table.rows(); ++row) {
    if (table.whole_number(row, parent) == -1) first = 0;
  }
  std::vector<std::int64_t> ids(table.rows());
  for (int row = 0; row < table.rows(); ++row)
    ids[row] = table.has(id) ? table.whole_number(row, id) : first + row;
  return ids;
}

// The row of each node's parent; -1 for a root.
std::vector<int> parent_rows(const Table& table) {
  std::unordered_map<std::int64_t, int> row_of;
  for (int row = 0; const std::int64_t node : ids_of(table)) {
    if (const auto [earlier, is_new] = row_of.emplace(node, row); !is_new) {
      table.refuse_cell(
          row, id,
          fmt::format(
              "id {} was already used on line {}; give each node its own id, and each tree its own file",
              node, table.line_of(earlier->second)));
    }
    ++row;
  }
  std::vector<int> rows(table.rows(), -1);
  for (int row = 0; row < table.rows(); ++row) {
    const std::int64_t named = table.whole_number(row, parent);
    if (const auto found = row_of.find(named); found != row_of.end()) {
      rows[row] = found->second;
    } else if (named != -1 && named != 0) {
      table.refuse_cell(row, parent,
                        fmt::format("there is no node {}; correct it, or give -1 for the root", named));
    }
  }
  return rows;
}

std::vector<ListedTree> read_node_table(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  const PointColumns position(table, x, source.options());
  const double radius_unit = radius_unit_of(table, radius, source.options());
  const double length_unit = length_unit_of(table, length, source.options());
  const std::vector<int> parents = parent_rows(table);
  std::vector<ListedCylinder> entries(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    const int from = parents[row];
    if (from < 0) continue;
    entries[row] = {
        table.line_of(row),
        row,
        parents[from] < 0 ? std::nullopt : std::optional(from),
        {.start = position(from), .end = position(row), .radius = radius_unit * table.number(row, radius)},
        stated_length(table, row, length, length_unit)};
  }
  std::erase_if(entries, [](const ListedCylinder& entry) { return entry.place == 0; });
  if (entries.empty())
    table.refuse_column(parent, "every node is a root; give the others their parents' ids");
  return {{std::move(entries)}};
}

}  // namespace

bool has_a_node_in_each_row(std::string_view text) {
  const TableHeader header = find_header(text, columns);
  if (header.matches <= parent || !places_named(header.cells, far_end).empty()) return false;
  if (!places_named(header.cells, columns[id]).empty()) return true;
  const std::size_t place = places_named(header.cells, columns[parent]).back();
  RowScanner rows(text, header.separator);
  while (rows.line() <= header.line) rows.skip_line();
  // A line of raycloudtools is longer than its header, unless its tree is a root alone.
  for (Cells cells; !rows.done() && rows.read_row(cells);) {
    if (width_without_trailing_blanks(cells) > header.cells.size() + 1) return false;
    if (place < cells.size() && parse_number(cells[place]) >= 0) return true;
  }
  return false;
}

extern constinit const TreeFormat node_table_format{
    .name = "Table of nodes",
    .hallmark = "a row of id,x,y,z,radius,parent_id for each node",
    .resemblance = [](TreeSource& source) { return has_a_node_in_each_row(source.text()) ? 1.0 : 0.0; },
    .read = read_node_table,
    .has_no_end_mark = true};

}  // namespace bough
