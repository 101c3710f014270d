// The cylinders of the R package aRchi, which counts from 1.

#include <array>

#include "sim/import/cylinder_table.h"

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
                                                     {"radius_cyl"},
                                                     {"length", false},
                                                     {"tree_ID", false}});
constexpr int length = 9;
constexpr int tree_id = 10;

std::vector<ListedTree> read_archi(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  std::vector<CylinderRecord> records = read_cylinders(table, source.options(), 0);
  read_stated_lengths(table, length, source.options(), records);
  return split_into_trees(table, tree_id, std::move(records));
}

}  // namespace

extern constinit const TreeFormat archi_format{
    .name = "aRchi",
    .hallmark = "the columns cyl_ID,parent_ID,startX,startY,startZ,endX,endY,endZ,radius_cyl",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_archi,
    .has_no_end_mark = true};

}  // namespace bough
