#pragma once

#include "sim/dynamics/pose.h"

namespace bough {

inline constexpr std::size_t sampled_frames = 12;
using SampledMotion = std::array<Pose, sampled_frames>;

// Cuts the wood into at most so many connected pieces, each as nearly rigid through the motion as can be. The
// skeleton may hold several trees, and every one has a piece at least. Returns each segment's piece; they are
// numbered in the order of their first segments.
std::vector<int> rigid_pieces(const Skeleton& skeleton, const SampledMotion& motion, int most);

}  // namespace bough
