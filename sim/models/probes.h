#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// Up to `most` stations that stand for the tree's load: those nearest the centres of a k-means clustering of
// its segments, weighted by drag area times height.
std::vector<int> place_probes(const ModelContext& context, int most);

}  // namespace bough
