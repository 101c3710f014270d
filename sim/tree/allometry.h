#pragma once

// Gives a tree the proportions of one that was measured. docs/forests.md has the rules.

#include <span>

#include "sim/tree/materials.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

class StemProfile {
 public:
  explicit StemProfile(const Skeleton& skeleton);

  // m: the stem's diameter at 1.3 m, were the tree `scale` times as large; or at a quarter of its height, if
  // that is lower.
  double dbh(double scale = 1) const;

 private:
  Skeleton stem_;
  double height_;  // m
};

inline double dbh_of(const Skeleton& skeleton) { return StemProfile(skeleton).dbh(); }

// m: the greatest height at which a bare stem of this diameter (m) stands, which it does as a cone.
double tallest_stem(double diameter, const Wood& wood, double gravity);

// Factors on a tree of the same height.
struct Proportions {
  double stem = 1, crown = 1;  // on the radii, and on the plan
  bool is_grown = false;       // in the open, so that a crown that is narrower is also shorter
};

struct Reshaped {
  Skeleton skeleton;  // with its base at the origin. Unless it was grown, it has the same segments
  double leaf_factor = 1;
};

Reshaped reshaped(const Skeleton& skeleton, const Proportions& proportions);

// In plan, about a point.
TreeMesh widened(TreeMesh mesh, double factor, const Vec3& about = {});

// One tree of a stand, as it would have grown in the open. All are in m.
struct OpenCrown {
  Vec3 base;
  double height = 0, radius = 0;
};

// For each, the share of its width that its neighbours leave room for.
std::vector<double> room_among(std::span<const OpenCrown> crowns);
// The same for one of this radius, among its like at this spacing.
double room_at_spacing(double radius, double spacing);

}  // namespace bough
