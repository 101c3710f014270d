#include "sim/import/cylinder_table.h"

#include <array>

#include "core/text.h"

namespace bough {

double units_in_a_metre(const Table& table, int column) {
  std::string unit = lower_case(table.unit(column));
  if (unit.size() > 1 && unit.ends_with('s')) unit.pop_back();
  if (unit.empty() || unit == "m" || unit == "metre" || unit == "meter") return 1;
  if (unit == "cm" || unit == "centimetre" || unit == "centimeter") return 100;
  if (unit == "mm" || unit == "millimetre" || unit == "millimeter") return 1000;
  table.refuse_column(column, "the unit " + in_quotes(table.unit(column)) + " is unknown; use m, cm or mm");
}

std::vector<CylinderRecord> read_cylinders(const Table& table) {
  constexpr int id = 0;
  constexpr int parent = 1;
  constexpr int start = 2;
  constexpr int end = 5;
  constexpr int radius = 8;
  std::array<double, radius + 1> per_metre{};
  for (int column = start; column <= radius; ++column) per_metre[column] = units_in_a_metre(table, column);

  std::vector<CylinderRecord> records(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    const auto metres = [&](int column) { return table.number(row, column) / per_metre[column]; };
    const auto point = [&](int x) { return Vec3{metres(x), metres(x + 1), metres(x + 2)}; };
    CylinderRecord& record = records[row];
    record.line = table.line_of(row);
    record.id = table.whole_number(row, id);
    if (table.text(row, parent).empty()) {
      table.refuse_cell(row, parent, "the cell is empty; give the parent's id, or -1 for the root");
    }
    if (const std::int64_t parent_id = table.whole_number(row, parent); parent_id != -1)
      record.parent_id = parent_id;
    record.shape = {.start = point(start), .end = point(end), .radius = metres(radius)};
  }
  return records;
}

}  // namespace bough
