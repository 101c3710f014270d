// glTF 2, as JSON or in its binary container. It is always in metres with y up.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "sim/import/trees/gltf_file.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

using Json = nlohmann::json;

double resemblance(TreeSource& source) {
  if (source.bytes().starts_with("glTF")) return 1;
  std::string_view text = source.bytes();
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  if (!trimmed(text.substr(0, 256)).starts_with('{')) return 0;
  // Some writers sort their keys, and a file that is cut short may not reach "asset".
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  return has("\"asset\"") || has("\"accessors\"") || has("\"bufferViews\"") ? 1 : 0;
}

Vec3 vector_in(const std::array<double, 3>& parts) { return {parts[0], parts[1], parts[2]}; }

// By columns, as glTF lists a matrix.
template <class T>
Affine from_columns(const std::array<T, 16>& m) {
  return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[12], m[13], m[14]}};
}

Affine from_parts(const Vec3& translation, const std::array<double, 4>& rotation, const Vec3& scale) {
  const Vec3 axis{rotation[0], rotation[1], rotation[2]};
  const Mat3 swing = skew(axis);
  const double size = max(dot(axis, axis) + square(rotation[3]), 1e-300);
  const Mat3 turn = Mat3::diagonal(1) + 2 / size * (rotation[3] * swing + swing * swing);
  return {turn * Mat3{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}, translation};
}

Affine transform_of(const Json& node) {
  if (node.contains("matrix")) return from_columns(node["matrix"].get<std::array<double, 16>>());
  return from_parts(vector_in(node.value("translation", std::array{0.0, 0.0, 0.0})),
                    node.value("rotation", std::array{0.0, 0.0, 0.0, 1.0}),
                    vector_in(node.value("scale", std::array{1.0, 1.0, 1.0})));
}

// Extensions that are undone in reading, or written anew, or that tell only of animation.
constexpr std::string_view spent_extensions =
    "KHR_draco_mesh_compression EXT_meshopt_compression KHR_meshopt_compression KHR_mesh_quantization "
    "EXT_mesh_gpu_instancing MSFT_lod KHR_lights_punctual KHR_animation_pointer FB_ngon_encoding";
// Those of nodes, meshes and files that name nothing else by its number, and so can be copied.
constexpr std::string_view copied_extensions =
    "KHR_xmp_json_ld KHR_node_visibility KHR_node_selectability KHR_node_hoverability";

constexpr const char* lights_extension = "KHR_lights_punctual";

class SceneReader {
 public:
  explicit SceneReader(GltfFile& file) : file_(file), json_(file.json()) {}

  MeshModel read() && {
    check_required_extensions();
    scene_.materials = read_materials(file_);
    list_nodes();
    add_skins();
    for (std::size_t material = 0; material < scene_.materials.size(); ++material)
      dequantise(static_cast<int>(material));
    describe_file();
    MeshModel model = flattened(file_.source(), std::move(scene_));
    model.states_purposes = is_a_bake_;
    // A bake's own bones and loop are made anew.
    if (is_a_bake_) model.surface.outline.rig.clear();
    return model;
  }

 private:
  struct Visit {
    Json index;
    int parent = 0, depth = 0;
    int finest = -1, level = 0;
  };

  struct Mesh {
    std::vector<int> primitives;
    std::shared_ptr<LooseParts> loose = std::make_shared<LooseParts>();
  };

  // What a material needs is copied with it, known or not.
  void check_required_extensions() const {
    const std::string looks = member(json_, "materials").dump() + member(json_, "textures").dump();
    for (const Json& name : member(json_, "extensionsRequired")) {
      const auto own = name.get<std::string>();
      if (is_among(own, spent_extensions) || is_among(own, copied_extensions) ||
          holds(words_of(own), "texture materials") || looks.find(name.dump()) != std::string::npos)
        continue;
      file_.source().refuse(fmt::format(
          "it needs the extension {}, which Bough cannot read; export it without that", in_quotes(own)));
    }
  }

  // Its extras, and the extensions that can be copied.
  Json extras_of(const Json& given) {
    Json kept = Json::object();
    if (given.contains("extras")) kept["extras"] = given["extras"];
    for (const auto& [name, extension] : member(given, "extensions").items()) {
      if (is_among(name, copied_extensions)) {
        kept["extensions"][name] = extension;
      } else if (!is_among(name, spent_extensions)) {
        unknown_extensions_.insert(name);
      }
    }
    return kept;
  }

