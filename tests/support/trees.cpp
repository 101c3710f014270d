#include "tests/support/trees.h"

#include "core/random.h"
#include "sim/tree/species.h"

namespace bough::test {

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
    skeleton.push_back({parent, start, start + span, max(0.01, from.radius * random.uniform(0.75, 1))});
  }
  return skeleton;
}

Tree leafy_tree(std::string_view species, double leaf_area) {
  return make_tree("leafy", grow_tree(species, 1), {}, {.area = leaf_area}, 9.81);
}

}  // namespace bough::test
