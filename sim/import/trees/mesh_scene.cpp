#include "sim/import/trees/mesh_scene.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

double determinant(const Mat3& m) { return dot(m.x, cross(m.y, m.z)); }

// By the inverse transpose, less its scale.
Vec3 turned_normal(const Mat3& m, const Vec3& normal) {
  const Mat3 cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  return normalized(determinant(m) * (cofactors * normal));
}

// "Trunk_LOD1" gives "Trunk".
std::string without_level(const std::string& name) {
  const std::size_t at = lower_case(name).rfind("_lod");
  const bool is_level =
      at != std::string::npos && name.find_first_not_of("0123456789", at + 4) == std::string::npos;
  return is_level ? name.substr(0, at) : name;
}

class Flattener {
 public:
  Flattener(const TreeSource& source, MeshScene scene) : source_(source), scene_(std::move(scene)) {}

  MeshModel flatten() && {
    check_size();
    model_.surface.materials = std::move(scene_.materials);
    model_.surface.outline = std::move(scene_.outline);
    list_bones();
    list_objects();
    count_uses();
    for (int node = 0; node < std::ssize(scene_.nodes); ++node) {
      const MeshScene::Node& own = scene_.nodes[node];
      for (const MeshScene::Use& use : own.uses) {
        for (const Affine& instance : own.instances) add(use, node, own.world * instance);
      }
    }
    doubt_precision();
    return std::move(model_);
  }

 private:
  void check_size() const {
    double triangles = 0;
    double vertices = 0;
    for (const MeshScene::Node& node : scene_.nodes) {
      const auto copies = static_cast<double>(node.instances.size());
      if (node.loose)
        vertices += copies * static_cast<double>(node.loose->points.size() + node.loose->edges.size());
      for (const MeshScene::Use& use : node.uses) {
        const Surface& surface = scene_.primitives[use.primitive].surface;
        triangles += copies * static_cast<double>(max<std::size_t>(surface.triangles.size(), 1));
        vertices += copies * surface.vertices();
      }
    }
    require_mesh_within_limits(source_, triangles, vertices);
  }

  void count_uses() {
    uses_left_.resize(scene_.primitives.size());
    for (const MeshScene::Node& node : scene_.nodes) {
      for (const MeshScene::Use& use : node.uses) uses_left_[use.primitive] += node.instances.size();
    }
  }

  // Fresh memory costs more than the copying, so a primitive gives up its own at its last use.
  void take_surface(int primitive) {
    Surface& surface = model_.surface;
    Surface& own = scene_.primitives[primitive].surface;
    const bool is_last_use = --uses_left_[primitive] == 0;
    if (is_last_use && surface.vertices() == 0) {
      own.materials = std::move(surface.materials);
      own.outline = std::move(surface.outline);
      own.object_of_triangle.resize(own.triangles.size());
      std::swap(surface, own);
    } else {
      surface.append(own);
    }
    if (is_last_use) own = {};
  }

  // Every empty node under a joint is a bone too, though it may have no skin.
  void list_bones() {
    std::vector<bool> is_joint(scene_.nodes.size());
    for (const std::vector<MeshScene::Joint>& skin : scene_.skins) {
      for (const MeshScene::Joint& joint : skin) {
        if (joint.node >= 0) is_joint[joint.node] = true;
      }
    }
    bone_of_node_.assign(scene_.nodes.size(), -1);
    for (std::size_t index = 0; index < scene_.nodes.size(); ++index) {
      const MeshScene::Node& node = scene_.nodes[index];
      const int parent = node.object.parent < 0 ? -1 : bone_of_node_[node.object.parent];
      if (!node.uses.empty() || (node.loose && !node.loose->empty()) || (!is_joint[index] && parent < 0))
        continue;
      bone_of_node_[index] = static_cast<int>(model_.bones.size());
      const auto [x, y, z] = transpose(node.world.linear);
      model_.bones.push_back({node.object.name.empty() ? fmt::format("node{}", index) : node.object.name,
                              parent,
                              node.world.shift,
                              {normalized(x), normalized(y), normalized(z)}});
    }
  }

