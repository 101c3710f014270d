#include "render/draw/tree_geometry.h"

#include <map>
#include <utility>

#include "bake/tree_surface.h"
#include "core/random.h"
#include "sim/tree/foliage.h"

namespace bough::render {
namespace {

// Calls visit(index, weight) for the eight nodes round a place that is given in cells.
template <class Visit>
void for_corners(Vec3 place, int side, const Visit& visit) {
  for (int axis = 0; axis < 3; ++axis) place[axis] = clamp(place[axis], 0.0, side - 1.001);
  const Index3 first = place.as<int>();
  const Vec3 part = place - first.as<double>();
  for (int corner = 0; corner < 8; ++corner) {
    const Index3 step{corner % 2, corner / 2 % 2, corner / 4};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) weight *= step[axis] == 1 ? part[axis] : 1 - part[axis];
    visit(((first.z + step.z) * side + first.y + step.y) * side + first.x + step.x, weight);
  }
}

// `depths` is the optical depth of one cell at each node.
double sky_seen_from(const Index3& node, const std::vector<double>& depths, int side) {
  const auto inside = [&](const Index3& at) {
    return min(at.x, at.y) >= 0 && max(at.x, max(at.y, at.z)) < side;
  };
  double seen = 0;
  int rays = 0;
  for (int way = 0; way < 18; ++way) {
    const Index3 step{way % 3 - 1, way / 3 % 3 - 1, way / 9};
    if (step == Index3{}) continue;
    double depth = -0.5 * depths[(node.z * side + node.y) * side + node.x];
    for (Index3 at = node; inside(at); at += step) depth += depths[(at.z * side + at.y) * side + at.x];
    seen += std::exp(-depth * norm(step.as<double>()));
    ++rays;
  }
  return seen / rays;
}

constexpr int most_leaves = 20'000;

float chance_of(std::size_t leaf) { return static_cast<float>(Random(leaf).uniform()); }

void add_vertices(const Tree& tree, const TreeMesh& mesh, const Openness& openness, TreeGeometry& geometry) {
  const Surface& surface = mesh.surface;
  for (int n = 0; n < surface.vertices(); ++n) {
    const int segment = mesh.bindings[n].carriers.front();
    RestVertex& vertex = geometry.vertices.emplace_back(
        RestVertex{surface.positions[n].as<float>(), openness.at(surface.positions[n]), surface.normals[n],
                   surface.uv_sets.empty() ? Uv{} : surface.uv_sets.front()[n],
                   static_cast<float>(tree.branching.branch_of_segment[segment]),
                   static_cast<float>(tree.branching.level_of(segment)), mesh.bindings[n]});
    if (&mesh != tree.mesh.get())
      vertex.midrib = static_cast<float>(tree.skeleton[segment].radius) * vertex.normal;
    const MeshElement& element = mesh.elements[mesh.element_of_vertex[n]];
    if (element.kind != ElementKind::leaf) continue;
    vertex.pivot = element.pivot.as<float>();
    vertex.midrib = element.direction.as<float>();
    // A card that stands for a whole sprig turns less than one of its leaves would.
    vertex.flutter_scale =
        static_cast<float>(std::sqrt(tree.foliage.size / max(element.extent, tree.foliage.size)));
    vertex.chance = chance_of(mesh.element_of_vertex[n]);
  }
}

void add_part(const std::vector<Index3>& triangles, bool is_leaf, int material, TreeGeometry& geometry) {
  geometry.parts.push_back({3 * geometry.triangles.size(), 3 * triangles.size(), is_leaf, material});
  geometry.triangles.insert(geometry.triangles.end(), triangles.begin(), triangles.end());
}

// A material may read its colours through any of the UV sets.
void choose_uvs(const Surface& surface, int material, const std::vector<Index3>& triangles,
                TreeGeometry& geometry) {
  for (const Texture& texture : surface.materials[material].textures) {
    if (texture.role != "base_colour" || texture.uv_set <= 0 || texture.uv_set >= std::ssize(surface.uv_sets))
      continue;
    for (const Index3& triangle : triangles) {
      for (const int vertex : {triangle.x, triangle.y, triangle.z})
        geometry.vertices[vertex].uv = surface.uv_sets[texture.uv_set][vertex];
    }
  }
}

void add_users_triangles(const Tree& tree, const TreeMesh& mesh, TreeGeometry& geometry) {
  const std::vector<bool> foliage = foliage_of(tree, mesh);
  std::map<std::pair<bool, int>, std::vector<Index3>> groups;
  for (std::size_t n = 0; n < mesh.surface.triangles.size(); ++n) {
    const Index3& triangle = mesh.surface.triangles[n];
    const bool is_leaf = foliage[triangle.x] || foliage[triangle.y] || foliage[triangle.z];
    if (!is_leaf || tree.foliage.area > 0)
      groups[{is_leaf, mesh.surface.material_of_triangle[n]}].push_back(triangle);
  }
  for (const auto& [key, triangles] : groups) {
    choose_uvs(mesh.surface, key.second, triangles, geometry);
    add_part(triangles, key.first, key.second, geometry);
  }
}

// Their vertices follow no segment.
void add_still_things(const TreeMesh& mesh, TreeGeometry& geometry) {
  if (!mesh.origin.still) return;
  const Surface& still = mesh.origin.still->surface;
  const auto yaw = Yaw<double>::by(mesh.placement.yaw);
  const auto first = static_cast<int>(geometry.vertices.size());
  for (int vertex = 0; vertex < still.vertices(); ++vertex) {
    geometry.vertices.push_back({mesh.from_file(still.positions[vertex]).as<float>(), 1,
                                 yaw(still.normals[vertex].as<double>()).as<float>(),
                                 still.uv_sets.empty() ? Uv{} : still.uv_sets.front()[vertex]});
  }
  std::map<int, std::vector<Index3>> by_material;
  for (std::size_t n = 0; n < still.triangles.size(); ++n)
    by_material[still.material_of_triangle[n]].push_back(still.triangles[n] + Index3{first, first, first});
  for (const auto& [material, triangles] : by_material) {
    add_part(triangles, false, material, geometry);
    geometry.parts.back().is_still = true;
  }
}

void add_leaves(const Tree& tree, std::uint64_t seed, int most, int vertices, bool are_sprays,
                const Openness& openness, TreeGeometry& geometry) {
  // One that stands for a whole spray is broader than a needle.
  const Blade blade =
      blade_of(vertices, most < most_leaves ? min(tree.foliage.aspect, 2.5) : tree.foliage.aspect);
  std::vector<Index3> triangles;
  std::size_t number = 0;
  for (const Leaf& leaf : place_leaves(tree.skeleton, tree.leaf_area, tree.foliage.size, seed, most)) {
    const auto first = static_cast<int>(geometry.vertices.size());
    for (const Index3& triangle : blade.triangles)
      triangles.push_back(triangle + Index3{first, first, first});
    // A spray is centred on its twig, or the crown would swell. It turns less than one of its leaves would.
    const double size = are_sprays ? max(leaf.size, tree.foliage.size) : tree.foliage.size;
    const Vec3f stalk = (leaf.stalk - 0.7 * (size - tree.foliage.size) * leaf.direction).as<float>();
    const Vec3f midrib = leaf.direction.as<float>();
    const Vec3f normal = leaf.normal.as<float>();
    const Vec3f across = cross(normal, midrib);
    const float open = openness.at(leaf.stalk);
    const float chance = chance_of(number++);
    for (const auto& [along, aside, above] : blade.corners) {
      geometry.vertices.push_back(
          {stalk + static_cast<float>(leaf.size) * (along * midrib + aside * across + above * normal),
           open,
           normal - std::copysign(aside == 0 ? 0 : 0.35F, aside) * across,
           {along, aside},
           static_cast<float>(tree.branching.branch_of_segment[leaf.segment]),
           static_cast<float>(tree.branching.level_of(leaf.segment)),
           Binding::to(leaf.segment),
           stalk,
           static_cast<float>(std::sqrt(tree.foliage.size / size)),
           midrib,
           chance});
    }
  }
  if (!triangles.empty()) add_part(triangles, true, -1, geometry);
}

// Toward a radius (m), but still tapered. One thinner than a pixel leaves its crown afloat.
void thicken_stem(const Tree& tree, double radius, std::span<RestVertex> wood) {
  for (RestVertex& vertex : wood) {
    const double own = tree.skeleton[vertex.binding.carriers.front()].radius;
    if (vertex.level == 0)
      vertex.position += static_cast<float>(clamp(radius - own, 0.0, 1.5 * own)) * vertex.normal;
  }
}

}  // namespace

