// The formats that are a table of cylinders, and differ only in their columns.

#include <array>

#include "sim/import/trees/cylinder_table.h"

namespace bough {

// Bough's own table of cylinders.

namespace {

constexpr auto bough_columns = std::to_array<TableColumn>({{"id"},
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

std::vector<ListedTree> read_bough_csv(TreeSource& source) {
  constexpr int stiffness_factor = 9;
  constexpr int leaf_area = 10;
  constexpr int tree_name = 11;
  constexpr int twig_area = 12;
  const Table table(source.file(), source.text(), bough_columns, most_cylinders);
  const CylinderColumns cylinder(table, source.options());
  const double area_unit = area_unit_of(table, leaf_area);
  const double twig_area_unit = area_unit_of(table, twig_area);
  std::vector<ListedTree> trees = read_trees(table, tree_name, [&](int row) {
    ListedCylinder entry = cylinder(row);
    Cylinder& shape = entry.shape;
    if (!table.text(row, stiffness_factor).empty())
      shape.stiffness_factor = table.number(row, stiffness_factor);
    if (!table.text(row, leaf_area).empty()) shape.leaf_area = area_unit * table.number(row, leaf_area);
    if (!table.text(row, twig_area).empty()) shape.twig_area = twig_area_unit * table.number(row, twig_area);
    return entry;
  });
  // That column marks a tree that has been through repair.
  for (ListedTree& tree : trees) tree.is_as_meant = table.has(stiffness_factor);
  return trees;
}

}  // namespace

extern constinit const TreeFormat bough_csv_format{
    .name = "Bough CSV",
    .hallmark = "the columns id,parent,x0,y0,z0,x1,y1,z1,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), bough_columns); },
    .read = read_bough_csv,
    .has_no_end_mark = true};

// The cylinders that SimpleForest fits to a laser scan. Its other columns vary and are not needed.

namespace {

constexpr auto simple_forest_columns = std::to_array<TableColumn>({{"ID"},
                                                                   {"parentID"},
                                                                   {"startX"},
                                                                   {"startY"},
                                                                   {"startZ"},
                                                                   {"endX"},
                                                                   {"endY"},
                                                                   {"endZ"},
                                                                   {"radius"},
                                                                   {"length", false},
                                                                   {"treeID", false}});

}  // namespace

extern constinit const TreeFormat simple_forest_format{
    .name = "SimpleForest",
    .hallmark = "the columns ID,parentID,startX,startY,startZ,endX,endY,endZ,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), simple_forest_columns); },
    .read = [](TreeSource& source) { return read_measured_cylinders(source, simple_forest_columns, -1); },
    .has_no_end_mark = true};

// The cylinders of the R package aRchi, which counts from 1.

namespace {

constexpr auto archi_columns = std::to_array<TableColumn>({{"cyl_ID"},
                                                           {"parent_ID"},
                                                           {"startX"},
                                                           {"startY"},
                                                           {"startZ"},
                                                           {"endX"},
                                                           {"endY"},
                                                           {"endZ"},
                                                           {"radius_cyl"},
                                                           {"length", false},
                                                           {"tree_ID", false}});

}  // namespace

extern constinit const TreeFormat archi_format{
    .name = "aRchi",
    .hallmark = "the columns cyl_ID,parent_ID,startX,startY,startZ,endX,endY,endZ,radius_cyl",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), archi_columns); },
    .read = [](TreeSource& source) { return read_measured_cylinders(source, archi_columns, 0); },
    .has_no_end_mark = true};

// The cylinders of the R package arbor. Those that it adds under the stem have negative ids.

namespace {

constexpr auto arbor_columns = std::to_array<TableColumn>({{"cyl_ID"},
                                                           {"parent_ID"},
                                                           {"startX"},
                                                           {"startY"},
                                                           {"startZ"},
                                                           {"endX"},
                                                           {"endY"},
                                                           {"endZ"},
                                                           {"radius"},
                                                           {"treeID", false}});

std::vector<ListedTree> read_arbor(TreeSource& source) {
  constexpr int id = 0;
  constexpr int parent = 1;
  constexpr int radius = 8;
  constexpr int tree_name = 9;
  const Table table(source.file(), source.text(), arbor_columns, most_cylinders);
  const PointColumns start(table, 2, source.options());
  const PointColumns end(table, 5, source.options(), stated_unit(table, 2));
  const double radius_unit = radius_unit_of(table, radius, source.options());
  std::vector<ListedTree> trees = read_trees(table, tree_name, [&](int row) {
    // A radius that it could not measure is -1 in its own files, and NA or blank in those that R writes.
    const std::string_view cell = table.text(row, radius);
    const bool is_unset = cell.empty() || cell == "NA" || parse_number(cell) == -1;
    return ListedCylinder{table.line_of(row),
                          table.whole_number(row, id),
                          table.whole_number(row, parent),
                          {.start = start(row),
                           .end = end(row),
                           .radius = is_unset ? 0 : radius_unit * table.number(row, radius)}};
  });
  for (ListedTree& tree : trees) root_at_lowest_node(tree.cylinders);
  return trees;
}

}  // namespace

extern constinit const TreeFormat arbor_format{
    .name = "arbor",
    .hallmark = "the columns cyl_ID,parent_ID,startX,startY,startZ,endX,endY,endZ,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), arbor_columns); },
    .read = read_arbor,
    .has_no_end_mark = true};

}  // namespace bough