  // A bake has one primitive for each of an object's materials.
  Json extras_by_material(const Json& primitives) {
    Json all = Json::object();
    for (const Json& primitive : primitives) {
      const Json own = extras_of(primitive);
      if (own.empty()) continue;
      Json& kept =
          all[primitive.contains("material") ? std::to_string(file_.whole(primitive["material"])) : "-1"];
      if (kept.is_null()) kept = own;
      if (kept != own) unkept_.insert("the unlike extras of primitives that share an object and a material");
    }
    return all;
  }

  const Json& shown_scene() {
    static const Json nothing;
    return member(json_, "scenes").empty() ? nothing : file_.item("scenes", json_.value("scene", Json(0)));
  }

  // A file with no scene is a library, of which all is taken.
  Json roots() {
    if (const Json& scene = shown_scene(); !scene.is_null()) return scene.value("nodes", Json::array());
    std::set<std::size_t> tops;
    for (std::size_t n = 0; n < node_at_.size(); ++n) tops.insert(n);
    for (const Json& node : member(json_, "nodes")) {
      for (const Json* list : {&member(node, "children"), &lower_levels_of(node)}) {
        for (const Json& child : *list) tops.erase(file_.whole(child));
      }
    }
    return tops;
  }

  static const Json& lower_levels_of(const Json& node) {
    return member(member(member(node, "extensions"), "MSFT_lod"), "ids");
  }

  void list_nodes() {
    constexpr int deepest = 10'000;
    node_at_.assign(member(json_, "nodes").size(), -1);
    scene_.nodes.emplace_back();
    std::vector<Visit> pending;
    const auto add_children = [&](const Json& children, int parent, int depth) {
      for (std::size_t n = children.size(); n-- > 0;) pending.push_back({children.at(n), parent, depth});
    };
    add_children(roots(), 0, 0);
    while (!pending.empty()) {
      const Visit visit = std::move(pending.back());
      pending.pop_back();
      if (visit.depth > deepest)
        file_.source().refuse("it has objects nested thousands deep; export it again");
      const Json& given = file_.item("nodes", visit.index);
      int& node = node_at_[file_.whole(visit.index)];
      // Some writers list a lower level in the scene too.
      if (node >= 0 && (visit.finest >= 0 || scene_.nodes[node].object.finest >= 0)) {
        if (visit.finest >= 0) scene_.nodes[node].object.level = visit.level;
        continue;
      }
      if (node >= 0) file_.refuse("it has two parents, or is its own ancestor");
      node = static_cast<int>(scene_.nodes.size());
      add_node(given, visit);
      const Json& levels = lower_levels_of(given);
      for (auto n = static_cast<int>(levels.size()); n-- > 0;)
        pending.push_back({levels.at(n), visit.parent, visit.depth, node, n + 1});
      add_children(member(given, "children"), node, visit.depth + 1);
    }
  }

  // As a bake marks its objects.
  static void take_purpose(Json& parts, MeshObject& object) {
    const Json mark = member(member(parts, "extras"), "bough");
    if (!mark.is_object()) return;
    const auto* const purpose = std::ranges::find(purpose_names, mark.value("purpose", ""));
    if (purpose == purpose_names.end()) return;
    object.purpose = static_cast<Purpose>(purpose - purpose_names.begin());
    if (mark.contains("level"))
      object.level = static_cast<int>(clamp(mark["level"].get<double>(), 0.0, 999.0));
    parts["extras"].erase("bough");
    if (parts["extras"].empty()) parts.erase("extras");
  }

  void add_node(const Json& given, const Visit& visit) {
    MeshScene::Node node{{printable(given.value("name", "")), visit.parent},
                         scene_.nodes[visit.parent].world * transform_of(given)};
    MeshObject& object = node.object;
    object.finest = visit.finest;
    if (visit.finest >= 0 || !lower_levels_of(given).empty()) object.level = visit.level;
    Json facts{{"node", extras_of(given)}};
    take_purpose(facts["node"], object);
    if (given.contains("camera")) facts["camera"] = file_.item("cameras", given["camera"]);
    if (const Json& light = member(member(given, "extensions"), lights_extension); !light.is_null())
      facts["light"] =
          json_.at("extensions").at(lights_extension).at("lights").at(file_.whole(light.at("light")));
    if (given.contains("mesh")) {
      const Json& mesh = file_.item("meshes", given["mesh"]);
      facts["mesh"] = extras_of(mesh);
      facts["primitives"] = extras_by_material(mesh.at("primitives"));
      if (mesh.contains("name")) facts["mesh"]["name"] = mesh["name"].get<std::string>();
      if (object.name.empty() && scene_.nodes[visit.parent].object.name.empty())
        object.name = printable(mesh.value("name", ""));
      const int skin = given.contains("skin") ? skin_at(given["skin"]) : -1;
      const Mesh& parts = mesh_at(given["mesh"]);
      for (const int primitive : parts.primitives) node.uses.push_back({primitive, skin});
      node.loose = parts.loose;
      const Json& instancing = member(member(given, "extensions"), "EXT_mesh_gpu_instancing");
      if (!instancing.is_null()) node.instances = instances_in(instancing.at("attributes"));
    }
    object.gltf = facts.dump();
    file_.spend(static_cast<double>(object.gltf.size() + node.uses.size() * sizeof(MeshScene::Use)));
    scene_.nodes.push_back(std::move(node));
  }

