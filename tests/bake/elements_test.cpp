#include "bake/kinds/elements.h"

#include <gtest/gtest.h>

#include "bake/armature.h"
#include "bake/files/texture_file.h"
#include "core/random.h"
#include "tests/support/files.h"

namespace bough {
namespace {

TEST(PivotTextures, EveryParentIndexSurvivesTheExrBitForBit) {
  const std::vector<MeshElement> roots(30'720, {.direction = {0, 0, 1}});
  const test::ScratchFolder folder;
  const FloatTexture read =
      read_texture(folder.write("p.exr", encode_texture("p.exr", PivotTextures(roots).pivots))).texture;
  ASSERT_LE(max(read.width, read.height), 1024);
  for (int n = 0; n < std::ssize(roots); ++n) {
    // A half's value, by its definition.
    const int exponent = (n + 1024) / 1024;
    ASSERT_EQ(read.texels[n][3], std::ldexp(1 + n % 1024 / 1024.0, exponent - 15)) << n;
  }
  EXPECT_EQ(read.texels[14'336][3], 1);
  EXPECT_EQ(half_bits(read.texels[30'719][3]), 0x7BFF);
}

TEST(Elements, FoldingAndReducingLeaveEveryVertexOnItsElementOrAnAncestor) {
  Random random(3);
  for (int trial = 0; trial < 50; ++trial) {
    TreeMesh mesh;
    for (int n = 0; n < 200; ++n) {
      const int parent = n == 0 || random.uniform() < 0.02 ? -1 : static_cast<int>(random.uniform() * n);
      // Its pivot names it.
      mesh.elements.push_back({.parent = parent, .pivot = {1.0 * n, 0, 0}, .extent = random.uniform()});
      mesh.element_of_vertex.push_back(n);
    }
    const std::vector<MeshElement> before = mesh.elements;
    const int folded = fold_levels(mesh, 4);
    EXPECT_EQ(folded + reduce_elements(mesh, 20 + trial) + std::ssize(mesh.elements), 200);
    EXPECT_LE(std::ssize(mesh.elements), 20 + trial);
    for (int vertex = 0; vertex < 200; ++vertex) {
      const MeshElement& own = mesh.elements[mesh.element_of_vertex[vertex]];
      ASSERT_LT(own.level, 4);
      ASSERT_EQ(own.level, own.parent < 0 ? 0 : mesh.elements[own.parent].level + 1);
      int ancestor = vertex;
      while (ancestor > own.pivot.x) ancestor = before[ancestor].parent;
      ASSERT_EQ(ancestor, own.pivot.x);
    }
  }
}

TEST(Quaternion, OfAnyMatrixTurnsAsItDoes) {
  Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    const Vec3 axis = normalized(Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)});
    const double angle = trial % 10 == 0 ? pi : random.uniform(0, 2 * pi);
    const auto column = [&](const Vec3& v) { return rotated(v, axis, angle); };
    const Quaternion turn =
        Quaternion::of(transpose(Mat3{column({1, 0, 0}), column({0, 1, 0}), column({0, 0, 1})}));
    EXPECT_LT(norm(turn({1, 2, 3}) - column({1, 2, 3})), 1e-12);
    EXPECT_NEAR(std::abs(turn.dot_with(Quaternion::by(angle * axis))), 1, 1e-12);
  }
}

}  // namespace
}  // namespace bough
