#include "bake/files/glb.h"

#include <fmt/core.h>

#include <algorithm>

#include "bake/files/glb_document.h"
#include "bake/float_texture.h"
#include "sim/version.h"

namespace bough {
namespace {

class GlbWriter {
 public:
  GlbWriter(const std::string& name, const Surface& surface, std::span<const Material> materials,
            const std::optional<Armature>& armature)
      : name_(name),
        objects_(surface.outline.objects),
        rig_(surface.outline.rig),
        materials_(materials, document_) {
    for (const Material& material : surface.materials) numbers_in_gltf_.push_back(material.number_in_gltf);
    Json& json = document_.json = object_in(surface.outline.gltf);
    json["asset"].update({{"version", "2.0"}, {"generator", fmt::format("Bough {}", version())}});
    json["scene"] = 0;
    // The last stands for triangles that came from no file.
    objects_.push_back({.is_empty = false});
    primitives_.resize(objects_.size());
    const std::vector<int> bones = armature ? add_skin(*armature, name, document_) : std::vector<int>();
    add_primitives(surface, armature ? &armature->bindings : nullptr);
    if (surface.still) add_primitives(*surface.still, nullptr);
    std::vector<int> roots = add_objects();
    roots.insert(roots.end(), bones.begin(), bones.end());
    json["scenes"][0]["nodes"] = roots;
  }

  std::string finish() && { return std::move(document_).bytes(); }

 private:
  using Json = nlohmann::json;
  using Target = GlbDocument::Target;

  template <class T>
  int add_attribute(const std::vector<T>& values, std::size_t width) {
    return document_.add_accessor(values, width, Target::vertices);
  }

  int add_positions(std::span<const Vec3> points) {
    std::vector<Vec3f> positions(points.size());
    Bounds bounds;
    for (std::size_t n = 0; n < points.size(); ++n) {
      positions[n] = to_y_up(points[n]).as<float>();
      bounds.include(positions[n].as<double>());
    }
    const int accessor = add_attribute(positions, 3);
    document_.json["accessors"].back().update(
        {{"min", gltf_vector(bounds.low)}, {"max", gltf_vector(bounds.high)}});
    return accessor;
  }

  void add_places(const Surface& surface, Json& attributes) {
    std::vector<Vec3f> normals(surface.positions.size());
    for (int n = 0; n < surface.vertices(); ++n) {
      const Vec3 normal = normalized(to_y_up(surface.normals[n].as<double>()));
      normals[n] = norm(normal) > 0.5 ? normal.as<float>() : Vec3f{0, 1, 0};
    }
    attributes["POSITION"] = add_positions(surface.positions);
    attributes["NORMAL"] = add_attribute(normals, 3);

    const auto is_given = [](const Rgba& tangent) { return norm(rgb_of(tangent)) > 0.5; };
    if (std::ranges::none_of(surface.tangents, is_given)) return;
    std::vector<Rgba> tangents(normals.size());
    for (int n = 0; n < surface.vertices(); ++n) {
      const Rgba& own = surface.tangents[n];
      tangents[n] = texel_of(is_given(own) ? to_y_up(rgb_of(own)).as<float>() : perpendicular(normals[n]),
                             own[3] < 0 ? -1 : 1);
    }
    attributes["TANGENT"] = add_attribute(tangents, 4);
  }

  void add_sets(const Surface& surface, Json& attributes) {
    for (std::size_t n = 0; n < surface.uv_sets.size(); ++n)
      attributes[fmt::format("TEXCOORD_{}", n)] = add_attribute(surface.uv_sets[n], 2);
    for (std::size_t n = 0; n < surface.colour_sets.size(); ++n)
      attributes[fmt::format("COLOR_{}", n)] = add_attribute(surface.colour_sets[n], 4);
    for (const auto& [name, width, values] : surface.attributes) {
      std::vector<float> numbers;
      for (const Rgba& value : values) numbers.insert(numbers.end(), value.begin(), value.begin() + width);
      attributes[name] = add_attribute(numbers, width);
    }
  }

  void add_weights(const std::vector<Binding>& bindings, Json& attributes) {
    std::vector<std::array<std::uint16_t, Binding::most>> joints(bindings.size());
    std::vector<Rgba> weights(bindings.size());
    for (std::size_t n = 0; n < bindings.size(); ++n) {
      std::ranges::copy(bindings[n].carriers, joints[n].begin());
      weights[n] = bindings[n].weights;
    }
    attributes["JOINTS_0"] =
        document_.add_accessor(joints, 4, Target::vertices, GlbDocument::Component::short_index);
    attributes["WEIGHTS_0"] = add_attribute(weights, 4);
  }

