#include <fmt/core.h>

#include "core/text.h"
#include "sim/import/trees/gltf_file.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

using Json = nlohmann::json;

constexpr const char* transform_extension = "KHR_texture_transform";

// Any other keeps glTF's name.
constexpr auto roles_of_slots =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"baseColorTexture", "base_colour"},
                                                                  {"diffuseTexture", "base_colour"},
                                                                  {"metallicRoughnessTexture", "roughness"},
                                                                  {"normalTexture", "normal"},
                                                                  {"occlusionTexture", "occlusion"},
                                                                  {"emissiveTexture", "emissive"}});

Json without(Json object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) object.erase(key);
  return object;
}

// Every extension names its textures as the core does, so none needs to be known.
std::vector<Json::json_pointer> texture_slots(const Json& material) {
  std::vector<Json::json_pointer> slots;
  std::vector<Json::json_pointer> pending(1);
  while (!pending.empty()) {
    const Json::json_pointer place = std::move(pending.back());
    pending.pop_back();
    for (const auto& [key, value] : material[place].items()) {
      if (key == "extras" || !value.is_structured()) continue;
      const bool is_slot =
          value.contains("index") && lower_case(place.to_string() + key).find("texture") != std::string::npos;
      (is_slot ? slots : pending).push_back(place / key);
    }
  }
  return slots;
}

class MaterialReader {
 public:
  explicit MaterialReader(GltfFile& file) : file_(file) {}

  Material read(std::size_t index) {
    const Json& given = file_.item("materials", index);
    const Json& metal = member(given, "pbrMetallicRoughness");
    const Json& gloss = member(member(given, "extensions"), "KHR_materials_pbrSpecularGlossiness");
    const auto number = [](const Json& value, float otherwise) {
      return value.is_null() ? otherwise : value.get<float>();
    };
    const std::string mode = given.value("alphaMode", "OPAQUE");
    Material material{.name = printable(given.value("name", "")),
                      .roughness = number(member(metal, "roughnessFactor"), 1),
                      .metallic = number(member(metal, "metallicFactor"), 1),
                      .is_two_sided = given.value("doubleSided", false),
                      .is_blended = mode == "BLEND",
                      .alpha_cutoff = mode == "MASK" ? given.value("alphaCutoff", 0.5F) : 0,
                      .is_from_gltf = true};
    for (const Json* colour : {&member(metal, "baseColorFactor"), &member(gloss, "diffuseFactor")}) {
      if (!colour->is_null()) material.colour = colour->get<Rgba>();
    }
    Json rest = given;
    for (const Json::json_pointer& slot : texture_slots(given)) {
      add_textures(given[slot], slot, material.textures);
      Json& holder = rest[slot.parent_pointer()];
      if (holder.is_object()) holder.erase(slot.back());
    }
    material.gltf = rest.dump();
    return material;
  }

 private:
  Texture image_at(const Json& index, Json& facts) {
    const Json& given = file_.item("images", index);
    Json& image = facts["image"] = Json::object();
    for (const char* key : {"name", "mimeType", "extras"}) {
      if (given.contains(key)) image[key] = given[key];
    }
    const auto [known, is_new] = images_.try_emplace(file_.whole(index));
    if (!is_new) return known->second;
    const std::string uri = given.value("uri", "");
    const std::optional<std::string> data = file_.data_in(uri);
    if (!data && !uri.empty()) return known->second = {.path = file_.file_at(uri).string()};
    const std::string_view bytes = data ? *data : file_.view(member(given, "bufferView"));
    file_.spend(static_cast<double>(bytes.size()));
    const std::string type = given.value("mimeType", uri.substr(0, uri.find(';')));
    const std::string ending =
        type.ends_with("jpeg") ? "jpg" : printable(type.substr(type.rfind('/') + 1, 8));
    return known->second = {
               .path = fmt::format("image{}.{}", known->first, ending),
               .embedded = std::make_shared<const std::vector<std::uint8_t>>(bytes.begin(), bytes.end())};
  }

