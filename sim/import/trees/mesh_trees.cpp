#include "sim/import/trees/mesh_trees.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/mesh/pieces.h"
#include "sim/import/mesh/rulings.h"
#include "sim/import/mesh/stand_ins.h"
#include "sim/import/mesh/structure.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

constexpr double furthest_vertex = 1e9;  // m

void check_coordinates(const TreeSource& source, const MeshModel& model) {
  const auto is_sound = [](const Vec3& point) { return norm(point) < furthest_vertex; };
  const std::vector<Vec3>& positions = model.surface.positions;
  if (const auto bad = std::ranges::find_if_not(positions, is_sound); bad != positions.end()) {
    source.refuse(
        fmt::format("vertex {}: a coordinate is not a number, or is beyond any map; export the mesh again",
                    bad - positions.begin()));
  }
  for (const Bone& bone : model.bones) {
    if (!is_sound(bone.head) || !is_sound(bone.tail.value_or(bone.head)))
      source.refuse(
          fmt::format("bone {}: its place is not a number; export the rig again", in_quotes(bone.name)));
  }
}

// Whether the thick wood runs along y, as a trunk does when the wrong one of y and z is taken for up.
bool lies_on_its_side(const Structure& structure) {
  double along_y = 0;
  double all = 0;
  for (const Cylinder& cylinder : structure.cylinders) {
    const double weight = square(square(cylinder.radius)) * cylinder.length();
    along_y += weight * square(cylinder.direction().y);
    all += weight;
  }
  return along_y > 0.6 * all;
}

// Gives a surface that names some of these materials only those.
void take_materials(const std::vector<Material>& all, Surface& surface) {
  std::vector<int> used = surface.material_of_triangle;
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  surface.materials = gathered(all, used);
  for (int& material : surface.material_of_triangle)
    material = static_cast<int>(std::ranges::lower_bound(used, material) - used.begin());
}

// Deals out a structure and its surface to the plants that they hold.
class Dealer {
 public:
  Dealer(const MeshModel& model, const Structure& structure) : model_(model), structure_(structure) {}

  std::vector<ListedTree> deal(const TreeMesh& still) && {
    deal_cylinders();
    deal_elements();
    deal_vertices();
    deal_triangles();
    deal_aside();
    deal_still(still);
    for (std::size_t plant = 0; plant < trees_.size(); ++plant) {
      if (meshes_[plant].surface.triangles.empty()) continue;  // SpeedTree can export bones alone
      meshes_[plant].surface.fill_normals();
      trees_[plant].mesh = std::make_shared<const TreeMesh>(std::move(meshes_[plant]));
    }
    return std::move(trees_);
  }

 private:
  struct Place {
    int plant = -1, index = -1;
  };

  void deal_cylinders() {
    const bool are_bones = !structure_.bone_of_cylinder.empty();
    const auto objects = std::make_shared<std::vector<std::string>>();
    for (const MeshNode& node : model_.nodes) objects->push_back(node.name);
    const auto outline = std::make_shared<const MeshOutline>(model_.surface.outline);
    for (const Cylinder& cylinder : structure_.cylinders) {
      if (cylinder.parent < 0) {
        trees_.push_back({.counted_in = are_bones ? "bone" : "cylinder", .is_as_meant = true});
        meshes_.push_back({.origin = {model_.unit, model_.up, {}, objects, outline}});
      }
      const Place parent =
          cylinder.parent < 0 ? Place{static_cast<int>(trees_.size()) - 1} : cylinders_[cylinder.parent];
      std::vector<ListedCylinder>& entries = trees_[parent.plant].cylinders;
      const auto index = static_cast<int>(entries.size());
      entries.push_back(
          {index, index, parent.index < 0 ? std::nullopt : std::optional(parent.index), cylinder});
      if (are_bones)
        meshes_[parent.plant].origin.bones.push_back(structure_.bone_of_cylinder[cylinders_.size()]);
      cylinders_.push_back({parent.plant, index});
    }
  }

  void deal_elements() {
    for (auto [element, cylinder, leaf_area] : structure_.parts) {
      const auto [plant, bearer] = cylinders_[cylinder];
      Cylinder& wood = trees_[plant].cylinders[bearer].shape;
      wood.leaf_area += leaf_area;
      if (element.parent >= 0) element.parent = elements_[element.parent].index;
      // A branch of a rig may have no vertices of its own.
      if (leaf_area == 0) element.extent = max(dot(wood.end - element.pivot, element.direction), 0.0);
      elements_.push_back({plant, static_cast<int>(meshes_[plant].elements.size())});
      meshes_[plant].elements.push_back(element);
    }
    for (std::size_t n = 0; n < cylinders_.size(); ++n)
      meshes_[cylinders_[n].plant].element_of_cylinder.push_back(
          elements_[structure_.part_of_cylinder[n]].index);
  }