  // Each has vertices of its own, since importers copy all that a primitive can reach.
  void add_primitives(const Surface& whole, const std::vector<Binding>* bindings) {
    const int last = static_cast<int>(objects_.size()) - 1;
    std::map<std::pair<int, int>, std::vector<int>> groups;
    for (int n = 0; n < std::ssize(whole.triangles); ++n)
      groups[{whole.object_of(n) < 0 ? last : min(whole.object_of(n), last), whole.material_of_triangle[n]}]
          .push_back(n);
    std::vector<int> kept;
    for (const auto& [owners, triangles] : groups) {
      const Surface surface = whole.with_triangles(triangles, kept);
      Json primitive{{"mode", 4},
                     {"material", materials_.add(owners.second)},
                     {"indices", document_.add_accessor(surface.triangles, 1, Target::indices,
                                                        GlbDocument::Component::index)}};
      const Json::json_pointer extras(fmt::format("/primitives/{}", numbers_in_gltf_[owners.second]));
      primitive.update(object_in(objects_[owners.first].gltf).value(extras, Json::object()));
      add_places(surface, primitive["attributes"]);
      add_sets(surface, primitive["attributes"]);
      if (bindings != nullptr) add_weights(gathered(*bindings, kept), primitive["attributes"]);
      primitives_[owners.first].push_back(std::move(primitive));
    }
  }

  static Vec3 scale_of(const MeshObject& object) {
    const auto& [x, y, z] = object.axes;
    return {std::copysign(norm(x), dot(x, cross(y, z))), norm(y), norm(z)};
  }

  // In glTF's axes. Nothing if its frame is flat.
  static std::optional<Quaternion> turn_of(const MeshObject& object) {
    const auto& [x, y, z] = object.axes;
    const Vec3 scale = scale_of(object);
    if (!std::isnormal(scale.x * scale.y * scale.z)) return std::nullopt;
    return Quaternion::of(transpose(Mat3{to_y_up(x) / scale.x, to_y_up(y) / scale.y, to_y_up(z) / scale.z}));
  }

  static void place(const MeshObject& object, Json& node) {
    node["translation"] = gltf_vector(to_y_up(object.origin));
    const std::optional<Quaternion> turn = turn_of(object);
    if (!turn) return;
    node["rotation"] = {turn->v.x, turn->v.y, turn->v.z, turn->w};
    node["scale"] = gltf_vector(scale_of(object));
  }

  // So that a script, or Bough itself, need not guess from names.
  static void mark(const MeshObject& object, Json& node) {
    Json& extras = node["extras"];
    if (!extras.is_object() && !extras.is_null()) extras = {{"value", extras}};
    extras["bough"]["purpose"] = purpose_names[static_cast<std::size_t>(object.purpose)];
    if (object.level) extras["bough"]["level"] = *object.level;
  }

  // A camera or a light. One on an object whose transform was applied goes on a child that still has that.
  void add_devices(const MeshObject& object, const Json& facts, bool is_placed, Json& node) {
    Json own = Json::object();
    if (facts.contains("camera")) own["camera"] = document_.add("cameras", facts["camera"]);
    if (facts.contains("light")) {
      Json& lights = document_.json["extensions"]["KHR_lights_punctual"]["lights"];
      own["extensions"]["KHR_lights_punctual"]["light"] = lights.size();
      lights.push_back(facts["light"]);
    }
    if (own.empty()) return;
    if (is_placed) return node.update(own, true);
    if (std::isfinite(norm(object.origin))) place(object, own);
    node["children"].push_back(document_.add("nodes", std::move(own)));
  }

  Json node_for(std::size_t index, bool has_children) {
    const MeshObject& object = objects_[index];
    const Json facts = object_in(object.gltf);
    Json node = facts.value("node", Json::object());
    if (!object.name.empty()) node["name"] = object.name;
    if (object.purpose != Purpose::plant) mark(object, node);
    const bool is_placed =
        primitives_[index].empty() && object.loose.empty() && !has_children && !is_on_a_bone(object);
    add_devices(object, facts, is_placed, node);
    add_loose_parts(object, !primitives_[index].empty(), node);
    if (primitives_[index].empty()) {
      if (is_placed && std::isfinite(norm(object.origin))) place(object, node);
      return node;
    }
    if (object.name.empty() && object.parent < 0) node["name"] = name_;
    if (primitives_[index].front()["attributes"].contains("JOINTS_0")) node["skin"] = 0;
    Json mesh = facts.value("mesh", Json::object());
    if (!mesh.contains("name")) mesh["name"] = node.value("name", name_);
    mesh["primitives"] = std::move(primitives_[index]);
    node["mesh"] = document_.add("meshes", std::move(mesh));
    return node;
  }

  // Returns the nodes that have no parent. An object whose triangles are all another plant's is left out.
  std::vector<int> add_objects() {
    std::vector<bool> has_children(objects_.size());
    const auto is_needed = [&](std::size_t n) {
      return objects_[n].is_empty || has_children[n] || !primitives_[n].empty();
    };
    for (const auto& [bone, holder] : rig_) {
      if (bone.parent < 0 && holder >= 0) has_children[holder] = true;
    }
    for (std::size_t n = objects_.size(); n-- > 0;) {
      if (is_needed(n) && objects_[n].parent >= 0) has_children[objects_[n].parent] = true;
    }
    std::vector<int> nodes(objects_.size(), -1);
    std::vector<int> roots;
    for (std::size_t n = 0; n < objects_.size(); ++n) {
      if (!is_needed(n)) continue;
      nodes[n] = document_.add("nodes", node_for(n, has_children[n]));
      const MeshObject& object = objects_[n];
      Json& all = document_.json["nodes"];
      if (object.finest >= 0 && nodes[object.finest] >= 0) {
        all[nodes[object.finest]]["extensions"]["MSFT_lod"]["ids"].push_back(nodes[n]);
      } else if (!is_on_a_bone(object)) {
        add_child(object.parent < 0 ? -1 : nodes[object.parent], nodes[n], roots);
      }
    }
    hang_from_bones(nodes, add_rig(nodes, roots));
    return roots;
  }

