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
                                                     {"length", false}});
constexpr int length = columns.size() - 1;

std::vector<CylinderRecord> read_simple_forest(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  std::vector<CylinderRecord> records = read_cylinders(table);
  const double per_metre = units_in_a_metre(table, length);
  for (int row = 0; row < table.rows(); ++row) {
    // The ends make the tree, so a gap in this column is no reason to refuse it.
    const std::optional<double> stated = parse_number(table.text(row, length));
    if (stated > 0) records[row].stated_length = table.number(row, length) / per_metre;
  }
  return records;
}

}  // namespace

extern constinit const TreeFormat simple_forest_format{
    .name = "SimpleForest",
    .hallmark = "the columns ID,parentID,startX,startY,startZ,endX,endY,endZ,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_simple_forest};

}  // namespace bough
