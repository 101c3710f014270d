#pragma once

// What TreeQSM's text and MAT files share.

#include <span>

#include "sim/import/trees/tree_format.h"

namespace bough {

// In metres with z up. TreeQSM counts cylinders from 1, with 0 for none; tools in Python
// may count from 0, with -1.
struct QsmCylinder {
  int place = 0;
  std::int64_t id = 0, parent = 0, extension = 0;
  double radius = 0, length = 0;
  Vec3 start, axis;
};

ListedTree list_qsm(const TreeSource& source, std::span<const QsmCylinder> cylinders, std::string counted_in);

}  // namespace bough