Openness::Openness(const Tree& tree) {
  const Bounds bounds = bounds_of(tree.skeleton);
  cell_size_ = bounds.longest_side() / (side - 3);
  corner_ = bounds.centre() - cell_size_ * (side - 1) / 2 * Vec3{1, 1, 1};
  // Leaves that face every way show half their area.
  std::vector<double> depths(std::size_t{side} * side * side);
  for (std::size_t n = 0; n < tree.skeleton.size(); ++n) {
    for_corners(in_cells(tree.skeleton[n].middle()), side, [&](int node, double weight) {
      depths[node] += weight * 0.5 * tree.leaf_area[n] / square(cell_size_);
    });
  }
  constexpr double scattered = 0.3;
  for (int node = 0; node < std::ssize(depths); ++node) {
    const double seen = sky_seen_from({node % side, node / side % side, node / (side * side)}, depths, side);
    values_.push_back(static_cast<float>(scattered + (1 - scattered) * seen));
  }
}

float Openness::at(const Vec3& place) const {
  double sum = 0;
  for_corners(in_cells(place), side, [&](int node, double weight) { sum += weight * values_[node]; });
  return static_cast<float>(sum);
}

TreeGeometry tree_geometry(const Tree& tree, std::uint64_t seed, const Detail& detail) {
  const Openness openness(tree);
  TreeGeometry geometry;
  if (tree.mesh) {
    add_vertices(tree, *tree.mesh, openness, geometry);
    add_users_triangles(tree, *tree.mesh, geometry);
    add_still_things(*tree.mesh, geometry);
  } else {
    const TreeMesh skin = wood_mesh(tree, detail.fewest_sides, detail.most_sides);
    add_vertices(tree, skin, openness, geometry);
    add_part(skin.surface.triangles, false, -1, geometry);
  }
  if (!tree.mesh || own_leaf_area(tree.skeleton) == 0)
    add_leaves(tree, seed, most_leaves, detail.leaf_vertices, false, openness, geometry);
  return geometry;
}

