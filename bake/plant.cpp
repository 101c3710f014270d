#include "bake/plant.h"

#include <fmt/core.h>

#include <algorithm>

#include "bake/float_texture.h"
#include "bake/tree_surface.h"
#include "sim/tree/foliage.h"

namespace bough {
namespace {

void add_leaves(const Tree& tree, std::uint64_t seed, int most, TreeMesh& mesh) {
  const Blade blade = blade_of(4, tree.foliage.aspect);
  const float length = blade.corners[2].x;
  Surface& surface = mesh.surface;
  if (surface.uv_sets.empty()) surface.uv_sets.emplace_back(surface.positions.size());
  const auto material = static_cast<int>(surface.materials.size());
  surface.materials.push_back({.name = "leaves",
                               .colour = texel_of(leaf_colour(tree.foliage.aspect).as<float>(), 1),
                               .is_two_sided = true});
  for (const Leaf& leaf : place_leaves(tree.skeleton, tree.leaf_area, tree.foliage.size, seed, most)) {
    const int first = surface.vertices();
    const Vec3 across = cross(leaf.normal, leaf.direction);
    for (const Vec3f& corner : blade.corners) {
      const auto [x, y, z] = leaf.size * corner.as<double>();
      surface.positions.push_back(leaf.stalk + x * leaf.direction + y * across + z * leaf.normal);
      surface.normals.push_back(leaf.normal.as<float>());
      surface.uv_sets.front().push_back({0.5F + 0.5F * corner.y / blade.corners[3].y, 1 - corner.x / length});
      mesh.element_of_vertex.push_back(static_cast<int>(mesh.elements.size()));
      mesh.bindings.push_back(Binding::to(leaf.segment));
    }
    for (const Index3& triangle : blade.triangles)
      surface.triangles.push_back(triangle + Index3{first, first, first});
    const int parent = mesh.element_of_cylinder[leaf.segment];
    mesh.elements.push_back({parent, mesh.elements[parent].level + 1, ElementKind::leaf, leaf.stalk,
                             leaf.direction, leaf.size * length});
  }
  surface.material_of_triangle.resize(surface.triangles.size(), material);
  surface.pad_attributes();
}

// Its cylinders are the tree's segments.
TreeMesh whole_mesh(const Tree& tree, std::uint64_t seed, const BakeSection& settings) {
  TreeMesh mesh = tree.mesh ? *tree.mesh : wood_mesh(tree, 3, static_cast<int>(settings.sides));
  if (tree.mesh) {
    mesh.element_of_cylinder.clear();
    for (const Cylinder& segment : tree.skeleton)
      mesh.element_of_cylinder.push_back(tree.mesh->element_of_cylinder.at(segment.source));
  }
  if (tree.foliage.area > 0 && settings.leaves > 0 && (!tree.mesh || own_leaf_area(tree.skeleton) == 0))
    add_leaves(tree, seed, static_cast<int>(settings.leaves), mesh);
  return mesh;
}

int place_of(const Material& material, std::vector<Material>& materials) {
  const auto found = std::ranges::find_if(materials, [&](const Material& other) {
    return other.name == material.name && other.colour == material.colour &&
           std::ranges::equal(other.textures, material.textures, [](const Texture& a, const Texture& b) {
             return a.path == b.path && a.embedded == b.embedded;
           });
  });
  const auto place = static_cast<int>(found - materials.begin());
  if (found == materials.end()) materials.push_back(material);
  return place;
}

template <class T>
void append_sets(const std::vector<std::vector<T>>& more, std::vector<std::vector<T>>& sets) {
  for (std::size_t n = 0; n < more.size(); ++n) sets[n].insert(sets[n].end(), more[n].begin(), more[n].end());
}

void append(const Surface& more, const Vec3& base, Surface& surface) {
  const int first = surface.vertices();
  surface.uv_sets.resize(max(surface.uv_sets.size(), more.uv_sets.size()));
  surface.colour_sets.resize(max(surface.colour_sets.size(), more.colour_sets.size()));
  surface.pad_attributes();
  for (const Vec3& position : more.positions) surface.positions.push_back(base + position);
  surface.normals.insert(surface.normals.end(), more.normals.begin(), more.normals.end());
  append_sets(more.uv_sets, surface.uv_sets);
  append_sets(more.colour_sets, surface.colour_sets);
  surface.pad_attributes();
  std::vector<int> materials;
  materials.reserve(more.materials.size());
  for (const Material& material : more.materials) materials.push_back(place_of(material, surface.materials));
  for (const Index3& triangle : more.triangles)
    surface.triangles.push_back(triangle + Index3{first, first, first});
  for (const int material : more.material_of_triangle)
    surface.material_of_triangle.push_back(materials[material]);
}

void append(const TreeMesh& more, const Skeleton& segments, const Vec3& base, Plant& plant) {
  TreeMesh& mesh = plant.mesh;
  const auto first_element = static_cast<int>(mesh.elements.size());
  const auto first_segment = static_cast<int>(plant.skeleton.size());
  plant.trees.push_back({base, first_segment});
  append(more.surface, base, mesh.surface);
  for (MeshElement element : more.elements) {
    element.pivot += base;
    if (element.parent >= 0) element.parent += first_element;
    mesh.elements.push_back(element);
  }
  for (Cylinder segment : segments) {
    segment.start += base;
    segment.end += base;
    if (segment.parent >= 0) segment.parent += first_segment;
    plant.skeleton.push_back(segment);
  }
  for (Binding binding : more.bindings) {
    for (int& carrier : binding.carriers) carrier += first_segment;
    mesh.bindings.push_back(binding);
  }
  for (const int element : more.element_of_vertex) mesh.element_of_vertex.push_back(first_element + element);
  for (const int element : more.element_of_cylinder)
    mesh.element_of_cylinder.push_back(first_element + element);
}

// Nothing unless all are plants of one mesh, each once.
std::optional<std::vector<Vec3>> bases_in_their_file(const Experiment& experiment, Stands stands) {
  const TreeSection& first = experiment.trees.front();
  std::vector<Vec3> bases;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    const Tree& tree = stands[n].tree;
    if (!tree.mesh || experiment.trees[n].file != first.file) return std::nullopt;
    const auto [base, scale, yaw] = tree.mesh->placement;
    bases.push_back(scale * Yaw<double>::by(yaw)(base));
    const Vec3 moved = stands[n].base() - bases.back() - (stands.front().base() - bases.front());
    if (std::hypot(moved.x, moved.y) > 1e-6) return std::nullopt;
  }
  return bases;
}

std::vector<Vec3> bases_of(const Experiment& experiment, Stands stands, std::vector<std::string>& warnings) {
  std::optional<std::vector<Vec3>> bases = bases_in_their_file(experiment, stands);
  const bool has_own_origin = bases.has_value();
  if (!bases) {
    bases.emplace();
    for (const Stand& stand : stands) bases->push_back(stand.base());
  }
  const Bounds feet = bounds_of(*bases);
  const Vec3 middle{feet.centre().x, feet.centre().y, feet.low.z};
  const double size = feet.longest_side() + bounds_of(stands.front().tree.skeleton).longest_side();
  // Half floats round a place by a two-thousandth of its distance.
  if (has_own_origin && norm(middle) < 10 * size) return *bases;
  if (has_own_origin)
    warnings.push_back(fmt::format(
        "the mesh is {:.4g} m from its origin, so the asset has a new one at its foot", norm(middle)));
  for (Vec3& base : *bases) base -= middle;
  return *bases;
}

}  // namespace

Plant plant_of(const Experiment& experiment, Stands stands, std::vector<std::string>& warnings) {
  const std::vector<Vec3> bases = bases_of(experiment, stands, warnings);
  Plant plant{.origin = stands.front().base() - bases.front()};
  for (std::size_t n = 0; n < bases.size(); ++n) {
    const Tree& tree = stands[n].tree;
    append(whole_mesh(tree, experiment.trees[n].seed, experiment.bake), tree.skeleton, bases[n], plant);
  }
  return plant;
}

}  // namespace bough
