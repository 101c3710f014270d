#pragma once

#include "sim/tree/skeleton.h"

namespace bough {

// The same wood in pieces no longer than `longest` (m). A child moves with the far end of the piece that it
// hangs on, so a parent is also cut where a child starts, to within an eighth of that length.
Skeleton subdivided(const Skeleton& skeleton, double longest);

// The least number of pieces that this makes, which may be far too many to make.
double subdivided_count(const Skeleton& skeleton, double longest);

}  // namespace bough