  int add_vertex(int vertex, int plant) {
    TreeMesh& mesh = meshes_[plant];
    const Place element = elements_[structure_.part_of_vertex[vertex]];
    const auto& [carriers, weights] = structure_.bindings[vertex];
    Binding binding;
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
      if (const Place carrier = cylinders_[carriers[n]]; carrier.plant == plant)
        binding.add(carrier.index, weights[n]);
    }
    binding.normalise();
    mesh.bindings.push_back(binding.empty() ? Binding::to(0) : binding);
    mesh.element_of_vertex.push_back(element.plant == plant ? element.index : 0);
    chosen_[plant].push_back(vertex);
    return static_cast<int>(chosen_[plant].size()) - 1;
  }

  void deal_vertices() {
    chosen_.resize(trees_.size());
    vertices_.resize(structure_.part_of_vertex.size());
    // A large mesh is mostly one plant, whose lists would be copied as they grew.
    if (meshes_.size() == 1) meshes_.front().bindings.reserve(vertices_.size());
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex) {
      const int part = structure_.part_of_vertex[vertex];
      if (part < 0) continue;
      const auto [plant, index] = elements_[part];
      vertices_[vertex] = {plant, add_vertex(vertex, plant)};
      MeshElement& element = meshes_[plant].elements[index];
      element.extent =
          max(element.extent, dot(model_.surface.positions[vertex] - element.pivot, element.direction));
    }
  }

  // A triangle that a rig stretches between two plants goes to that of its first corner.
  void deal_triangles() {
    const Surface& whole = model_.surface;
    for (std::size_t triangle = 0; triangle < whole.triangles.size(); ++triangle) {
      Index3 corners = whole.triangles[triangle];
      const int plant = vertices_[corners.x].plant;
      if (plant < 0) continue;
      for (int corner = 0; corner < 3; ++corner) {
        const Place place = vertices_[corners[corner]];
        corners[corner] = place.plant == plant ? place.index : add_vertex(corners[corner], plant);
      }
      meshes_[plant].surface.triangles.push_back(corners);
      meshes_[plant].surface.material_of_triangle.push_back(whole.material_of_triangle[triangle]);
      meshes_[plant].surface.object_of_triangle.push_back(whole.object_of(triangle));
    }
    for (std::size_t plant = 0; plant < meshes_.size(); ++plant) {
      Surface surface = whole.with_vertices(chosen_[plant]);
      surface.triangles = std::move(meshes_[plant].surface.triangles);
      surface.material_of_triangle = std::move(meshes_[plant].surface.material_of_triangle);
      surface.object_of_triangle = std::move(meshes_[plant].surface.object_of_triangle);
      take_materials(whole.materials, surface);
      meshes_[plant].surface = std::move(surface);
    }
  }

  // Each plant's triangles: a piece goes with the one that has a mesh and is nearest its middle.
  std::vector<std::vector<int>> shares_of(const Surface& surface,
                                          std::span<const std::vector<int>> pieces) const {
    std::vector<std::vector<int>> shares(meshes_.size());
    if (pieces.empty()) return shares;
    const WoodIndex wood(structure_.cylinders);
    const auto has_mesh = [&](int cylinder) { return !chosen_[cylinders_[cylinder].plant].empty(); };
    for (const std::vector<int>& piece : pieces) {
      const int nearest = wood.nearest(bounds_of(surface, piece).centre(), has_mesh).cylinder;
      std::ranges::copy(piece, std::back_inserter(shares[cylinders_[max(nearest, 0)].plant]));
    }
    return shares;
  }

  void deal_aside() {
    const Aside& whole = model_.aside;
    const std::vector<std::vector<int>> shares = shares_of(whole.surface, pieces_of(whole));
    for (std::size_t plant = 0; plant < meshes_.size(); ++plant) {
      if (shares[plant].empty()) continue;
      Aside own = part_of(whole, shares[plant]);
      take_materials(model_.surface.materials, own.surface);
      meshes_[plant].origin.aside = std::make_shared<const Aside>(std::move(own));
    }
  }

  void deal_still(const TreeMesh& whole) {
    const std::vector<std::vector<int>> shares =
        shares_of(whole.surface, pieces_of(Aside{whole.surface, whole.element_of_vertex}));
    std::vector<int> new_element(whole.elements.size(), -1);
    for (std::size_t plant = 0; plant < meshes_.size(); ++plant) {
      if (shares[plant].empty()) continue;
      std::vector<int> kept;
      TreeMesh own{.surface = whole.surface.with_triangles(shares[plant], kept),
                   .origin = {.objects = meshes_[plant].origin.objects}};
      for (const int element : gathered(whole.element_of_vertex, kept)) {
        if (new_element[element] < 0) {
          new_element[element] = static_cast<int>(own.elements.size());
          own.elements.push_back(whole.elements[element]);
        }
        own.element_of_vertex.push_back(new_element[element]);
      }
      take_materials(model_.surface.materials, own.surface);
      meshes_[plant].origin.still = std::make_shared<const TreeMesh>(std::move(own));
    }
  }

  const MeshModel& model_;
  const Structure& structure_;
  std::vector<ListedTree> trees_;
  std::vector<TreeMesh> meshes_;
  std::vector<Place> cylinders_, elements_, vertices_;
  std::vector<std::vector<int>> chosen_;  // each plant's vertices
};

}  // namespace