  // A node that is no object counts as the nearest above it that is one.
  void list_objects() {
    for (std::size_t index = 0; index < scene_.nodes.size(); ++index) {
      const MeshScene::Node& node = scene_.nodes[index];
      MeshObject object = node.object;
      object.is_empty = node.uses.empty();
      const auto [x, y, z] = transpose(node.world.linear);
      object.origin = node.world.shift;
      object.axes = {x, y, z};
      if (const int bone = bone_of_node_[index]; object.is_empty && (index == 0 || bone >= 0)) {
        const int holder = object.parent < 0 ? -1 : model_.nodes[object.parent].object;
        model_.nodes.push_back({.parent = object.parent, .name = object.name, .object = holder});
        if (bone < 0) continue;
        object.parent = model_.bones[bone].parent;
        model_.surface.outline.rig.push_back({std::move(object), holder});
        continue;
      }
      for (const Affine& instance : node.instances) {
        if (node.loose) object.loose.append(*node.loose, node.world * instance);
      }
      if (object.parent >= 0) object.bone = bone_of_node_[object.parent];
      if (object.finest >= 0) object.finest = model_.nodes[object.finest].object;
      model_.add_object(std::move(object));
      const auto is_bare = [&](const MeshScene::Use& use) {
        return scene_.primitives[use.primitive].material < 0;
      };
      if (std::ranges::any_of(node.uses, is_bare)) bare_names_.insert(without_level(node.object.name));
    }
  }

  // Each is a draw call, so among many, objects that differ only by their numbers share one.
  int material_for_bare(int node) {
    constexpr std::size_t most_apart = 16;
    std::string name = without_level(scene_.nodes[node].object.name);
    const bool are_many = bare_names_.size() > most_apart;
    if (are_many) std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    if (are_many) name.resize(name.find_last_not_of("._- ") + 1);
    const int apart = name.empty() && !are_many && scene_.nodes.size() <= most_apart ? node : -1;
    std::vector<Material>& materials = model_.surface.materials;
    const auto [found, is_new] = bare_materials_.try_emplace({name, apart}, materials.size());
    if (is_new) materials.push_back({apart > 1 ? fmt::format("object{}", apart) : name});
    return found->second;
  }

  // Where each joint that is a bone puts the mesh.
  std::vector<std::optional<Affine>> poses_of(int skin) const {
    std::vector<std::optional<Affine>> poses;
    if (skin < 0) return poses;
    poses.reserve(scene_.skins[skin].size());
    for (const auto& [node, inverse_bind] : scene_.skins[skin]) {
      poses.push_back(node >= 0 && bone_of_node_[node] >= 0
                          ? std::optional(scene_.nodes[node].world * inverse_bind)
                          : std::nullopt);
    }
    return poses;
  }

  // Gives the vertex its bones. Nothing if it has none.
  std::optional<Affine> skin_vertex(int vertex, const Binding& given, int skin,
                                    std::span<const std::optional<Affine>> poses) {
    Binding joints;
    for (int n = 0; n < Binding::most; ++n) {
      if (given.carriers[n] < std::ssize(poses) && poses[given.carriers[n]])
        joints.add(given.carriers[n], given.weights[n]);
    }
    if (joints.empty()) return std::nullopt;
    joints.normalise();
    Affine blend{Mat3{}};
    for (int n = 0; n < Binding::most && joints.weights[n] > 0; ++n) {
      const Affine pose = poses[joints.carriers[n]].value_or(Affine{});
      blend = {blend.linear + joints.weights[n] * pose.linear, blend.shift + joints.weights[n] * pose.shift};
      model_.skin[vertex].add(bone_of_node_[scene_.skins[skin][joints.carriers[n]].node], joints.weights[n]);
    }
    return blend;
  }

  void place_vertex(int vertex, const Affine& place) {
    Surface& surface = model_.surface;
    const Vec3 offset = place.linear * surface.positions[vertex];
    furthest_vertex_ = max(furthest_vertex_, norm(offset));
    surface.positions[vertex] = offset + place.shift;
    if (Vec3f& normal = surface.normals[vertex]; normal != Vec3f{})
      normal = turned_normal(place.linear, normal.as<double>()).as<float>();
    if (surface.tangents.empty()) return;
    turn_tangents({&surface.tangents[vertex], 1},
                  [&](const Vec3& tangent) { return place.linear * tangent; });
    if (determinant(place.linear) < 0) surface.tangents[vertex][3] *= -1;
  }

