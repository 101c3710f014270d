#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// The null model, which any other must beat: the tree holds the run's own mean pose and never moves.
extern const ModelKind mean_pose_kind;

// A pose is stored as segments x 2 x 3 numbers: for each segment, its start and then its end.
void append_pose(const Pose& pose, std::vector<double>& values);
Pose pose_from(std::span<const double> values);

}  // namespace bough
