#pragma once

#include <optional>

#include "sim/tree/tree.h"

namespace bough {

// The main axis, from the base to its tip.
std::vector<int> stem_segments(const Tree& tree);

struct StemPoint {
  int segment = 0;
  double along = 0;  // from 0 at its start to 1 at its end
};

// Where the stem first reaches a height (m) above its base, if it does.
std::optional<StemPoint> stem_at(const Tree& tree, double height);

}  // namespace bough
