#include "sim/import/trees/cylinder_table.h"

#include <unordered_map>
#include <unordered_set>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

constexpr int id_column = 0;
constexpr int parent_id_column = 1;
constexpr int radius_column = 8;

// Where rows count from 0, that is an id, and -1 marks the root.
bool counts_from_zero(const Table& table) {
  const auto has = [&](int column, double value) {
    for (int row = 0; row < table.rows(); ++row) {
      if (parse_number(table.text(row, column)) == value) return true;
    }
    return false;
  };
  return has(id_column, 0) && has(parent_id_column, -1);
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

CylinderColumns::CylinderColumns(const Table& table, const ImportOptions& options, int no_parent)
    : table_(table),
      start_(table, 2, options),
      end_(table, 5, options, stated_unit(table, 2)),
      radius_unit_(radius_unit_of(table, radius_column, options)),
      no_parent_(no_parent == 0 && counts_from_zero(table) ? -1 : no_parent) {}

ListedCylinder CylinderColumns::operator()(int row) const {
  ListedCylinder entry{table_.line_of(row), table_.whole_number(row, id_column)};
  if (table_.text(row, parent_id_column).empty()) {
    table_.refuse_cell(
        row, parent_id_column,
        "the cell is empty; give the parent's id, or " + std::to_string(no_parent_) + " for the root");
  }
  if (const std::int64_t parent = table_.whole_number(row, parent_id_column); parent != no_parent_)
    entry.parent_id = parent;
  entry.shape = {
      .start = start_(row), .end = end_(row), .radius = radius_unit_ * table_.number(row, radius_column)};
  return entry;
}

std::optional<double> stated_length(const Table& table, int row, int column, double unit) {
  // The ends make the tree, so a gap in this column is no reason to refuse it.
  if (parse_number(table.text(row, column)) > 0) return unit * table.number(row, column);
  return std::nullopt;
}

std::vector<ListedTree> read_trees(const Table& table, int column,
                                   const std::function<ListedCylinder(int row)>& read_row) {
  std::vector<ListedTree> trees;
  std::unordered_map<std::string_view, std::size_t> tree_named;
  std::string_view name;
  for (int row = 0; row < table.rows(); ++row) {
    if (!table.text(row, column).empty()) name = table.text(row, column);
    const auto [entry, is_new] = tree_named.try_emplace(name, trees.size());
    ListedTree& tree = is_new ? trees.emplace_back() : trees[entry->second];
    try {
      if (tree.fault.empty()) tree.cylinders.push_back(read_row(row));
    } catch (const InputError& error) {
      tree.fault = error.what();
    }
  }
  return trees;
}

void root_at_lowest_node(std::vector<ListedCylinder>& entries) {
  std::unordered_set<std::int64_t> ids;
  for (const ListedCylinder& entry : entries) ids.insert(entry.id);
  std::optional<std::int64_t> base;
  double lowest = Bounds::far;
  for (const ListedCylinder& entry : entries) {
    if (!entry.parent_id || ids.contains(*entry.parent_id) || entry.shape.start.z >= lowest) continue;
    lowest = entry.shape.start.z;
    base = entry.parent_id;
  }
  for (ListedCylinder& entry : entries) {
    if (entry.parent_id == base) entry.parent_id.reset();
  }
}

std::vector<ListedTree> read_measured_cylinders(TreeSource& source, std::span<const TableColumn> columns,
                                                int no_parent) {
  constexpr int length = 9;
  constexpr int tree_name = 10;
  const Table table(source.file(), source.text(), columns, most_cylinders);
  const CylinderColumns cylinder(table, source.options(), no_parent);
  const double length_unit = length_unit_of(table, length, source.options());
  return read_trees(table, tree_name, [&](int row) {
    ListedCylinder entry = cylinder(row);
    entry.stated_length = stated_length(table, row, length, length_unit);
    return entry;
  });
}

}  // namespace bough
