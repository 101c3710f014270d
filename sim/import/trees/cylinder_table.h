#pragma once

#include <functional>
#include <string_view>

#include "core/table.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

// m in the unit that a table states for a column, or `otherwise`.
double stated_unit(const Table& table, int column, double otherwise = 1);
// m in one unit of a column: by the options, or else by the table, or else 1.
double length_unit_of(const Table& table, int column, const ImportOptions& options);
double radius_unit_of(const Table& table, int column, const ImportOptions& options);
// m^2 in one unit of a column: by the table, or else 1.
double area_unit_of(const Table& table, int column);

// Three columns from `x` on, in metres with z up. One with no unit has that of x, and x has `unit` (m).
class PointColumns {
 public:
  PointColumns(const Table& table, int x, const ImportOptions& options, double unit = 1);

  Vec3 operator()(int row) const;

 private:
  const Table& table_;
  int x_;
  Vec3 unit_;
  UpAxis up_;
};

// A table whose first nine columns are: id; parent, or `no_parent`; the start's x, y and z; the end's; and
// radius.
class CylinderColumns {
 public:
  CylinderColumns(const Table& table, const ImportOptions& options, int no_parent = -1);

  ListedCylinder operator()(int row) const;

 private:
  const Table& table_;
  PointColumns start_, end_;
  double radius_unit_;  // m
  int no_parent_;
};

// Where a file states lengths as well as ends, its own volume comes from them. `unit` is in m.
std::optional<double> stated_length(const Table& table, int row, int column, double unit);

// One tree for each value in a column, in the order in which they first appear. A blank is the one above. A
// row that is refused becomes the fault of its own tree.
std::vector<ListedTree> read_trees(const Table& table, int column,
                                   const std::function<ListedCylinder(int row)>& read_row);

// For a table whose ids are those of nodes: the stems' parent is the base, which has no row of its own.
void root_at_lowest_node(std::vector<ListedCylinder>& entries);

// For a table of CylinderColumns whose tenth column is the length and whose eleventh names the tree.
std::vector<ListedTree> read_measured_cylinders(TreeSource& source, std::span<const TableColumn> columns,
                                                int no_parent);

// Whether a table has the columns of nodes and one node in each row, where raycloudtools has a whole tree.
bool has_a_node_in_each_row(std::string_view text);

}  // namespace bough
