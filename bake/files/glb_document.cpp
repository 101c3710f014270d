#include "bake/files/glb_document.h"

#include <fmt/core.h>

#include <array>

#include "bake/files/glb.h"
#include "bake/files/texture_file.h"
#include "bake/float_texture.h"
#include "core/error.h"
#include "sim/import/trees/gltf_file.h"

namespace bough {

namespace {

std::set<std::string> extensions_in(const nlohmann::json& document) {
  std::set<std::string> names;
  std::vector<const nlohmann::json*> pending{&document};
  while (!pending.empty()) {
    const nlohmann::json& holder = *pending.back();
    pending.pop_back();
    for (auto item = holder.begin(); item != holder.end(); ++item) {
      if (!item->is_structured() || (holder.is_object() && item.key() == "extras")) continue;
      pending.push_back(&*item);
      if (!holder.is_object() || item.key() != "extensions") continue;
      for (const auto& extension : item->items()) names.insert(extension.key());
    }
  }
  return names;
}

void append_words(std::string& bytes, std::initializer_list<std::size_t> words) {
  for (const std::size_t word : words) {
    for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
}

}  // namespace

int GlbDocument::add(const char* list, Json item) {
  json[list].push_back(std::move(item));
  return static_cast<int>(json[list].size()) - 1;
}

int GlbDocument::add_view(std::span<const std::byte> bytes, Target target) {
  Json view{{"buffer", 0}, {"byteOffset", buffer_.size()}, {"byteLength", bytes.size()}};
  if (target != Target::none) view["target"] = target;
  buffer_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  buffer_.resize((buffer_.size() + 3) / 4 * 4);
  return add("bufferViews", std::move(view));
}

int GlbDocument::add_accessor(std::span<const std::byte> bytes, std::size_t width, Target target,
                              Component component) {
  constexpr std::array types{"MAT4", "SCALAR", "VEC2", "VEC3", "VEC4"};
  return add("accessors", {{"bufferView", add_view(bytes, target)},
                           {"componentType", component},
                           {"type", types.at(width % 16)},
                           {"count", bytes.size() / width / (component == Component::short_index ? 2 : 4)}});
}

std::string GlbDocument::bytes() && {
  if (const std::set<std::string> used = extensions_in(json); !used.empty()) json["extensionsUsed"] = used;
  if (!required_.empty()) json["extensionsRequired"] = required_;
  add("buffers", {{"byteLength", buffer_.size()}});
  std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const std::size_t length = 28 + text.size() + buffer_.size();
  if (length >> 32U > 0)
    throw InputError(
        fmt::format("the GLB would have {} bytes, and the format holds 4 GB. Bake a coarser plant", length));
  std::string all = "glTF";
  all.reserve(length);
  append_words(all, {2, length, text.size()});
  all.append("JSON").append(text);
  append_words(all, {buffer_.size()});
  all.append("BIN", 4).append(buffer_);
  return all;
}

nlohmann::json object_in(const std::string& text) {
  return text.empty() ? nlohmann::json::object() : nlohmann::json::parse(text);
}

namespace {

std::string as_uri(std::string_view name) {
  std::string uri;
  for (const unsigned char letter : name)
    uri += std::isalnum(letter) != 0 || letter == '.' || letter == '_'
               ? std::string(1, static_cast<char>(letter))
               : fmt::format("%{:02X}", letter);
  return uri;
}

std::string slot_of(const Texture& texture) {
  if (!texture.slot.empty()) return texture.slot;
  if (texture.role == "base_colour") return "/pbrMetallicRoughness/baseColorTexture";
  if (texture.role == "roughness") return "/pbrMetallicRoughness/metallicRoughnessTexture";
  return "/" + texture.role + "Texture";
}

std::string_view media_type_of(const Texture& texture) {
  if (!texture.embedded) return "";
  return gltf_media_type({reinterpret_cast<const char*>(texture.embedded->data()), texture.embedded->size()});
}

void describe_factors(const Material& given, nlohmann::json& material) {
  const auto share = [](float value) { return value > 0 ? min<double>(value, 1) : 0; };
  const auto [red, green, blue, alpha] = given.colour;
  material["pbrMetallicRoughness"] = {
      {"baseColorFactor", {share(red), share(green), share(blue), share(alpha)}},
      {"roughnessFactor", share(given.roughness)},
      {"metallicFactor", share(given.metallic)}};
  material["doubleSided"] = given.is_two_sided;
  if (given.is_blended) material["alphaMode"] = "BLEND";
  if (given.alpha_cutoff > 0) material.update({{"alphaMode", "MASK"}, {"alphaCutoff", given.alpha_cutoff}});
  if (std::ranges::count(given.textures, "emissive", &Texture::role) > 0)
    material["emissiveFactor"] = {1, 1, 1};
}

}  // namespace

int GlbMaterials::add_once(const char* list, const Json& item) {
  const auto [known, is_new] =
      items_.try_emplace(list + item.dump(-1, ' ', false, Json::error_handler_t::replace));
  if (is_new) known->second = document_.add(list, item);
  return known->second;
}

int GlbMaterials::add_image(const Texture& texture, Json image) {
  if (!image.contains("name")) image["name"] = std::filesystem::path(texture.path).stem().string();
  if (texture.embedded) {
    const auto [view, is_new] = views_.try_emplace(texture.embedded.get());
    if (is_new) view->second = document_.add_view(std::as_bytes(std::span(*texture.embedded)));
    image["bufferView"] = view->second;
    if (!media_type_of(texture).empty()) image["mimeType"] = media_type_of(texture);
    if (!image.contains("mimeType"))
      image["mimeType"] = "image/" + texture.path.substr(texture.path.rfind('.') + 1);
  } else {
    image["uri"] = as_uri(texture.path);
  }
  return add_once("images", image);
}

GlbMaterials::Json GlbMaterials::add_texture(std::span<const Texture> sources) {
  const Json first = object_in(sources.front().gltf);
  Json texture = first.value("texture", Json::object());
  if (first.contains("sampler")) texture["sampler"] = add_once("samplers", first["sampler"]);
  std::vector<std::string> extensions;
  for (const Texture& source : sources) {
    const Json facts = object_in(source.gltf);
    std::string extension = facts.value("extension", "");
    if (media_type_of(source) == "image/webp") extension = "EXT_texture_webp";
    if (media_type_of(source) == "image/ktx2") extension = "KHR_texture_basisu";
    (extension.empty() ? texture : texture["extensions"][extension])["source"] =
        add_image(source, facts.value("image", Json::object()));
    extensions.push_back(extension);
  }
  // There is nothing else to draw.
  if (!texture.contains("source")) document_.require_extension(extensions.front());

  Json info = first.value("info", Json::object());
  info["index"] = add_once("textures", texture);
  if (sources.front().uv_set > 0) info["texCoord"] = sources.front().uv_set;
  return info;
}

int GlbMaterials::add(int material) {
  if (const auto known = written_.find(material); known != written_.end()) return known->second;
  const Material& given = materials_[material];
  Json json = object_in(given.gltf);
  json["name"] = given.name.empty() ? fmt::format("material{}", written_.size()) : given.name;
  if (!given.is_from_gltf) describe_factors(given, json);
  for (auto first = given.textures.begin(); first != given.textures.end();) {
    const std::string slot = slot_of(*first);
    const auto last =
        std::find_if(first, given.textures.end(), [&](const Texture& own) { return slot_of(own) != slot; });
    json[Json::json_pointer(slot)] = add_texture({first, last});
    first = last;
  }
  return written_[material] = document_.add("materials", std::move(json));
}

// Writes an armature into a GLB, and reads its loop back.

namespace {

constexpr Vec3 along_a_bone{1, 0, 0};

// Unreal's Dynamic Wind takes a bone's +X for its branch. Its importer swaps y and z, and so leaves +X alone.
// Each bone has its parent's roll.
std::vector<Quaternion> rest_turns(const Armature& armature) {
  std::vector<Quaternion> turns;
  turns.reserve(armature.joints.size());
  for (const Armature::Joint& joint : armature.joints) {
    const Quaternion above = joint.parent < 0 ? Quaternion() : turns[joint.parent];
    turns.push_back((Quaternion::between(above(along_a_bone), normalized(joint.direction)) * above).unit());
  }
  return turns;
}

Rgba as_key(const Quaternion& turn) {
  return texel_of(to_y_up(turn.v).as<float>(), static_cast<float>(turn.w));
}
Quaternion from_key(const Rgba& key) { return Quaternion{to_z_up(rgb_of(key), UpAxis::y), key[3]}.unit(); }

std::array<float, 16> inverse_bind(const Quaternion& rest, const Vec3& pivot) {
  const Quaternion back{to_y_up(-rest.v), rest.w};
  const auto [a, b, c] = back({1, 0, 0}).as<float>();
  const auto [d, e, f] = back({0, 1, 0}).as<float>();
  const auto [g, h, i] = back({0, 0, 1}).as<float>();
  const auto [x, y, z] = back(to_y_up(-pivot)).as<float>();
  return {a, b, c, 0, d, e, f, 0, g, h, i, 0, x, y, z, 1};
}

// The first frame comes again at the end, where a player loops.
void add_loop(const Armature& armature, std::span<const Quaternion> rest, const std::string& name,
              GlbDocument& document) {
  const std::size_t frames = armature.turns.size();
  std::vector<float> times(frames + 1);
  for (std::size_t n = 0; n <= frames; ++n)
    times[n] = static_cast<float>(static_cast<double>(n) / armature.rate);
  const int input = document.add_accessor(times, 1);
  document.json["accessors"].back().update({{"min", {0}}, {"max", {times.back()}}});

  nlohmann::json animation{{"name", name + "_wind"}};
  std::vector<Rgba> keys(frames + 1);
  for (int joint = 0; joint < std::ssize(armature.joints); ++joint) {
    const int parent = armature.joints[joint].parent;
    const Quaternion into_parent = parent < 0 ? Quaternion() : rest[parent].inverse();
    const Quaternion own_rest = (into_parent * rest[joint]).unit();
    for (std::size_t n = 0; n <= frames; ++n) {
      const std::vector<Quaternion>& turns = armature.turns[n < frames ? n : 0];
      const Quaternion bend = parent < 0 ? turns[joint] : turns[parent].inverse() * turns[joint];
      // The sign is settled on the small turn, so that no key is the negative of its neighbour.
      keys[n] = as_key(own_rest * (rest[joint].inverse() * bend * rest[joint]).unit());
    }
    animation["samplers"].push_back(
        {{"input", input}, {"output", document.add_accessor(keys, 4)}, {"interpolation", "LINEAR"}});
    animation["channels"].push_back(
        {{"sampler", joint}, {"target", {{"node", joint}, {"path", "rotation"}}}});
  }
  document.add("animations", std::move(animation));
}

// Throws std::out_of_range, or what the JSON library does, if it is not there.
void take_loop(GltfFile& file, Armature& armature) {
  const nlohmann::json& animation = file.json().at("animations").at(0);
  std::map<std::string, std::pair<Rgba, nlohmann::json>>
      tracks;  // a bone's rest, and the accessor of its keys
  for (const nlohmann::json& channel : animation.at("channels")) {
    if (channel.at("target").at("path") != "rotation") continue;
    const nlohmann::json& node = file.item("nodes", channel.at("target").at("node"));
    tracks[node.at("name")] = {node.value("rotation", Rgba{0, 0, 0, 1}),
                               animation.at("samplers").at(file.whole(channel.at("sampler"))).at("output")};
  }
  const std::vector<float> times = file.accessor(animation.at("samplers").at(0).at("input")).numbers;
  if (times.size() < 2 || !(times.back() > 0)) throw std::out_of_range("times");
  armature.rate = static_cast<double>(times.size() - 1) / times.back();
  armature.turns.assign(times.size() - 1, {});
  std::vector<Quaternion> rest;
  rest.reserve(armature.joints.size());
  for (auto& [name, parent, pivot, direction] : armature.joints) {
    const auto& [own_rest, accessor] = tracks.at(name);
    const Quaternion above = parent < 0 ? Quaternion() : rest[parent];
    direction = rest.emplace_back(above * from_key(own_rest))(along_a_bone);
    const GltfValues keys = file.accessor(accessor);
    if (keys.width != 4 || keys.count() < times.size()) throw std::out_of_range("keys");
    for (std::size_t n = 0; n < armature.turns.size(); ++n) {
      std::vector<Quaternion>& turns = armature.turns[n];
      const Quaternion bend = above * from_key(keys.row<4>(n)) * rest.back().inverse();
      turns.push_back((parent < 0 ? bend : turns[parent] * bend).unit());
    }
  }
}

}  // namespace

std::vector<int> add_skin(const Armature& armature, const std::string& name, GlbDocument& document) {
  const std::vector<Quaternion> rest = rest_turns(armature);
  nlohmann::json skin{{"name", name + "_skeleton"}};
  std::vector<int> roots;
  std::vector<std::array<float, 16>> inverse_binds;
  inverse_binds.reserve(rest.size());
  for (const auto& [own_name, parent, pivot, direction] : armature.joints) {
    const Quaternion& own = rest[inverse_binds.size()];
    const Quaternion into_parent = parent < 0 ? Quaternion() : rest[parent].inverse();
    const Vec3 offset = parent < 0 ? pivot : pivot - armature.joints[parent].pivot;
    const int node = document.add("nodes", {{"name", own_name},
                                            {"translation", gltf_vector(to_y_up(into_parent(offset)))},
                                            {"rotation", as_key((into_parent * own).unit())}});
    skin["joints"].push_back(node);
    if (parent >= 0) document.json["nodes"][parent]["children"].push_back(node);
    if (parent < 0) roots.push_back(node);
    inverse_binds.push_back(inverse_bind(own, pivot));
  }
  if (roots.size() == 1) skin["skeleton"] = roots.front();
  skin["inverseBindMatrices"] = document.add_accessor(inverse_binds, 16);
  document.add("skins", std::move(skin));
  if (!armature.turns.empty()) add_loop(armature, rest, name, document);
  return roots;
}

void read_loop(const std::filesystem::path& file, Armature& armature) {
  const auto fault = [&] {
    return InputError(file.string() + ": it lacks the animation that was baked into it. Bake it again");
  };
  TreeSource source(file, {});
  GltfFile gltf(source);
  try {
    take_loop(gltf, armature);
  } catch (const std::out_of_range&) {
    throw fault();
  } catch (const nlohmann::json::exception&) {
    throw fault();
  }
}

}  // namespace bough