void require_mesh_within_limits(const TreeSource& source, double triangles, double vertices) {
  if (triangles <= most_triangles && vertices <= most_vertices) return;
  source.refuse(fmt::format(
      "it holds more than the limit of {} triangles or {} vertices; export a lower level of detail",
      most_triangles, most_vertices));
}

std::string printable(std::string_view name) {
  std::string text(name);
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return std::string(trimmed(as_text("name", text)));
}

std::string texture_path(const TreeSource& source, std::string_view name) {
  std::string path = printable(name);
  std::ranges::replace(path, '\\', '/');
  const bool has_drive = path.size() > 1 && path[1] == ':';
  return has_drive
             ? path
             : (std::filesystem::absolute(source.file()).parent_path() / path).lexically_normal().string();
}

UpAxis resting_axis(const Surface& surface, UpAxis customary) {
  const Bounds bounds = bounds_of(surface.positions);
  const auto rests_on = [&](int axis) { return std::abs(bounds.low[axis]) < 0.1 * bounds.size()[axis]; };
  if (rests_on(1) != rests_on(2)) return rests_on(1) ? UpAxis::y : UpAxis::z;
  const auto is_on_a_map = [&](int axis) {
    return std::abs(bounds.low[axis]) > 1e4;
  };  // higher than any mountain
  if (is_on_a_map(1) != is_on_a_map(2)) return is_on_a_map(2) ? UpAxis::y : UpAxis::z;
  return customary;
}

void warn_of_coarse_floats(MeshModel& model, double furthest) {
  constexpr double coarsest = 2e-4;  // of the mesh's size, of which a twig's radius is about 1e-3
  const double size = bounds_of(model.surface.positions).longest_side();
  const double spacing = furthest * std::numeric_limits<float>::epsilon();
  if (!(size > 0) || spacing <= coarsest * size) return;
  model.warnings.push_back(
      fmt::format("the mesh lies {:.3g} units from its origin, where single precision rounds positions by up "
                  "to {:.2g} % of its "
                  "size, so thin wood is distorted; move it to the origin and export it again",
                  furthest, 100 * spacing / size));
}

MeshModel converted_mesh(TreeSource& source, const TreeFormat& format) {
  MeshModel model = format.read_mesh(source);
  model.convert(source.options());
  check_coordinates(source, model);
  try {
    set_stand_ins_aside(model);
  } catch (const InputError& error) {
    source.refuse(error.what());
  }
  return model;
}

void stand_upright(MeshModel& model) {
  if (!model.up_is_guessed) return;
  MeshModel welded = model;
  welded.rules = {};
  const std::vector<Piece> pieces = cut_into_pieces(welded);
  if (!lies_on_its_side(structure_from_shapes(welded, pieces))) return;
  model.take_other_axis_up();
  set_billboards_aside_by_shape(model);
}

std::vector<ListedTree> trees_of_mesh(const TreeSource& source, MeshModel model) {
  const std::vector<Piece> pieces = cut_into_pieces(model);
  if (pieces.empty() && model.bones.empty())
    source.refuse(
        "it holds no faces, only points, curves or empty objects; convert the plant to a mesh and export "
        "that");
  Structure structure = [&] {
    try {
      return structure_from_shapes(model, pieces);
    } catch (const InputError& error) {
      source.refuse(error.what());
    }
  }();
  const bool was_guessed = std::exchange(model.up_is_guessed, false);
  if (was_guessed && lies_on_its_side(structure)) {
    model.take_other_axis_up();
    set_billboards_aside_by_shape(model);
    return trees_of_mesh(source, std::move(model));
  }
  if (was_guessed && names_a_place(model.rules)) return trees_of_mesh(source, std::move(model));
  if (std::optional<Structure> rigged = structure_from_bones(model, structure))
    structure = std::move(*rigged);
  if (structure.cylinders.empty()) {
    source.refuse(
        fmt::format("the mesh has no trunk or stem, only flat cards, and with {} as up none stands on the "
                    "ground; export the "
                    "whole plant, or set tree.up_axis",
                    up_axis_names()[static_cast<std::size_t>(model.up)]));
  }
  source.require_within_limit(structure.cylinders.size());
  if (const auto plants = std::ranges::count(structure.cylinders, -1, &Cylinder::parent);
      plants > most_trees_in_a_file)
    source.refuse(fmt::format("it holds {} separate plants, but the limit is {}; split it", plants,
                              most_trees_in_a_file));

  const TreeMesh still = still_mesh(model, structure);
  keep_ground(model, structure.part_of_vertex);
  std::vector<ListedTree> trees = Dealer(model, structure).deal(still);
  // What was done to the whole file is told once.
  trees.front().repairs = std::move(model.repairs);
  std::ranges::move(structure.repairs, std::back_inserter(trees.front().repairs));
  trees.front().warnings = std::move(model.warnings);
  std::ranges::move(structure.warnings, std::back_inserter(trees.front().warnings));
  return trees;
}

}  // namespace bough
