#include "bake/plant.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bake/float_texture.h"
#include "bake/tree_surface.h"
#include "core/error.h"
#include "sim/import/mesh/pieces.h"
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

// Gives a surface the numbers that its materials and objects have in the asset's.
void renumber(Surface& more, int first_object, std::vector<Material>& materials) {
  std::vector<int> places;
  places.reserve(more.materials.size());
  for (const Material& material : more.materials) {
    places.push_back(static_cast<int>(std::ranges::find(materials, material) - materials.begin()));
    if (places.back() == std::ssize(materials)) materials.push_back(material);
  }
  more.material_of_triangle = gathered(places, more.material_of_triangle);
  for (int& object : more.object_of_triangle) object += object < 0 ? 0 : first_object;
}

// From a mesh's file to the asset, for what the planting of a tree does not move.
struct IntoAsset {
  MeshTransform placement;
  double widening;
  Vec3 base;
  Yaw<double> yaw = Yaw<double>::by(placement.yaw);

  Vec3 span(const Vec3& v) const { return placement.scale * yaw({widening * v.x, widening * v.y, v.z}); }
  Vec3 place(const Vec3& point) const { return base + span(point - placement.base); }
  Vec3 normal(const Vec3& v) const { return normalized(yaw({v.x / widening, v.y / widening, v.z})); }
};

void require_all_kept(const MeshOutline& outline, const std::filesystem::path& file,
                      const BakeSection& settings, std::vector<std::string>& warnings) {
  if (outline.cannot_be_kept.empty()) return;
  if (!settings.leave_out) {
    throw InputError(
        fmt::format("{}: a bake cannot keep {}. Export the plant with none, or bake it without by --set "
                    "bake.leave_out=true",
                    file.string(), fmt::join(outline.cannot_be_kept, " or ")));
  }
  warnings.push_back(fmt::format("this of {} is left out: {}", file.filename().string(),
                                 fmt::join(outline.cannot_be_kept, ", ")));
}

// Returns the number of its first object.
int append(MeshOutline more, const IntoAsset& into, MeshOutline& outline) {
  const auto first = static_cast<int>(outline.objects.size());
  const auto first_bone = static_cast<int>(outline.rig.size());
  const auto shift = [](int& index, int by) { index += index < 0 ? 0 : by; };
  if (outline.gltf.empty()) outline.gltf = more.gltf;
  more.move([&](const Vec3& point) { return into.place(point); },
            [&](const Vec3& axis) { return into.span(axis); });
  for (MeshObject& object : more.objects) {
    shift(object.parent, first);
    shift(object.finest, first);
    shift(object.bone, first_bone);
    outline.objects.push_back(std::move(object));
  }
  for (MeshOutline::Bone& bone : more.rig) {
    shift(bone.object.parent, first_bone);
    shift(bone.holder, first);
    outline.rig.push_back(std::move(bone));
  }
  return first;
}

Aside placed(Aside aside, const IntoAsset& into) {
  Surface& surface = aside.surface;
  for (Vec3& position : surface.positions) position = into.place(position);
  for (Vec3f& normal : surface.normals) normal = into.normal(normal.as<double>()).as<float>();
  turn_tangents(surface.tangents, [&](const Vec3& tangent) { return into.span(tangent); });
  return aside;
}

void append(TreeMesh more, const Skeleton& segments, const IntoAsset& into, Plant& plant) {
  TreeMesh& mesh = plant.mesh;
  const Vec3& base = into.base;
  const auto first_element = static_cast<int>(mesh.elements.size());
  const auto first_segment = static_cast<int>(plant.skeleton.size());
  plant.trees.push_back({base, first_segment});
  for (Vec3& position : more.surface.positions) position += base;
  turn_tangents(more.surface.tangents, [&](const Vec3& tangent) { return into.span(tangent); });
  mesh.surface.append(more.surface);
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
  Surface& surface = plant.mesh.surface;
  std::map<const MeshOutline*, int> first_objects;  // the plants of one file share its objects
  Aside aside;
  for (std::size_t n = 0; n < bases.size(); ++n) {
    const Tree& tree = stands[n].tree;
    TreeMesh mesh = whole_mesh(tree, experiment.trees[n].seed, experiment.bake);
    const IntoAsset into{mesh.placement, mesh.widening, bases[n]};
    const MeshOutline* outline = mesh.origin.outline.get();
    const auto [first_object, is_new] = first_objects.try_emplace(outline);
    if (is_new && outline != nullptr) {
      require_all_kept(*outline, experiment.trees[n].file, experiment.bake, warnings);
      first_object->second = append(*outline, into, surface.outline);
    }
    renumber(mesh.surface, first_object->second, surface.materials);
    if (mesh.origin.aside) {
      Aside own = placed(*mesh.origin.aside, into);
      renumber(own.surface, first_object->second, surface.materials);
      append_pieces(own, aside);
    }
    std::ranges::copy(foliage_of(tree, mesh), std::back_inserter(plant.foliage));
    append(std::move(mesh), tree.skeleton, into, plant);
  }
  plant.finest_vertices = surface.vertices();
  bind_to_the_plant(aside, plant.skeleton, plant.mesh);
  return plant;
}

Surface whole_morph(MeshModel rest, const std::filesystem::path& file, const BakeSection& settings,
                    std::vector<std::string>& warnings) {
  require_all_kept(rest.surface.outline, file, settings, warnings);
  const std::vector<Piece> pieces = cut_into_pieces(rest);
  std::vector<int> piece_of_vertex(rest.surface.positions.size());
  for (int piece = 0; piece < std::ssize(pieces); ++piece) {
    for (const auto& [vertex, point] : pieces[piece].vertices) piece_of_vertex[vertex] = piece;
  }
  paint_like_the_plant(rest.aside, piece_of_vertex, rest.surface);
  return std::move(rest.surface);
}

}  // namespace bough
