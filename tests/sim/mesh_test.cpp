// Posing a mesh, and reading it back from a recording. tests/python has the readers and the shapes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"
#include "sim/dynamics/pose.h"
#include "sim/import/trees/tree_format.h"
#include "sim/record/tree_description.h"
#include "sim/tree/nearest.h"
#include "tests/support/files.h"
#include "tests/support/scenes.h"

namespace bough {
namespace {

using testing::ElementsAre;

// A square pole of 4 m in 16 lengths, with y up, and at its top a card that is said to be a leaf.
Tree pole_with_a_leaf() {
  std::string obj;
  for (int ring = 0; ring <= 16; ++ring) {
    obj += fmt::format("v 0.1 {0} 0\nv 0 {0} -0.1\nv -0.1 {0} 0\nv 0 {0} 0.1\n", ring / 4.0);
    for (int side = 0; side < 4 && ring > 0; ++side)
      obj += fmt::format("f {} {} {} {}\n", side - 8, (side + 1) % 4 - 8, (side + 1) % 4 - 4, side - 4);
  }
  obj += "v 0.1 3.9 0.1\nv 1 3.9 0.1\nv 1 3.9 -0.1\nv 0.1 3.9 -0.1\nvt 0.25 0\nf -4/1 -3/1 -2/1 -1/1\n";
  const test::ScratchFolder folder;
  const std::string experiment = fmt::format(
      "[fluid]\ncoupling = \"off\"\n[[tree]]\nfile = \"{}\"\nposition = [3.0, 4.0, 0.0]\n"
      "max_segment_length = 0.2\nleaf = [\"at:0.5 0 3.9\"]\n",
      folder.write("pole.obj", obj).string());
  return test::scene_of(experiment).stands.front().tree;
}

template <class Move>
Pose pose_by(const Skeleton& segments, const Move& move) {
  Pose pose;
  for (const Cylinder& segment : segments) {
    const Vec3 start = move(segment.start) - segment.start;
    const Vec3 end = move(segment.end) - segment.end;
    pose.push_back({start.as<float>(), end.as<float>()});
  }
  return pose;
}

TEST(MeshPose, ATiltedTreeCarriesItsMeshRigidly) {
  const Tree tree = pole_with_a_leaf();
  const auto tilt = [](const Vec3& point) { return rotated(point, normalized(Vec3{1, 2, 0}), 0.7); };
  const PosedMesh moved = posed(*tree.mesh, tree.skeleton, pose_by(tree.skeleton, tilt));
  const Surface& rest = tree.mesh->surface;
  ASSERT_EQ(rest.vertices(), 72);
  for (int vertex = 0; vertex < rest.vertices(); ++vertex) {
    EXPECT_LT(norm(moved.positions[vertex].as<double>() - tilt(rest.positions[vertex])), 1e-4);
    EXPECT_LT(norm(moved.normals[vertex].as<double>() - tilt(rest.normals[vertex].as<double>())), 1e-4);
  }
}

TEST(MeshPose, BarkFollowsAnArcAndALeafKeepsItsShape) {
  const Tree tree = pole_with_a_leaf();
  constexpr double radius = 4;  // m: a bend of one radian, in which plane sections stay plane
  const auto bend = [](const Vec3& point) {
    const double arm = radius - point.x;
    return Vec3{radius - arm * std::cos(point.z / radius), point.y, arm * std::sin(point.z / radius)};
  };
  const PosedMesh moved = posed(*tree.mesh, tree.skeleton, pose_by(tree.skeleton, bend));
  const std::vector<Vec3>& rest = tree.mesh->surface.positions;
  for (int vertex = 0; vertex < 68; ++vertex)
    EXPECT_LT(norm(moved.positions[vertex].as<double>() - bend(rest[vertex])), 0.006) << vertex;
  for (int vertex = 69; vertex < 72; ++vertex) {
    EXPECT_NEAR(norm(moved.positions[vertex] - moved.positions[68]), norm(rest[vertex] - rest[68]), 1e-5);
    EXPECT_LT(norm(moved.positions[vertex].as<double>() - bend(rest[vertex])), 0.03);
  }
}

TEST(MeshRecord, ReadsBackWhatWasWritten) {
  const Tree tree = pole_with_a_leaf();
  TreeMesh mesh = *tree.mesh;
  const std::vector<std::uint8_t> image{0, 200, 7};
  mesh.surface.materials.front().textures = {
      {"normal", 0, "/images/bark.png"},
      {"base_colour", 1, "image0.png", std::make_shared<const std::vector<std::uint8_t>>(image)}};
  const test::ScratchFolder folder;
  {
    hdf5::File file = hdf5::File::create(folder.path("run.h5"));
    describe_wood(file, tree.name, tree, {});
    write_mesh(file, tree.name, mesh, {});
  }
  const hdf5::File file = hdf5::File::open(folder.path("run.h5"));
  const TreeMesh read = read_mesh(file, tree.name).value();
  EXPECT_EQ(read.bindings, mesh.bindings);
  EXPECT_EQ(read.surface.triangles, mesh.surface.triangles);
  EXPECT_EQ(read.surface.uv_sets.at(0).back(), (Uv{0.25, 1}));
  EXPECT_LT(test::relative_error(read.surface.positions, mesh.surface.positions), 1e-12);
  EXPECT_EQ(read.count(ElementKind::leaf), 1);
  EXPECT_LT(norm(read.elements.back().pivot - Vec3{0.1, 0, 3.9}), 1e-5);
  const std::vector<Texture>& textures = read.surface.materials.front().textures;
  ASSERT_EQ(textures.size(), 2);
  EXPECT_EQ(textures[0].path, "/images/bark.png");
  EXPECT_EQ(textures[0].embedded, nullptr);
  EXPECT_EQ(*textures[1].embedded, image);
}

TEST(Binding, KeepsTheFourHeaviest) {
  Binding binding;
  for (const auto& [carrier, weight] : {std::pair(5, 1.0F), {0, 2}, {7, 3}, {8, 4}, {9, 5}, {0, 6}, {3, 1}})
    binding.add(carrier, weight);
  binding.normalise();
  EXPECT_THAT(binding.carriers, ElementsAre(0, 9, 8, 7));
  EXPECT_THAT(binding.weights, ElementsAre(0.4F, 0.25F, 0.2F, 0.15F));
}

TEST(WoodIndex, AgreesWithTryingEveryCylinder) {
  Random random(3);
  const auto anywhere = [&] { return Vec3{random.uniform(), random.uniform(), random.uniform()}; };
  Skeleton cylinders(300);
  for (Cylinder& cylinder : cylinders) {
    cylinder.start = 10.0 * anywhere();
    cylinder.end = cylinder.start + anywhere();
    cylinder.radius = random.uniform();
  }
  const WoodIndex index(cylinders);
  for (int trial = 0; trial < 200; ++trial) {
    const Vec3 point = 12.0 * anywhere();
    std::vector<double> gaps;
    for (const Cylinder& cylinder : cylinders) gaps.push_back(gap_to_bark(cylinder, point));
    EXPECT_EQ(index.nearest(point).cylinder, std::ranges::min_element(gaps) - gaps.begin());
    EXPECT_EQ(index.within(point, 1).size(),
              std::ranges::count_if(gaps, [](double gap) { return gap <= 1; }));
  }
}

TEST(Trial, TellsHowWorkEnded) {
  constexpr std::size_t memory = std::size_t{1} << 28U;
  EXPECT_EQ(try_in_a_copy([] { throw std::runtime_error("refused"); }, 5, memory), TrialEnd::survived);
  EXPECT_EQ(try_in_a_copy([] { std::abort(); }, 5, memory), TrialEnd::crashed);
  const auto spin = [] {
    while (std::clock() >= 0) continue;
  };
  EXPECT_EQ(try_in_a_copy(spin, 1, memory), TrialEnd::timed_out);
}

}  // namespace
}  // namespace bough