  void hang_from_bones(std::span<const int> nodes, std::span<const int> bones) {
    Json& all = document_.json["nodes"];
    for (std::size_t n = 0; n < objects_.size(); ++n) {
      const MeshObject& object = objects_[n];
      if (nodes[n] < 0 || !is_on_a_bone(object)) continue;
      undo(rig_[object.bone].object, all[nodes[n]]);
      if (object.finest < 0 || nodes[object.finest] < 0)
        all[bones[object.bone]]["children"].push_back(nodes[n]);
    }
  }

  void add_child(int parent, int node, std::vector<int>& roots) {
    if (parent < 0) return roots.push_back(node);
    document_.json["nodes"][parent]["children"].push_back(node);
  }

  bool is_on_a_bone(const MeshObject& object) const {
    return object.bone >= 0 && object.bone < std::ssize(rig_);
  }

  // Vertices are in the plant's frame, so a node under a bone takes that bone's transform away.
  static void undo(const MeshObject& bone, Json& node) {
    const auto back = turn_of(bone).value_or(Quaternion()).inverse().unit();
    if (std::isfinite(norm(bone.origin))) node["translation"] = gltf_vector(back(-to_y_up(bone.origin)));
    node["rotation"] = {back.v.x, back.v.y, back.v.z, back.w};
  }

  // The file's own bones, at rest and with no skin, for what a game hangs from them. Returns their nodes.
  std::vector<int> add_rig(std::span<const int> objects, std::vector<int>& roots) {
    std::vector<bool> has_children(rig_.size());
    for (const MeshObject& object : objects_) {
      if (is_on_a_bone(object)) has_children[object.bone] = true;
    }
    for (const auto& [bone, holder] : rig_) {
      if (bone.parent >= 0) has_children[bone.parent] = true;
    }
    std::vector<int> nodes;
    std::vector<Quaternion> turns;
    for (const auto& [bone, holder] : rig_) {
      const Json facts = object_in(bone.gltf);
      Json node = facts.value("node", Json::object());
      if (!bone.name.empty()) node["name"] = bone.name;
      add_devices(bone, facts, true, node);
      turns.push_back(turn_of(bone).value_or(Quaternion()));
      const Quaternion into_parent = bone.parent < 0 ? Quaternion() : turns[bone.parent].inverse();
      const Vec3 offset = bone.origin - (bone.parent < 0 ? Vec3{} : rig_[bone.parent].object.origin);
      if (std::isfinite(norm(offset))) node["translation"] = gltf_vector(into_parent(to_y_up(offset)));
      const auto [v, w] = (into_parent * turns.back()).unit();
      node["rotation"] = {v.x, v.y, v.z, w};
      // One with no children may be a socket.
      if (!has_children[nodes.size()] && turn_of(bone)) node["scale"] = gltf_vector(scale_of(bone));
      nodes.push_back(document_.add("nodes", std::move(node)));
      const int above = holder < 0 ? -1 : objects[holder];
      add_child(bone.parent < 0 ? above : nodes[bone.parent], nodes.back(), roots);
    }
    return nodes;
  }

  // They stay still, so they go on a child of an object that has triangles too.
  void add_loose_parts(const MeshObject& object, bool has_triangles, Json& node) {
    Json primitives;
    for (const auto& [mode, ends] : {std::pair(0, &object.loose.points), std::pair(1, &object.loose.edges)}) {
      if (!ends->empty() && std::isfinite(norm(bounds_of(*ends).size())))
        primitives.push_back({{"mode", mode}, {"attributes", {{"POSITION", add_positions(*ends)}}}});
    }
    if (primitives.empty()) return;
    const std::string name = has_triangles ? object.name + "_Loose" : object.name;
    const Json own{{"name", name},
                   {"mesh", document_.add("meshes", {{"name", name}, {"primitives", primitives}})}};
    if (has_triangles) return node["children"].push_back(document_.add("nodes", own));
    node.update(own);
  }

  const std::string& name_;
  std::vector<MeshObject> objects_;
  std::span<const MeshOutline::Bone> rig_;
  std::vector<Json> primitives_;      // of each object
  std::vector<int> numbers_in_gltf_;  // of each material
  GlbDocument document_;
  GlbMaterials materials_;
};

}  // namespace

std::string as_glb(const std::string& name, const Surface& surface, std::span<const Material> materials,
                   const std::optional<Armature>& armature) {
  return GlbWriter(name, surface, materials, armature).finish();
}

}  // namespace bough
