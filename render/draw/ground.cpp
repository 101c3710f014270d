#include "render/draw/ground.h"
#include "bake/blades.h"
#include "core/cpu.h"
#include "core/random.h"
#include "render/draw/instances.h"
#include "render/draw/shot.h"
#include "render/draw/staging.h"
#include "render/gl/objects.h"
#include "sim/land/terrain.h"

namespace bough::render {

namespace {

// A terrain's surface on the stage.
struct LandMesh {
  struct Vertex {
    Vec3f place, normal;
    float is_solid = 0;
  };

  std::vector<Vertex> vertices;
  std::vector<Index3> triangles;
};

// m from the middle: `cells` even steps across `width`, and then ever longer ones.
std::vector<double> lines_across(double width, int cells) {
  const double growth = 1 + 24.0 / cells;
  std::vector<double> half{0};
  for (double step = width / cells; half.back() < 300 * width;) {
    if (half.back() >= width / 2) step *= growth;
    half.push_back(half.back() + step);
  }
  std::vector<double> lines;
  for (std::size_t n = half.size() - 1; n > 0; --n) lines.push_back(-half[n]);
  lines.insert(lines.end(), half.begin(), half.end());
  return lines;
}

// Works in the world's axes.
class LandMesher {
 public:
  LandMesher(const Site& site, const Staging& staging)
      : site_(site), terrain_(*site.land.terrain), staging_(staging) {}

  // It has holes where solids may have cut it, which `patches_` grow to cover.
  void add_ground(int cells) {
    const double width = 1.4 * staging_.drawn().longest_side() + 4 * staging_.height();
    const std::vector<double> lines = lines_across(width, cells);
    const auto side = static_cast<int>(lines.size());
    std::vector<Vec3> places(lines.size() * lines.size());
    mesh_.vertices.resize(places.size());
    in_parallel(lines.size(), [&](std::size_t row) {
      for (std::size_t column = 0; column < lines.size(); ++column) {
        Vec3& place = places[row * lines.size() + column] = staging_.to_world({lines[column], lines[row], 0});
        const auto [height, slope] = terrain_.ground_at(place);
        place.z = height;
        mesh_.vertices[row * lines.size() + column] =
            vertex_at(place, normalized(Vec3{-slope.x, -slope.y, 1}));
      }
    });
    for (const Shape& solid : terrain_.solids()) patches_.push_back(solid.bounds());
    for (int n = 0; n + side < std::ssize(places); ++n) {
      if (n % side == side - 1) continue;
      Bounds cell;
      for (const int corner : {n, n + 1, n + side, n + side + 1}) cell.include(places[corner]);
      if (!is_handed_to_a_cut(cell)) add_quad({n, n + 1, n + side + 1, n + side});
    }
  }

  void add_solids(int cells) {
    const double share = std::cbrt(static_cast<double>(patches_.size()));
    for (const Bounds& patch : patches_) add_net(patch, max(16, static_cast<int>(cells / share)));
  }

  LandMesh take() { return std::move(mesh_); }

 private:
  LandMesh::Vertex vertex_at(const Vec3& place, const Vec3& normal, double is_solid = 0) const {
    return {staging_.footing_at(place, Body::physics).shift.as<float>(), site_.to_tunnel(normal).as<float>(),
            static_cast<float>(is_solid)};
  }

  void add_quad(const std::array<int, 4>& corners) {
    mesh_.triangles.push_back({corners[0], corners[1], corners[2]});
    mesh_.triangles.push_back({corners[0], corners[2], corners[3]});
  }

  bool is_handed_to_a_cut(const Bounds& cell) {
    for (std::size_t n = 0; n < patches_.size(); ++n) {
      const Shape& solid = terrain_.solids()[n];
      const Bounds reach{solid.bounds().low - cell.size() / 2, solid.bounds().high + cell.size() / 2};
      if (!solid.section().cut || !reach.contains(cell.centre())) continue;
      patches_[n].include(cell);
      return true;
    }
    return false;
  }

