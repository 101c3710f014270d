#include "bake/files/glb_materials.h"

#include <fmt/core.h>

#include "bake/files/texture_file.h"

namespace bough {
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

}  // namespace bough
