#pragma once

// What the cheap models need to know of each branch. Every list has one entry for each.

#include <vector>

#include "sim/dynamics/air_load.h"
#include "sim/models/motion_model.h"

namespace bough {

// m: each XVector times its branch's extent, by the context's convention.
std::vector<Vec3> branch_spans(const ModelContext& context, const Branching& branching);

// A branch with all that it carries.
struct BranchBody {
  double angular_frequency = 0;  // rad/s, by Dunkerley's sum over the joints from its pivot to its tip
  Vec3 centre_of_drag;           // m from its pivot
  DragFactors drag_per_mass;     // 1/m, both weighted by the square of the distance from its pivot
};

std::vector<BranchBody> branch_bodies(const ModelContext& context, const Branching& branching);

std::vector<DragFactors> segment_drag_factors(const ModelContext& context);

}  // namespace bough