void make_breakable(TreeGeometry& geometry) {
  constexpr int last = Binding::most - 1;
  const std::vector<RestVertex> given = std::exchange(geometry.vertices, {});
  std::vector<std::vector<std::pair<int, int>>> twins(given.size());  // each with its owner
  const auto carrier = [&](int vertex) { return given[vertex].binding.carriers.front(); };
  for (Index3& triangle : geometry.triangles) {
    const int owner = max(carrier(triangle.x), max(carrier(triangle.y), carrier(triangle.z)));
    for (int corner = 0; corner < 3; ++corner) {
      std::vector<std::pair<int, int>>& own = twins[triangle[corner]];
      auto twin = std::ranges::find(own, owner, &std::pair<int, int>::second);
      if (twin == own.end()) {
        twin = own.emplace(own.end(), std::ssize(geometry.vertices), owner);
        auto& [carriers, weights] = geometry.vertices.emplace_back(given[triangle[corner]]).binding;
        weights.front() += std::exchange(weights[last], -1.0F);
        carriers[last] = owner;
      }
      triangle[corner] = twin->first;
    }
  }
}

TreeGeometry rough_geometry(const Tree& tree, std::uint64_t seed, const Roughness& roughness) {
  const Openness openness(tree);
  TreeGeometry geometry;
  const TreeMesh skin = wood_mesh(tree, 3, roughness.most_sides, roughness.thinnest);
  add_vertices(tree, skin, openness, geometry);
  add_part(skin.surface.triangles, false, -1, geometry);
  const double grain = std::sqrt(tree.foliage.area / roughness.leaves);
  const int in_view = roughness.leaves * (roughness.leaf_vertices - 2);
  if (roughness.has_lobes && add_crown(tree, seed, 2 * in_view, grain, openness, geometry)) {
    thicken_stem(tree, grain / 7, std::span(geometry.vertices).first(skin.bindings.size()));
  } else {
    add_leaves(tree, seed, roughness.leaves, roughness.leaf_vertices, true, openness, geometry);
  }
  return geometry;
}

}  // namespace bough::render
