#include <gtest/gtest.h>

#include <set>

#include "render/draw/renderer.h"
#include "render/draw/scales.h"
#include "render/draw/tree_geometry.h"
#include "render/gl/context.h"
#include "tests/render/playing.h"

namespace bough::render {
namespace {

class Picture : public testing::Test {
 protected:
  static constexpr Size size{320, 200};

  Image of(const Frame& frame, const ViewSection& view) {
    Image image = renderer_.draw(frame, view, size).read();
    gl::finish();
    return image;
  }

  gl::Work work_of(const Frame& frame, const ViewSection& view) {
    gl::work_done() = {};
    of(frame, view);
    return gl::work_done();
  }

  // Where on a ramp the colour at a place on the stage lies, whatever its shading.
  double part_of(const Ramp& ramp, const Frame& frame, const ViewSection& view, const Vec3& place) {
    const Spot spot = renderer_.staging(frame, view).camera(view, size).spot_of(place).value();
    const Pixel pixel = of(frame, view).at(static_cast<int>(spot.x), static_cast<int>(spot.y));
    const Vec3f seen = normalized(Index3{pixel[0], pixel[1], pixel[2]}.as<float>());
    double best = 0;
    float least = 2;
    for (int step = 0; step < 600; ++step) {
      const Vec3f& lower = ramp[step / 100];
      const Vec3f colour = lower + static_cast<float>(step % 100) / 100 * (ramp[step / 100 + 1] - lower);
      if (norm(normalized(colour) - seen) >= least) continue;
      least = norm(normalized(colour) - seen);
      best = step / 600.0;
    }
    return best;
  }

  const Staging& staging(const Frame& frame, const ViewSection& view) {
    return renderer_.staging(frame, view);
  }