  void add(const MeshScene::Use& use, int node, Affine place) {
    const int material = scene_.primitives[use.primitive].material;
    const std::vector<Binding>& skin = scene_.primitives[use.primitive].skin;
    Surface& surface = model_.surface;
    const int first = surface.vertices();
    const std::size_t first_triangle = surface.triangles.size();
    take_surface(use.primitive);
    model_.assign_new_vertices(node);

    const std::vector<std::optional<Affine>> poses = poses_of(skin.empty() ? -1 : use.skin);
    // A vertex with no weights goes where the first bone would put it.
    if (const auto posed = std::ranges::find(poses, true, &std::optional<Affine>::has_value);
        posed != poses.end())
      place = posed->value_or(place);
    for (int vertex = first; vertex < surface.vertices(); ++vertex) {
      if (poses.empty()) {
        place_vertex(vertex, place);
      } else {
        place_vertex(vertex, skin_vertex(vertex, skin[vertex - first], use.skin, poses).value_or(place));
      }
    }

    const std::size_t count = surface.triangles.size();
    surface.material_of_triangle.resize(count, material < 0 ? material_for_bare(node) : material);
    model_.tissue_of_triangle.resize(
        count, material < 0 ? Tissue::unknown : tissue_named(surface.materials[material].name));
    const bool is_mirrored = determinant(place.linear) < 0;
    for (std::size_t n = first_triangle; n < count; ++n) {
      surface.object_of_triangle[n] = model_.nodes[node].object;
      if (is_mirrored) std::swap(surface.triangles[n].y, surface.triangles[n].z);
    }
  }

  // One object far from its parent moves as a whole, but two are rounded apart.
  void doubt_precision() {
    std::vector<double> shifts{0, 0};
    shifts.reserve(scene_.nodes.size() + 1);
    for (const MeshScene::Node& node : std::span(scene_.nodes).subspan(1))
      shifts.push_back(norm(node.world.shift - scene_.nodes[max(node.object.parent, 0)].world.shift));
    std::erase_if(shifts, [](double shift) { return std::isnan(shift); });
    std::ranges::nth_element(shifts, shifts.begin() + 1, std::greater());
    warn_of_coarse_floats(model_, max(furthest_vertex_, shifts[1]));
  }

  const TreeSource& source_;
  MeshScene scene_;
  MeshModel model_;
  double furthest_vertex_ = 0;  // from its object's origin
  std::vector<int> bone_of_node_;
  std::vector<std::size_t> uses_left_;  // of each primitive
  std::set<std::string> bare_names_;    // of the objects that lack a material
  std::map<std::pair<std::string, int>, int> bare_materials_;
};

}  // namespace

MeshModel flattened(const TreeSource& source, MeshScene scene) {
  return Flattener(source, std::move(scene)).flatten();
}

std::string TextureMapping::in_gltf() const {
  constexpr int clamp_to_edge = 33071;
  nlohmann::json json;
  if (is_clamped) json["sampler"] = {{"wrapS", clamp_to_edge}, {"wrapT", clamp_to_edge}};
  if (std::isfinite(shift[0] + shift[1] + scale[0] + scale[1]) && (shift != Uv{0, 0} || scale != Uv{1, 1}))
    json["info"]["extensions"]["KHR_texture_transform"] = {{"offset", {shift[0], 1 - scale[1] - shift[1]}},
                                                           {"scale", {scale[0], scale[1]}}};
  if (strength != 1) json["info"]["scale"] = strength;
  return json.is_null() ? "" : json.dump();
}

void note_count(std::vector<std::string>& list, std::size_t count, std::string_view one,
                std::string_view many) {
  if (count > 0) list.push_back(count == 1 ? std::string(one) : fmt::format("{} {}", count, many));
}

void note_names(std::vector<std::string>& list, std::vector<std::string> names, std::string_view one,
                std::string_view many) {
  constexpr std::size_t most = 4;
  note_count(list, names.size(), one, many);
  std::erase(names, "");
  if (names.empty()) return;
  const bool has_more = names.size() > most;
  names.resize(min(names.size(), most));
  for (std::string& name : names) name = in_quotes(printable(name));
  list.back() += fmt::format(" ({}{})", fmt::join(names, ", "), has_more ? ", ..." : "");
}

}  // namespace bough
