#include "render/draw/ground.h"

#include "core/in_parallel.h"
#include "render/draw/shot.h"
#include "render/draw/staging.h"
#include "render/gl/target.h"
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

}  // namespace bough::render
