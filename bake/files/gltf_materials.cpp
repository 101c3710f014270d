#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "bake/files/glb.h"
#include "bake/files/texture_file.h"
#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

const Texture* find_role(const Material& material, std::string_view role) {
  const auto found = std::ranges::find(material.textures, role, &Texture::role);
  return found == material.textures.end() ? nullptr : &*found;
}

std::string file_name(const Texture& texture) {
  return std::filesystem::path(texture.path).filename().string();
}

bool has_holes(const Image& image) {
  return std::ranges::any_of(image.pixels, [](const Pixel& pixel) { return pixel[3] < 128; });
}

// From the nearest pixel, where the sizes differ.
void copy_channel(const Image& from, int channel, Image& to, int into) {
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; ++x)
      to.at(x, y)[into] = from.at(x * from.width / to.width, y * from.height / to.height)[channel];
  }
}

Image white_like(const Image& image) {
  return {image.width, image.height, std::vector(image.pixels.size(), Pixel{255, 255, 255, 255})};
}

std::string gltf_image(const Texture& texture) {
  std::string bytes = bytes_of(texture);
  if (!gltf_media_type(bytes).empty()) return bytes;
  try {
    return as_png(image_of(texture), Alpha::kept);
  } catch (const InputError&) {
    // A glTF has an extension for it, such as AVIF's.
    if (texture.slot.empty()) throw;
    return bytes;
  }
}

bool is_missing(const Texture& texture) {
  std::error_code ignored;
  return !texture.embedded && !std::filesystem::is_regular_file(texture.path, ignored);
}

std::string with_opacity(const Texture* colours, const Texture& opacity) {
  const Image mask = image_of(opacity);
  Image image = colours != nullptr ? image_of(*colours) : white_like(mask);
  copy_channel(mask, has_holes(mask) ? 3 : 0, image, 3);
  return as_png(image, Alpha::kept);
}

std::string packed(const Texture* roughness, const Texture* metallic) {
  const Image first = image_of(roughness != nullptr ? *roughness : *metallic);
  Image image = white_like(first);
  copy_channel(first, 0, image, roughness != nullptr ? 1 : 2);
  if (roughness != nullptr && metallic != nullptr) copy_channel(image_of(*metallic), 0, image, 2);
  return as_png(image);
}

class Converter {
 public:
  void add(const Material& given) {
    Material& material = result_.materials.emplace_back(given);
    material.textures.clear();
    placed_.clear();
    if (given.is_from_gltf) {
      for (const Texture& texture : given.textures) add_plain(&texture, texture.role.c_str());
    } else {
      add_colours(given, material);
      add_roughness(given);
      for (const char* role : {"normal", "occlusion", "emissive"}) add_plain(find_role(given, role), role);
    }
    for (const Texture& texture : given.textures) {
      if (std::ranges::count(placed_, texture.path) == 0) set_aside(texture, given.name);
    }
  }

  GltfMaterials finish() && { return std::move(result_); }

 private:
  void add_as(const char* role, Texture texture, std::shared_ptr<const std::vector<std::uint8_t>> bytes) {
    texture.role = role;
    texture.path = file_name(texture);
    texture.embedded = std::move(bytes);
    result_.materials.back().textures.push_back(std::move(texture));
  }

  // One image that is made from one or two, or with no `other` is one as it is. False if they cannot be read.
  bool add_made(const char* role, const Texture& named, const Texture* other,
                const std::function<std::string()>& make) {
    const std::string key = fmt::format("{} {} {}", fmt::ptr(named.embedded.get()), named.path,
                                        other != nullptr ? role + other->role + other->path : "");
    auto& bytes = made_[key];
    try {
      if (!bytes) {
        const std::string image = make();
        bytes = std::make_shared<const std::vector<std::uint8_t>>(image.begin(), image.end());
      }
    } catch (const InputError&) {
      return false;
    }
    add_as(role, named, bytes);
    placed_.insert(placed_.end(), {named.path, other != nullptr ? other->path : ""});
    return true;
  }

  void add_plain(const Texture* texture, const char* role) {
    if (texture == nullptr || add_made(role, *texture, nullptr, [&] { return gltf_image(*texture); })) return;
    if (is_missing(*texture)) add_as(role, *texture, nullptr);
  }

  void add_colours(const Material& given, Material& material) {
    const Texture* colours = find_role(given, "base_colour");
    const Texture* opacity = find_role(given, "opacity");
    const bool is_apart = opacity != nullptr && (colours == nullptr || colours->path != opacity->path);
    if (!is_apart || !add_made("base_colour", colours != nullptr ? *colours : *opacity, opacity,
                               [&] { return with_opacity(colours, *opacity); }))
      add_plain(colours, "base_colour");
    if (opacity == nullptr || material.is_blended || material.alpha_cutoff > 0) return;
    material.alpha_cutoff = 0.5F;
    material.colour[3] = 1;
  }

  void add_roughness(const Material& given) {
    const Texture* roughness = find_role(given, "roughness");
    const Texture* metallic = find_role(given, "metallic");
    if (roughness != nullptr && metallic != nullptr && roughness->path == metallic->path)
      return add_plain(roughness, "roughness");
    if (roughness != nullptr || metallic != nullptr)
      add_made("roughness", roughness != nullptr ? *roughness : *metallic,
               metallic != nullptr ? metallic : roughness, [&] { return packed(roughness, metallic); });
  }

  void set_aside(const Texture& texture, const std::string& material) {
    if (!told_.insert(texture.path).second) return;
    const std::string subject =
        fmt::format("the {} texture of material {}", texture.role, in_quotes(material));
    try {
      std::string bytes = bytes_of(texture);
      std::string name = "textures/" + file_name(texture);
      if (result_.files.contains(name))
        name = fmt::format("textures/{}_{}", result_.files.size(), file_name(texture));
      result_.warnings.push_back(
          fmt::format("glTF has no place for {}, so it is copied to {}", subject, name));
      result_.files[name] = std::move(bytes);
    } catch (const InputError& error) {
      if (!is_missing(texture))
        throw InputError(fmt::format("{}. It is {}, which the bake must keep", error.what(), subject));
      result_.warnings.push_back(fmt::format("{} is not in the bake. Put it in its place and bake again. {}",
                                             subject, error.what()));
    }
  }

  GltfMaterials result_;
  std::map<std::string, std::shared_ptr<const std::vector<std::uint8_t>>> made_;
  std::set<std::string> told_;
  std::vector<std::string> placed_;  // the paths of the present material's images that it has kept
};

}  // namespace

GltfMaterials for_gltf(std::span<const Material> materials) {
  Converter converter;
  for (const Material& material : materials) converter.add(material);
  return std::move(converter).finish();
}

}  // namespace bough