 private:
  gl::HeadlessContext context_;
  Renderer renderer_{Quality::medium};
};

std::shared_ptr<const Frame> frame_of(const std::vector<std::string>& settings, double time = 0.5) {
  Playback playback = test::live_in(test::scene_of(R"(
    run = {spin_up = 0.5}
    fluid = {coupling = "off"}
    tree = {species = "sapling"})",
                                                   settings));
  playback.go_to(time);
  return playback.frame();
}

TEST_F(Picture, DrawCallsDoNotGrowWithSegmentsOrLeaves) {
  const ViewSection view{.trails = true, .pivots = true, .slice = SliceOf::speed};
  const std::shared_ptr<const Frame> sapling = frame_of({});
  const std::shared_ptr<const Frame> oak = frame_of({"tree.species=oak"});
  ASSERT_GT(segment_count(*oak->stands), 5 * segment_count(*sapling->stands));
  EXPECT_EQ(work_of(*sapling, view).draw_calls, work_of(*oak, view).draw_calls);
}

TEST_F(Picture, AfterTheFirstFrameOnlyTheMotionIsUploaded) {
  const ViewSection view{.tracers = false, .labels = false};
  const std::shared_ptr<const Frame> frame = frame_of({"tree.species=oak"});
  const std::size_t branches = frame->stands->front().tree.branching.branches.size();
  EXPECT_GT(work_of(*frame, view).uploaded_bytes, 2'000'000);
  EXPECT_EQ(work_of(*frame, view).uploaded_bytes,
            segment_count(*frame->stands) * 4 * sizeof(Rgba) + branches * sizeof(Rgba) + sizeof(Instance));
}

TEST_F(Picture, EverySettingChangesIt) {
  const std::shared_ptr<const Frame> frame = frame_of({});
  const std::vector<ViewSection> views{{},
                                       {.layout = Layout::ghost},
                                       {.layout = Layout::physics},
                                       {.layout = Layout::model},
                                       {.colour = ColourBy::error},
                                       {.colour = ColourBy::stress},
                                       {.colour = ColourBy::level},
                                       {.colour = ColourBy::element},
                                       {.magnify = 3},
                                       {.leaves = false},
                                       {.trails = true},
                                       {.pivots = true},
                                       {.xvectors = true},
                                       {.axes = true},
                                       {.pivots = true, .levels = 3},
                                       {.tracers = false},
                                       {.slice = SliceOf::speed},
                                       {.slice = SliceOf::vorticity},
                                       {.slice = SliceOf::speed, .slice_plane = SlicePlane::level},
                                       {.slice = SliceOf::speed, .slice_offset = 1},
                                       {.azimuth_deg = 30},
                                       {.elevation_deg = 30},
                                       {.distance = 20},
                                       {.target = Vec3{1, 1, 1}},
                                       {.quality = Quality::low},
                                       {.quality = Quality::high}};
  std::vector<std::vector<Pixel>> pictures;
  for (ViewSection view : views) {
    view.labels = false;
    const std::vector<Pixel> pixels = of(*frame, view).pixels;
    EXPECT_EQ(std::ranges::count(pictures, pixels), 0) << pictures.size();
    pictures.push_back(pixels);
  }
  EXPECT_TRUE(of(*frame, {.labels = false}).pixels == pictures.front());
  EXPECT_FALSE(of(*frame, {}).pixels == pictures.front());
}

TEST_F(Picture, TheSliceHasTheColourThatItsLegendGivesTheWind) {
  const std::shared_ptr<const Frame> frame =
      frame_of({"wind.speed=9", "wind.heading_deg=70", "wind.turbulence_intensity=0"});
  const ViewSection view{.tracers = false, .slice = SliceOf::speed, .labels = false};
  const Scale scale = slice_scale(*frame, view, staging(*frame, view)).value();
  for (const double height : {0.5, 2.0}) {
    const double speed = 9 * std::log1p(height / frame->experiment->wind.settings.roughness_length) /
                         std::log1p(10 / frame->experiment->wind.settings.roughness_length);
    EXPECT_NEAR(scale.top * part_of(scale.ramp, *frame, view, {3, 0, height}), speed, 0.04 * scale.top);
  }
}

TEST_F(Picture, AModelThatStandsStillErrsByTheWholeDisplacement) {
  const std::shared_ptr<const Frame> frame =
      frame_of({"tree.species=pole", "wind.speed=20", "cross_product.gains=[0]"});
  const Skeleton& pole = frame->stands->front().tree.skeleton;
  const std::size_t segment = pole.size() * 3 / 4;
  const double error =
      norm(frame->trees.front().pose(frame->stands->front().tree, 0, Body::physics)[segment].end);
  for (const double magnify : {1.0, 3.0}) {
    ViewSection view{.colour = ColourBy::error,
                     .colour_max = 2 * error,
                     .magnify = magnify,
                     .tracers = false,
                     .distance = 2};
    const Vec3 place = staging(*frame, view).footing_at({}, Body::model)(pole[segment].end);
    view.target = staging(*frame, view).to_world(place);
    EXPECT_NEAR(part_of(tree_ramp, *frame, view, place), 0.5, 0.02);
  }
}

TEST_F(Picture, AGhostDoesNotTintAColourThatHasALegend) {
  const std::shared_ptr<const Frame> frame = frame_of({"tree.species=pole", "wind.speed=0"});
  const auto middle = [&](Layout layout, ColourBy colour) {
    return of(*frame, {.layout = layout, .colour = colour, .distance = 2, .target = Vec3{0, 0, 1}})
        .at(size.width / 2, size.height / 2);
  };
  EXPECT_NE(middle(Layout::ghost, ColourBy::natural), middle(Layout::physics, ColourBy::natural));
  for (const ColourBy colour : {ColourBy::error, ColourBy::stress, ColourBy::level})
    EXPECT_EQ(middle(Layout::ghost, colour), middle(Layout::physics, colour));
}

// The square cells that a tree at rest touches, seen along y.
using Silhouette = std::set<std::pair<int, int>>;

Silhouette silhouette_of(const TreeGeometry& geometry, double cell) {
  Silhouette cells;
  for (const Index3& triangle : geometry.triangles) {
    const auto corner = [&](int n) { return geometry.vertices[triangle[n]].position.as<double>() / cell; };
    const Vec3 one = corner(1) - corner(0);
    const Vec3 other = corner(2) - corner(0);
    const int steps = 1 + static_cast<int>(2 * max(norm(one), norm(other)));
    for (int i = 0; i <= steps; ++i) {
      for (int j = 0; i + j <= steps; ++j) {
        const Vec3 point = corner(0) + (i * one + j * other) / steps;
        cells.emplace(static_cast<int>(std::floor(point.x)), static_cast<int>(std::floor(point.z)));
      }
    }
  }
  return cells;
}

bool is_one_shape(Silhouette cells) {
  std::vector reached{cells.extract(cells.begin()).value()};
  while (!reached.empty()) {
    const auto [x, z] = reached.back();
    reached.pop_back();
    for (int way = 0; way < 9; ++way) {
      if (const auto next = cells.extract({x + way % 3 - 1, z + way / 3 - 1}))
        reached.push_back(next.value());
    }
  }
  return cells.empty();
}

TEST(Crown, FromAfarIsOneShapeLikeTheWholeTreeMadeOfClosedRigidLobes) {
  for (const std::string species : {"oak", "birch", "pine", "spruce"}) {
    const std::shared_ptr<const Frame> frame = frame_of({"tree.species=" + species, "run.spin_up=0"}, 0);
    const Tree& tree = frame->stands->front().tree;
    const double cell = bounds_of(tree.skeleton).high.z / 60;
    const Silhouette whole = silhouette_of(tree_geometry(tree, 1, detail_of(Quality::low)), cell);
    for (const int leaves : {16, 64, 256, 1024}) {
      SCOPED_TRACE(species + " for " + std::to_string(leaves) + " leaves");
      // With no limbs to join its lobes.
      const TreeGeometry rough = rough_geometry(tree, 1, {leaves, 3, 3, tree.skeleton.front().radius, true});
      const Silhouette seen = silhouette_of(rough, cell);
      EXPECT_TRUE(is_one_shape(seen));
      const auto shared = static_cast<double>(
          std::ranges::count_if(seen, [&](const std::pair<int, int>& own) { return whole.contains(own); }));
      EXPECT_GT(shared / static_cast<double>(whole.size()), 0.6);
      EXPECT_GT(shared / static_cast<double>(seen.size()), 0.75);

      // Its back is culled, so a hole would show; and a triangle between two segments would stretch.
      const Part& crown = rough.parts.back();
      EXPECT_LE(crown.count / 3, 2 * leaves);
      std::set<std::pair<int, int>> edges;
      for (const Index3& triangle : std::span(rough.triangles).subspan(crown.first / 3)) {
        for (int n = 0; n < 3; ++n) edges.emplace(triangle[n], triangle[(n + 1) % 3]);
      }
      for (const auto& [from, to] : edges) {
        ASSERT_TRUE(edges.contains({to, from}));
        ASSERT_EQ(rough.vertices[from].binding, rough.vertices[to].binding);
      }
    }
  }
}

TEST(Camera, ItsMatrixItsSpotsAndItsMovesAgree) {
  const Size size{800, 500};
  const Bounds box{{-3, -1, 0}, {4, 2, 5}};
  const Camera camera(box.centre(), 0.6, 0.3, Camera::distance_to_fit(box, box.centre(), 0.6, 0.3, size),
                      size, [](const Vec3&) { return 0.0; });
  double nearest_edge = Bounds::far;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 point{corner % 2 == 0 ? -3.0 : 4.0, corner / 2 % 2 == 0 ? -1.0 : 2.0, corner < 4 ? 0.0 : 5.0};
    const Spot spot = camera.spot_of(point).value();
    nearest_edge = std::min({nearest_edge, spot.x, spot.y, size.width - spot.x, size.height - spot.y});
    const Matrix4 m = camera.view_projection();
    const auto row = [&](std::size_t n) {
      return m[4 * n] * point.x + m[4 * n + 1] * point.y + m[4 * n + 2] * point.z + m[4 * n + 3];
    };
    EXPECT_NEAR(400 * (1 + row(0) / row(3)), spot.x, 1e-3);
    EXPECT_NEAR(250 * (1 - row(1) / row(3)), spot.y, 1e-3);
    const Spot moved = camera.spot_of(point + camera.move_by(point, {30, -20})).value();
    EXPECT_NEAR(moved.x, spot.x + 30, 1e-9);
    EXPECT_NEAR(moved.y, spot.y - 20, 1e-9);
  }
  EXPECT_NEAR(nearest_edge, 0, 1e-9);
  EXPECT_FALSE(camera.spot_of(2 * camera.eye() - camera.target()));
}

}  // namespace
}  // namespace bough::render
