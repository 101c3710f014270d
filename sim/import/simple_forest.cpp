// The cylinders that SimpleForest fits to a laser scan. Its other columns vary and are not needed.

#include <array>

#include "sim/import/cylinder_table.h"

namespace bough {
namespace {

constexpr auto columns = std::to_array<TableColumn>({{"ID"},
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
constexpr int length = 9;
constexpr int tree_id = 10;

std::vector<ListedTree> read_simple_forest(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  std::vector<CylinderRecord> records = read_cylinders(table, source.options());
  read_stated_lengths(table, length, source.options(), records);
  return split_into_trees(table, tree_id, std::move(records));
}

}  // namespace

extern constinit const TreeFormat simple_forest_format{
    .name = "SimpleForest",
    .hallmark = "the columns ID,parentID,startX,startY,startZ,endX,endY,endZ,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_simple_forest,
    .has_no_end_mark = true};

}  // namespace bough
