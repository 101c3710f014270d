#include "tests/support/trees.h"

#include "core/random.h"
#include "sim/tree/species.h"

namespace bough::test {

Skeleton rod(double length, double radius, int segments) {
  return subdivided({{.end = {0, 0, length}, .radius = radius}}, length / segments);
}

Skeleton random_skeleton(std::uint64_t seed, int segments) {
  Random random(seed);
  const auto jitter = [&] {
    return Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
  };
  Skeleton skeleton{{.end = {0, 0, 1}, .radius = 0.15}};
  for (int n = 1; n < segments; ++n) {
    const int parent = random.below(3) == 0 ? random.below(n) : n - 1;
    const Cylinder from = skeleton[parent];
    const Vec3 start = from.end + (random.below(4) == 0 ? 0.1 : 0.0) * jitter();
    const Vec3 span = random.uniform(0.02, 0.5) * normalized(from.direction() + 0.7 * jitter());
    skeleton.push_back({parent, start, start + span, greater(0.01, from.radius * random.uniform(0.75, 1))});
  }
  return skeleton;
}

Tree bare_tree(Skeleton skeleton, const Wood& wood, double gravity) {
  return make_tree("bare", {}, std::move(skeleton), wood, {}, gravity);
}

Tree leafy_tree(std::string_view species, double leaf_area) {
  return make_tree("leafy", {}, grow_tree(species, 1), {}, {.area = leaf_area}, 9.81);
}

Pose pose_of(const TreeDynamics& dynamics) {
  std::vector<Vec3f> angles(dynamics.tree().linkage.links.size());
  dynamics.joint_angles(angles);
  return Kinematics(dynamics.tree().linkage).pose(angles);
}

}  // namespace bough::test
