// Bough's own table of cylinders.

#include <array>

#include "sim/import/cylinder_table.h"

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
                                                     {"stiffness_factor", false}});
constexpr int stiffness_factor = columns.size() - 1;

std::vector<CylinderRecord> read_bough_csv(TreeSource& source) {
  const Table table(source.file(), source.text(), columns, most_cylinders);
  std::vector<CylinderRecord> records = read_cylinders(table);
  for (int row = 0; row < table.rows(); ++row) {
    if (table.text(row, stiffness_factor).empty()) continue;
    records[row].shape.stiffness_factor = table.number(row, stiffness_factor);
  }
  return records;
}

}  // namespace

extern constinit const TreeFormat bough_csv_format{
    .name = "Bough CSV",
    .hallmark = "the columns id,parent,x0,y0,z0,x1,y1,z1,radius",
    .resemblance = [](TreeSource& source) { return header_match(source.text(), columns); },
    .read = read_bough_csv};

}  // namespace bough
