// The cylinders of the R package arbor. Those that it adds under the stem have negative ids.

#include <array>

#include "sim/import/trees/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"cyl_ID"},
                                                     {"parent_ID"},
                                                     {"startX"},
                                                     {"startY"},
                                                     {"startZ"},
                                                     {"endX"},
                                                     {"endY"},
                                                     {"endZ"},
                                                     {"radius"},
                                                     {"treeID", false}});
constexpr int id = 0;
constexpr int parent = 1;
constexpr int radius = 8;
constexpr int tree_name = 9;

std::vector<ListedTree> read_arbor(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  const PointColumns start(table, 2, source.options());
  const PointColumns end(table, 5, source.options(), stated_unit(table, 2));
  const double radius_unit = radius_unit_of(table, radius, source.options());
  std::vector<ListedTree> trees = read_trees(table, tree_name, [&](int row) {
    // A radius that it could not measure is -1 in its own files, and NA or blank in those that R writes.
    const std::string_view cell = table.text(row, radius);
    const bool is_unset = cell.empty() || cell == "NA" || parse_number(cell) == -1;
    return CylinderRecord{table.line_of(row),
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
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_arbor,
    .has_no_end_mark = true};

}  // namespace bough
