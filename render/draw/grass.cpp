#include "render/draw/grass.h"

#include "bake/blades.h"
#include "core/random.h"
#include "render/draw/instances.h"

namespace bough::render {
namespace {

struct TuftShape {
  double least_pixels;  // of its height in the picture
  int blades, steps;    // along a blade
  double width;         // of a blade, over the tuft's height
};

constexpr std::array tuft_shapes{TuftShape{40, 24, 4, 0.022}, TuftShape{10, 12, 2, 0.05},
                                 TuftShape{1.5, 5, 1, 0.14}};

void add_blade(const TuftShape& shape, Random& random, TreeGeometry& tuft) {
  const auto outward = Yaw<double>::by(random.uniform(0, 2 * pi));
  const Vec3 root = outward({0.3 * std::sqrt(random.uniform()), 0, 0});
  const Vec3 across = Yaw<double>::by(random.uniform(-1, 1))(outward({0, 1, 0}));
  const double length = random.uniform(0.55, 1);
  const double droop = random.uniform(0.1, 0.6);
  const auto chance = static_cast<float>(random.uniform());
  const auto first = static_cast<int>(tuft.vertices.size());
  for (int n = 0; n <= 2 * shape.steps; ++n) {
    const double ramp = std::floor(n / 2.0) / shape.steps;
    const Vec3 middle = root + length * outward({droop * square(ramp), 0, ramp * (1 - 0.3 * droop * ramp)});
    const Vec3 place = middle + (n % 2 - 0.5) * shape.width * (1 - square(ramp)) * across;
    // Grass is lit much as the ground under it is.
    const Vec3 normal = normalized(0.5 * cross(across, Vec3{0, 0, 1}) + Vec3{0, 0, 1});
    tuft.vertices.push_back({.position = place.as<float>(),
                             .openness = static_cast<float>(0.55 + 0.45 * ramp),
                             .normal = normal.as<float>(),
                             .uv = {static_cast<float>(ramp), 1},
                             .pivot = root.as<float>(),
                             .chance = chance});
    if (n >= 2) tuft.triangles.push_back({first + n - 2, first + n - 1, first + n});
  }
}

// One metre high.
std::unique_ptr<InstancedMesh::Level> tuft_at(int level) {
  TreeGeometry tuft;
  Random random(1);
  for (int blade = 0; blade < tuft_shapes[level].blades; ++blade) add_blade(tuft_shapes[level], random, tuft);
  tuft.parts.push_back({0, 3 * tuft.triangles.size(), true});
  return std::make_unique<InstancedMesh::Level>(tuft, std::vector{Paint{{0.135, 0.19, 0.045}, 0.7, false}});
}

// rad on the stage, as `bough bake grass` has it for a plant that was not fitted.
Vec3f bend_at(const Frame& frame, const Vec3& place) {
  constexpr double reference_speed = 3;  // m/s, at which it has the usual bend
  const Yaw<double>& to_tunnel = frame.site->to_tunnel;
  // The cell that the ground passes through is partly solid.
  const Vec3f wind = frame.air ? frame.air->at(to_tunnel(place) + Vec3{0, 0, frame.air->grid.cell_size / 2})
                               : frame.weather / 2.0F;
  return (usual_blade_bend * std::pow(norm(wind) / reference_speed, usual_blade_exponent - 1) /
          reference_speed * to_tunnel(wind.as<double>()))
      .as<float>();
}

}  // namespace

GrassRenderer::GrassRenderer() : mesh_(tuft_at) {}

void GrassRenderer::place(const Shot& shot) {
  struct Seen {
    const ScatterPoint& tuft;
    double height;  // m
    int level;
  };
  std::vector<Seen> seen;
  std::array<std::size_t, tuft_shapes.size()> counts{};
  for (const std::shared_ptr<const Meadow>& meadow : shot.frame.site->land.meadows) {
    for (const ScatterPoint& tuft : meadow->tufts) {
      const double height = tuft.scale * meadow->height;
      const double pixels = height * shot.camera.pixels_per_metre(
                                         shot.staging.footing_at(tuft.position, Body::physics).shift, height);
      if (pixels < tuft_shapes.back().least_pixels) continue;
      int level = 0;
      while (pixels < tuft_shapes[level].least_pixels) ++level;
      seen.push_back({tuft, height, level});
      ++counts[level];
    }
  }
  // Each level has its share of the triangles. What it has no room for goes on to the next, or is left out.
  std::array<double, tuft_shapes.size()> kept{};
  double passed_on = 0;
  for (int level = 0; level < std::ssize(kept); ++level) {
    const double wanting = passed_on + static_cast<double>(counts[level]);
    const double room = static_cast<double>(shot.detail.stand_triangles) / 6 /
                        static_cast<double>(mesh_.level(level).triangles);
    kept[level] = room / max(wanting, room);
    passed_on = wanting * (1 - kept[level]);
  }
  mesh_.clear();
  for (auto [tuft, height, level] : seen) {
    for (Random random(tuft.cell); level < std::ssize(kept) && random.uniform() >= kept[level];) ++level;
    if (level == std::ssize(kept)) continue;
    Instance instance =
        instance_of(shot.staging.footing_at(tuft.position, Body::physics), height * axes_of(tuft), tuft.cell);
    instance.physics.bend = bend_at(shot.frame, tuft.position + Vec3{0, 0, height});
    mesh_.level(level).instances.push_back(instance);
  }
  mesh_.upload();
}

void GrassRenderer::draw(const Shot& shot) {
  if (shot.frame.site->land.meadows.empty()) return;
  constexpr double swings = 2.5;  // a second
  place(shot);
  mesh_.draw([&](const Part& part, const Paint& paint) {
    const gl::Program& program = use_with(shot, "tree", paint, {"TUFTS"});
    noise_.give_to(program);
    program.set("flutter_phase", std::fmod(swings * shot.frame.time, noise_period));
    Shading().give_to(program, part);
    return &program;
  });
}

}  // namespace bough::render
