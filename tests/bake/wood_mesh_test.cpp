#include "bake/tree_surface.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/trees.h"

namespace bough {
namespace {

TEST(WoodMesh, HoldsTheVolumeOfTheCylindersAndFacesOutward) {
  const Tree tree = test::leafy_tree("oak", 0);
  const TreeMesh mesh = wood_mesh(tree, 32, 32);
  const Surface& surface = mesh.surface;
  // By the divergence theorem, about each limb's open base.
  double volume = 0;
  const Branching limbs = find_branches(tree.skeleton, every_level);
  for (const Index3& triangle : surface.triangles) {
    const Vec3 area = area_vector(surface.positions, triangle);
    const Vec3& base = limbs.branches[limbs.branch_of_segment[mesh.bindings[triangle.x].carriers[0]]].pivot;
    volume += dot(area, surface.positions[triangle.x] - base) / 3;
  }
  EXPECT_NEAR(volume / wood_volume(tree.skeleton), 1, 0.05);
}

TEST(WoodMesh, AnySkeletonGetsFiniteVerticesNearTheirSegments) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Tree tree = bare_tree(test::random_skeleton(seed, 40));
    const TreeMesh mesh = wood_mesh(tree, 3, 12);
    const double thickest = std::ranges::max(tree.skeleton, {}, &Cylinder::radius).radius;
    for (int n = 0; n < mesh.surface.vertices(); ++n) {
      const Cylinder& own = tree.skeleton[mesh.bindings[n].carriers[0]];
      const Vec3& vertex = mesh.surface.positions[n];
      ASSERT_LE(min(norm(vertex - own.start), norm(vertex - own.end)), 1.0001 * thickest) << seed;
      ASSERT_NEAR(norm(mesh.surface.normals[n]), 1, 1e-5) << seed;
    }
  }
}

}  // namespace
}  // namespace bough