  void add_textures(const Json& info, const Json::json_pointer& slot, std::vector<Texture>& textures) {
    Json facts{{"info", without(info, {"index", "texCoord"})}};
    std::size_t uv_set = file_.whole(member(info, "texCoord"));
    if (const Json& own = member(member(member(info, "extensions"), transform_extension), "texCoord");
        !own.is_null()) {
      uv_set = file_.whole(own);
      facts["info"]["extensions"][transform_extension].erase("texCoord");
    }
    const Json& given = file_.item("textures", info["index"]);
    facts["texture"] = without(given, {"source", "sampler"});
    if (given.contains("sampler")) facts["sampler"] = file_.item("samplers", given["sampler"]);

    std::vector<std::pair<std::string, Json>> sources;  // an extension or none, and its image
    if (given.contains("source")) sources.emplace_back("", given["source"]);
    for (const auto& [name, extension] : member(given, "extensions").items()) {
      if (extension.contains("source")) sources.emplace_back(name, extension["source"]);
    }
    // Each comes back with its image, if that is to be had.
    for (const auto& [name, image] : sources) {
      if (!name.empty()) facts["texture"]["extensions"].erase(name);
    }
    if (member(facts["texture"], "extensions").empty()) facts["texture"].erase("extensions");
    std::ranges::stable_partition(sources, [](const auto& source) {
      return source.first.empty() || source.first == "EXT_texture_webp";
    });

    const auto* const role =
        std::ranges::find_if(roles_of_slots, [&](const auto& known) { return known.first == slot.back(); });
    for (const auto& [extension, image] : sources) {
      Texture& texture = textures.emplace_back(image_at(image, facts));
      facts["extension"] = extension;
      texture.role = role == roles_of_slots.end() ? printable(slot.back()) : std::string(role->second);
      texture.uv_set = static_cast<int>(min<std::size_t>(uv_set, 255));
      texture.slot = slot.to_string();
      texture.gltf = facts.dump();
      file_.spend(static_cast<double>(texture.gltf.size()));
    }
  }

  GltfFile& file_;
  std::map<std::size_t, Texture> images_;
};

}  // namespace

std::vector<Material> read_materials(GltfFile& file) {
  MaterialReader reader(file);
  std::vector<Material> materials(member(file.json(), "materials").size());
  for (std::size_t n = 0; n < materials.size(); ++n) {
    materials[n] = reader.read(n);
    materials[n].number_in_gltf = static_cast<int>(n);
  }
  return materials;
}

void dequantise_uvs(Material& material, int set, std::span<Surface* const> surfaces) {
  std::vector<std::pair<Texture*, Json>> readers;
  for (Texture& texture : material.textures) {
    if (texture.uv_set == set) readers.emplace_back(&texture, Json::parse(texture.gltf));
  }
  if (readers.empty()) return;
  const auto transform_of = [](const auto& reader) -> const Json& {
    return member(member(member(reader.second, "info"), "extensions"), transform_extension);
  };
  const Json& transform = transform_of(readers.front());
  if (!transform.is_object() || transform.value("rotation", 0.0) != 0 ||
      !std::ranges::all_of(readers, [&](const auto& reader) { return transform_of(reader) == transform; }))
    return;
  const Uv offset = transform.value("offset", Uv{0, 0});
  const Uv scale = transform.value("scale", Uv{1, 1});
  for (Surface* surface : surfaces) {
    for (Uv& uv : surface->uv_sets[set]) uv = {offset[0] + scale[0] * uv[0], offset[1] + scale[1] * uv[1]};
  }
  for (auto& [texture, facts] : readers) {
    Json& info = facts["info"];
    info["extensions"].erase(transform_extension);
    if (info["extensions"].empty()) info.erase("extensions");
    texture->gltf = facts.dump();
  }
}

}  // namespace bough
