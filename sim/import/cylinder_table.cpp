#include "sim/import/cylinder_table.h"

#include <unordered_map>

#include "core/text.h"

namespace bough {
namespace {

// Where rows count from 0, that is an id, and -1 marks the root.
bool counts_from_zero(const Table& table, int id, int parent) {
  const auto has = [&](int column, double value) {
    for (int row = 0; row < table.rows(); ++row) {
      if (parse_number(table.text(row, column)) == value) return true;
    }
    return false;
  };
  return has(id, 0) && has(parent, -1);
}

}  // namespace

double stated_unit(const Table& table, int column, double otherwise) {
  if (table.unit(column).empty()) return otherwise;
  if (const std::optional<double> metres = metres_in(table.unit(column))) return *metres;
  table.refuse_column(column,
                      "the unit " + in_quotes(table.unit(column)) + " is unknown; use m, cm, mm, in or ft");
}

double area_unit_of(const Table& table, int column) {
  const std::string_view unit = table.unit(column);
  if (unit.empty()) return 1;
  for (const std::string_view power : {"^2", "**2", "2", "²"}) {
    if (!unit.ends_with(power)) continue;
    if (const auto metres = metres_in(unit.substr(0, unit.size() - power.size()))) return square(*metres);
  }
  table.refuse_column(column, "the unit " + in_quotes(unit) + " is unknown; use m2, cm2, mm2, in2 or ft2");
}

double length_unit_of(const Table& table, int column, const ImportOptions& options) {
  return options.length_unit(stated_unit(table, column));
}

double radius_unit_of(const Table& table, int column, const ImportOptions& options) {
  return options.radius_unit(stated_unit(table, column));
}

PointColumns::PointColumns(const Table& table, int x, const ImportOptions& options, double unit)
    : table_(table), x_(x), up_(options.up_axis) {
  for (int axis = 0; axis < 3; ++axis)
    unit_[axis] = options.length_unit(stated_unit(table, x + axis, stated_unit(table, x, unit)));
}

Vec3 PointColumns::operator()(int row) const {
  return to_z_up({unit_.x * table_.number(row, x_), unit_.y * table_.number(row, x_ + 1),
                  unit_.z * table_.number(row, x_ + 2)},
                 up_);
}

std::vector<CylinderRecord> read_cylinders(const Table& table, const ImportOptions& options, int no_parent) {
  constexpr int id = 0;
  constexpr int parent = 1;
  constexpr int radius = 8;
  const PointColumns start(table, 2, options);
  const PointColumns end(table, 5, options, stated_unit(table, 2));
  if (no_parent == 0 && counts_from_zero(table, id, parent)) no_parent = -1;
  const double radius_unit = radius_unit_of(table, radius, options);

  std::vector<CylinderRecord> records(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    CylinderRecord& record = records[row];
    record.place = table.line_of(row);
    record.id = table.whole_number(row, id);
    if (table.text(row, parent).empty()) {
      table.refuse_cell(
          row, parent,
          "the cell is empty; give the parent's id, or " + std::to_string(no_parent) + " for the root");
    }
    if (const std::int64_t parent_id = table.whole_number(row, parent); parent_id != no_parent)
      record.parent_id = parent_id;
    record.shape = {.start = start(row), .end = end(row), .radius = radius_unit * table.number(row, radius)};
  }
  return records;
}

void read_stated_lengths(const Table& table, int column, const ImportOptions& options,
                         std::vector<CylinderRecord>& records) {
  const double unit = length_unit_of(table, column, options);
  for (int row = 0; row < table.rows(); ++row) {
    // The ends make the tree, so a gap in this column is no reason to refuse it.
    if (parse_number(table.text(row, column)) > 0)
      records[row].stated_length = unit * table.number(row, column);
  }
}

std::vector<ListedTree> split_into_trees(const Table& table, int column,
                                         std::vector<CylinderRecord> records) {
  std::vector<ListedTree> trees;
  if (!table.has(column)) {
    trees.push_back({std::move(records)});
    return trees;
  }
  std::unordered_map<std::string_view, std::size_t> tree_named;
  std::string_view name;
  for (int row = 0; row < table.rows(); ++row) {
    if (!table.text(row, column).empty()) name = table.text(row, column);
    const auto [entry, is_new] = tree_named.emplace(name, trees.size());
    if (is_new) trees.emplace_back();
    trees[entry->second].cylinders.push_back(records[row]);
  }
  return trees;
}

std::vector<ListedTree> read_measured_cylinders(TreeSource& source, std::span<const TableColumn> columns,
                                                int no_parent) {
  constexpr int length = 9;
  constexpr int tree_name = 10;
  const Table table(source.file(), source.text(), columns, most_cylinders);
  std::vector<CylinderRecord> records = read_cylinders(table, source.options(), no_parent);
  read_stated_lengths(table, length, source.options(), records);
  return split_into_trees(table, tree_name, std::move(records));
}

}  // namespace bough
