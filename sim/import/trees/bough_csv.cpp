// Bough's own table of cylinders.

#include <array>

#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"id"},
                                                     {"parent"},
                                                     {"x0"},
                                                     {"y0"},
                                                     {"z0"},
                                                     {"x1"},
                                                     {"y1"},
                                                     {"z1"},
                                                     {"radius"},
                                                     {"stiffness_factor", false},
                                                     {"leaf_area", false},
                                                     {"tree", false},
                                                     {"twig_area", false}});
constexpr int stiffness_factor = 9;
constexpr int leaf_area = 10;
constexpr int tree_name = 11;
constexpr int twig_area = 12;

std::vector<ListedTree> read_bough_csv(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  const CylinderColumns cylinder(table, source.options());
  const double area_unit = area_unit_of(table, leaf_area);
  const double twig_area_unit = area_unit_of(table, twig_area);
  std::vector<ListedTree> trees = read_trees(table, tree_name, [&](int row) {
    CylinderRecord record = cylinder(row);
    Cylinder& shape = record.shape;
    if (!table.text(row, stiffness_factor).empty())
      shape.stiffness_factor = table.number(row, stiffness_factor);
    if (!table.text(row, leaf_area).empty()) shape.leaf_area = area_unit * table.number(row, leaf_area);
    if (!table.text(row, twig_area).empty()) shape.twig_area = twig_area_unit * table.number(row, twig_area);
    return record;
  });
  // That column marks a tree that has been through repair.
  for (ListedTree& tree : trees) tree.is_as_meant = table.has(stiffness_factor);
  return trees;
}

}  // namespace

extern constinit const TreeFormat bough_csv_format{
    .name = "Bough CSV",
    .hallmark = "the columns id,parent,x0,y0,z0,x1,y1,z1,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_bough_csv,
    .has_no_end_mark = true};

}  // namespace bough