  // A surface net: a vertex in each cell that the surface crosses, and a quad round each edge that it does.
  void add_net(const Bounds& patch, int cells) {
    Vec3 step;
    Index3 nodes;
    for (int axis = 0; axis < 3; ++axis) {
      const double count = max(cells / 4.0, std::round(cells * patch.size()[axis] / patch.longest_side()));
      step[axis] = patch.size()[axis] / count;
      nodes[axis] = static_cast<int>(count) + 5;
    }
    const Index3 strides{1, nodes.x, nodes.x * nodes.y};
    const auto node_of = [&](int n) { return Index3{n % nodes.x, n / nodes.x % nodes.y, n / strides.z}; };
    const auto place_of = [&](int n, double inward) {
      Vec3 place = patch.low;
      for (int axis = 0; axis < 3; ++axis) place[axis] += (node_of(n)[axis] + inward - 1.7) * step[axis];
      return place;
    };
    std::vector<float> levels(static_cast<std::size_t>(strides.z) * nodes.z);
    in_parallel(nodes.z, [&](std::size_t layer) {
      for (int n = static_cast<int>(layer) * strides.z, end = n + strides.z; n < end; ++n)
        levels[n] = static_cast<float>(terrain_.level_at(place_of(n, 0)).value);
    });
    std::vector<int> vertices(levels.size(), -1);
    const auto vertex_in = [&](int cell) {
      if (vertices[cell] < 0) vertices[cell] = add_vertex_near(place_of(cell, 0.5), norm(step));
      return vertices[cell];
    };
    for (int n = 0; n < std::ssize(levels); ++n) {
      for (int axis = 0; axis < 3; ++axis) {
        const int u = (axis + 1) % 3;
        const int v = (axis + 2) % 3;
        const Index3 node = node_of(n);
        if (node[axis] + 1 == nodes[axis] || node[u] == 0 || node[v] == 0) continue;
        if ((levels[n] < 0) == (levels[n + strides[axis]] < 0)) continue;
        add_quad({vertex_in(n), vertex_in(n - strides[u]), vertex_in(n - strides[u] - strides[v]),
                  vertex_in(n - strides[v])});
      }
    }
  }

  int add_vertex_near(Vec3 place, double reach) {
    Level level = terrain_.distance_at(place);
    for (int step = 0; step < 3; ++step) {
      place -= clamp(level.value, -reach, reach) * level.gradient;
      level = terrain_.distance_at(place);
    }
    const double off_the_ground = std::abs(place.z - terrain_.ground_at(place).value);
    mesh_.vertices.push_back(vertex_at(place, level.gradient, min(4 * off_the_ground / reach, 1.0)));
    return static_cast<int>(mesh_.vertices.size()) - 1;
  }

  const Site& site_;
  const Terrain& terrain_;
  const Staging& staging_;
  std::vector<Bounds> patches_;  // one for each solid
  LandMesh mesh_;
};

// The ground is finest round the trees, and reaches to the horizon. The site must have a terrain.
LandMesh land_mesh(const Site& site, const Staging& staging, const Detail& detail) {
  LandMesher mesher(site, staging);
  mesher.add_ground(detail.land_cells);
  mesher.add_solids(detail.land_cells / 2);
  return mesher.take();
}

}  // namespace

void Ground::lay(const Shot& shot) {
  if (!shot.frame.site->land.terrain || (land_ && land_->detail == shot.detail)) return;
  const LandMesh mesh = land_mesh(*shot.frame.site, shot.staging, shot.detail);
  land_ = std::make_unique<Land>();
  land_->detail = shot.detail;
  land_->vertices.fill(std::span(mesh.vertices), gl::Use::once);
  land_->indices.fill(std::span(mesh.triangles), gl::Use::once);
  land_->array.read(0, land_->vertices, 3, sizeof(LandMesh::Vertex), offsetof(LandMesh::Vertex, place));
  land_->array.read(1, land_->vertices, 4, sizeof(LandMesh::Vertex), offsetof(LandMesh::Vertex, normal));
  land_->array.index_by(land_->indices);
  land_->count = 3 * mesh.triangles.size();
}

void Ground::draw_shadows(const Shot& shot) const {
  if (!land_) return;
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  shot.use("shadow");
  land_->array.draw_indexed(0, land_->count);
}

void Ground::draw(const Shot& shot) const {
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  const gl::Program& program = land_ ? shot.use("ground", {"TERRAIN"}) : shot.use("ground");
  program.set("scene_size", shot.staging.drawn().longest_side());
  program.set("plant_size", min(shot.staging.drawn().longest_side(), 4 * shot.staging.height()));
  land_ ? land_->array.draw_indexed(0, land_->count) : no_attributes_.draw_triangles(12);
}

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