  std::vector<Affine> instances_in(const Json& attributes) {
    std::map<std::string, GltfValues> columns;
    for (const auto& [name, accessor] : attributes.items()) {
      if (!is_among(name, "TRANSLATION ROTATION SCALE"))
        unkept_.insert(fmt::format("the instances' attribute {}", in_quotes(name)));
      columns[name] = file_.accessor(accessor);
      if (columns[name].count() != columns.begin()->second.count() ||
          columns[name].count() != columns.rbegin()->second.count())
        file_.refuse("the attributes of its instances differ in their counts");
    }
    if (columns.empty()) return {Affine{}};
    const std::size_t count = columns.begin()->second.count();
    require_mesh_within_limits(file_.source(), static_cast<double>(count), 0);
    file_.spend(static_cast<double>(count * sizeof(Affine)));
    std::vector<Affine> instances(count);
    for (std::size_t n = 0; n < count; ++n) {
      const auto row = [&](const std::string& name, const Rgba& otherwise) {
        const auto found = columns.find(name);
        const auto [x, y, z, w] = found == columns.end() ? otherwise : found->second.row(n, otherwise);
        return std::array<double, 4>{x, y, z, w};
      };
      const auto place = row("TRANSLATION", {});
      const auto scale = row("SCALE", {1, 1, 1});
      instances[n] = from_parts({place[0], place[1], place[2]}, row("ROTATION", {0, 0, 0, 1}),
                                {scale[0], scale[1], scale[2]});
    }
    return instances;
  }

  const Mesh& mesh_at(const Json& mesh) {
    const auto [known, is_new] = meshes_.try_emplace(file_.whole(mesh));
    if (!is_new) return known->second;
    for (const Json& given : file_.item("meshes", mesh).at("primitives")) {
      file_.item("meshes", mesh);
      auto [primitive, are_uvs_quantised, loose] = read_primitive(file_, given);
      known->second.loose->append(loose, std::identity());
      if (primitive.surface.triangles.empty()) continue;
      require_mesh_within_limits(file_.source(),
                                 triangles_ += static_cast<double>(primitive.surface.triangles.size()),
                                 vertices_ += primitive.surface.vertices());
      check_attribute_names(primitive.surface);
      if (given.contains("material")) {
        const Json& material = file_.item("materials", given["material"]);
        if (!lower_levels_of(material).empty()) unkept_.insert("the lower levels of a material (MSFT_lod)");
        primitive.material = static_cast<int>(file_.whole(given["material"]));
      }
      if (!member(given, "targets").empty()) unkept_.insert("morph targets");
      known->second.primitives.push_back(static_cast<int>(scene_.primitives.size()));
      users_[primitive.material].emplace_back(known->second.primitives.back(), std::move(are_uvs_quantised));
      scene_.primitives.push_back(std::move(primitive));
    }
    return known->second;
  }

  // Every vertex of the file will have room for each.
  void check_attribute_names(const Surface& surface) {
    constexpr std::size_t most_names = 16;
    for (const VertexAttribute& attribute : surface.attributes) attribute_names_.insert(attribute.name);
    if (attribute_names_.size() > most_names)
      file_.refuse(fmt::format("it has more than the limit of {} custom vertex attributes", most_names));
  }

  int skin_at(const Json& index) {
    file_.item("skins", index);
    return skins_.try_emplace(file_.whole(index), skins_.size()).first->second;
  }

  void add_skins() {
    scene_.skins.resize(skins_.size());
    for (const auto& [index, place] : skins_) {
      const Json& given = file_.item("skins", index);
      const GltfValues binds =
          given.contains("inverseBindMatrices") ? file_.accessor(given["inverseBindMatrices"]) : GltfValues();
      std::vector<MeshScene::Joint>& joints = scene_.skins[place];
      for (const Json& joint : given.at("joints")) {
        file_.item("nodes", joint);
        joints.push_back({node_at_[file_.whole(joint)], joints.size() < binds.count()
                                                            ? from_columns(binds.row<16>(joints.size()))
                                                            : Affine{}});
      }
    }
  }

