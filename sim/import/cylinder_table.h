#pragma once

#include "core/table.h"
#include "sim/import/tree_format.h"

namespace bough {

// 1, unless the table gives the column another unit of length.
double units_in_a_metre(const Table& table, int column);

// One record for each row of a table whose first nine columns are: id; parent, or -1; the start's x, y and
// z; the end's; and radius.
std::vector<CylinderRecord> read_cylinders(const Table& table);

}  // namespace bough