  void dequantise(int material) {
    const std::vector<User>& users = users_[material];
    std::vector<Surface*> surfaces;
    surfaces.reserve(users.size());
    for (const User& user : users) surfaces.push_back(&scene_.primitives[user.first].surface);
    for (int set = 0; !users.empty() && set < std::ssize(users.front().second); ++set) {
      if (std::ranges::all_of(
              users, [&](const User& user) { return set < std::ssize(user.second) && user.second[set]; }))
        dequantise_uvs(scene_.materials[material], set, surfaces);
    }
  }

  // Exporters write takes in which every key is the same.
  bool moves(const Json& animation) {
    return std::ranges::any_of(member(animation, "samplers"), [&](const Json& sampler) {
      const std::vector<float> values = file_.accessor(sampler.at("output")).numbers;
      const std::size_t width =
          values.size() / max<std::size_t>(file_.accessor(sampler.at("input")).count(), 1);
      for (std::size_t n = 0; width > 0 && n < values.size(); ++n) {
        if (!is_same_key(values[n], values[n % width])) return true;
      }
      return false;
    });
  }

  void describe_file() {
    const Json& asset = json_.at("asset");
    is_a_bake_ = asset.value("generator", "").starts_with("Bough ");
    Json facts = extras_of(json_);
    facts["asset"] = extras_of(asset);
    if (asset.contains("copyright")) facts["asset"]["copyright"] = asset["copyright"];
    facts["scenes"] = Json::array({extras_of(shown_scene())});
    MeshOutline& outline = scene_.outline;
    outline.gltf = facts.dump();

    std::size_t animations = 0;
    for (const Json& animation : member(json_, "animations"))
      animations += !is_a_bake_ && moves(animation) ? 1 : 0;
    note_count(outline.cannot_be_kept, animations, "an animation", "animations");
    std::vector<std::string> unseen;
    for (std::size_t n = 0; n < node_at_.size(); ++n) {
      const Json& node = json_["nodes"].at(n);
      if (node_at_[n] < 0 && node.contains("mesh")) unseen.push_back(node.value("name", ""));
    }
    note_names(outline.cannot_be_kept, unseen, "an object outside its main scene",
               "objects outside its main scene");
    std::set<std::size_t> used;
    for (const Json& node : member(json_, "nodes")) {
      if (node.contains("mesh")) used.insert(file_.whole(node["mesh"]));
    }
    std::vector<std::string> unused;
    for (std::size_t n = 0; n < member(json_, "meshes").size(); ++n) {
      if (!used.contains(n)) unused.push_back(json_["meshes"].at(n).value("name", ""));
    }
    note_names(outline.cannot_be_kept, unused, "a mesh that no object uses", "meshes that no object uses");
    for (const std::string& name : unknown_extensions_) unkept_.insert("the extension " + in_quotes(name));
    outline.cannot_be_kept.insert(outline.cannot_be_kept.end(), unkept_.begin(), unkept_.end());
  }

  using User = std::pair<int, std::vector<bool>>;  // a primitive, and which of its UV sets are quantised

  GltfFile& file_;
  const Json& json_;
  MeshScene scene_;
  std::vector<int> node_at_;  // the scene's, for each of the file's
  std::map<std::size_t, Mesh> meshes_;
  std::map<std::size_t, int> skins_;
  std::map<int, std::vector<User>> users_;  // by material
  std::set<std::string> unknown_extensions_, unkept_, attribute_names_;
  double triangles_ = 0, vertices_ = 0;
  bool is_a_bake_ = false;
};

MeshModel read_gltf(TreeSource& source) {
  GltfFile file(source);
  const auto read = [&] {
    try {
      return SceneReader(file).read();
    } catch (const Json::exception& error) {
      file.refuse(error);
    }
  };
  // Draco's decoder trusts some of its counts.
  if (member(file.json(), "meshes").dump().find(draco_extension) != std::string::npos)
    require_survivable(source, read);
  return read();
}

}  // namespace

extern constinit const TreeFormat gltf_format{.name = "glTF",
                                              .hallmark = "a mesh, as .glb or .gltf",
                                              .resemblance = resemblance,
                                              .read_mesh = read_gltf};

}  // namespace bough
