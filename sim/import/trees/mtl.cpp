#include "sim/import/trees/mtl.h"

#include <fmt/format.h>
#include <stb_image.h>

#include <algorithm>

#include "core/error.h"
#include "core/table.h"
#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/obj_text.h"

namespace bough {
namespace {

// Each with its keywords, in lower case.
constexpr auto map_roles =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"base_colour", "map_kd"},
                                                                  {"opacity", "map_d"},
                                                                  {"normal", "norm map_kn"},
                                                                  {"height", "bump map_bump"},
                                                                  {"roughness", "map_pr"},
                                                                  {"metallic", "map_pm"},
                                                                  {"specular", "map_ks"},
                                                                  {"gloss", "map_ns"},
                                                                  {"emissive", "map_ke map_emissive"}});

bool is_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::vector<float> take_numbers(std::string_view& line, std::size_t most) {
  std::vector<float> numbers;
  for (std::string_view rest = line; numbers.size() < most; line = rest) {
    const std::optional<double> number = parse_number(take_word(rest));
    if (!number || !(std::abs(*number) < 1e30)) break;
    numbers.push_back(static_cast<float>(*number));
  }
  return numbers;
}

// Leaves the file's name, which may have spaces.
TextureMapping take_options(std::string_view& line) {
  TextureMapping mapping;
  for (std::string_view rest = line;; line = rest) {
    const std::string option = lower_case(take_word(rest));
    if (is_among(option, "-o -s -t -mm")) {
      const std::vector<float> numbers = take_numbers(rest, 3);
      const auto count = min<std::size_t>(numbers.size(), 2);
      if (option == "-o") std::copy_n(numbers.begin(), count, mapping.shift.begin());
      if (option == "-s") std::copy_n(numbers.begin(), count, mapping.scale.begin());
    } else if (option == "-bm") {
      for (const float strength : take_numbers(rest, 1)) mapping.strength = strength;
    } else if (option == "-clamp") {
      mapping.is_clamped = lower_case(take_word(rest)) == "on";
    } else if (is_among(option, "-blendu -blendv -boost -cc -colorspace -imfchan -texres -type")) {
      take_word(rest);
    } else {
      return mapping;
    }
  }
}

// Blender and others give a normal map as a bump map. Heights are grey, whereas normals average (0.5, 0.5, 1)
// over what is not an atlas's background. An image that cannot be decoded goes by its name.
bool holds_normals(const std::filesystem::path& file) {
  constexpr int largest_side = 8192;
  const bool is_named_so = holds(words_of(file.stem().string()), "normal normals normalmap nrm nor norm");
  int width = 0;
  int height = 0;
  int channels = 0;
  if (!is_file(file) || stbi_info(file.c_str(), &width, &height, &channels) == 0 ||
      max(width, height) > largest_side)
    return is_named_so;
  if (channels < 3) return false;
  const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
      stbi_load(file.c_str(), &width, &height, &channels, 3), stbi_image_free);
  if (!bytes) return is_named_so;
  const std::size_t pixels = static_cast<std::size_t>(width) * height;
  Vec3 sum;
  double coloured = 0;
  for (const stbi_uc* pixel = bytes.get(); pixel != bytes.get() + 3 * pixels; pixel += 3) {
    if (const auto [least, most] = std::minmax({pixel[0], pixel[1], pixel[2]}); most - least < 16) continue;
    sum += Vector3<stbi_uc>{pixel[0], pixel[1], pixel[2]}.as<double>();
    ++coloured;
  }
  if (coloured <= 0.02 * static_cast<double>(pixels)) return false;
  const Vec3 mean = sum / (255 * coloured);
  return std::abs(mean.x - 0.5) < 0.15 && std::abs(mean.y - 0.5) < 0.15 && mean.z > 0.7;
}

// Returns whether it set the colour.
bool read_factor(std::string_view keyword, std::string_view rest, Material& material) {
  std::vector<float> numbers = take_numbers(rest, 3);
  if (numbers.empty()) return false;
  for (float& number : numbers) number = clamp(number, 0.0F, 1.0F);
  const float first = numbers.front();
  numbers.resize(3, first);  // one number is a grey
  if (keyword == "kd") std::ranges::copy(numbers, material.colour.begin());
  if (keyword == "d") material.colour[3] = first;
  if (keyword == "tr") material.colour[3] = 1 - first;
  if (keyword == "pr") material.roughness = first;
  if (keyword == "pm") material.metallic = first;
  if (keyword == "ke" && std::ranges::max(numbers) > 0)
    material.gltf = fmt::format(R"({{"emissiveFactor":[{}]}})", fmt::join(numbers, ","));
  return keyword == "kd";
}

}  // namespace

std::filesystem::path MaterialLibrary::beside_obj(std::string name) const {
  std::ranges::replace(name, '\\', '/');
  const std::filesystem::path folder = source_.file().parent_path();
  const std::filesystem::path moved = folder / std::filesystem::path(name).filename();
  return !is_file(folder / name) && is_file(moved) ? moved : folder / name;
}

void MaterialLibrary::read(const std::string& files) {
  std::vector<std::string> names{files};
  if (!is_file(beside_obj(files))) {
    // A name runs on to a word that ends as one, or that makes it a file's.
    names = {""};
    for (std::string_view rest = files; !rest.empty();) {
      names.back().append(take_word(rest));
      if (rest.empty()) break;
      if (lower_case(names.back()).ends_with(".mtl") || is_file(beside_obj(names.back()))) {
        names.emplace_back();
      } else {
        names.back() += ' ';
      }
    }
  }
  // A pair of files is often renamed without the line that links them.
  const std::filesystem::path namesake = std::filesystem::path(source_.file()).replace_extension(".mtl");
  for (const std::string& name : names) {
    if (const std::filesystem::path file = beside_obj(name); is_file(file)) {
      read_file(file);
    } else if (names.size() == 1 && is_file(namesake)) {
      read_file(namesake);
    } else {
      warnings_.push_back(fmt::format(
          "the material file {} is missing, so its colours and textures are lost; put it beside the OBJ",
          in_quotes(name)));
    }
  }
}

void MaterialLibrary::read_file(const std::filesystem::path& file) {
  source_.note_companion(file);
  std::string whole;
  try {
    whole = read_text(file, most_tree_file_bytes);
  } catch (const InputError& error) {
    warnings_.push_back(fmt::format("a material file's colours and textures are lost: {}", error.what()));
  }
  int number = -1;
  for (std::string_view text = whole; !text.empty();) {
    std::string_view rest = take_line(text);
    const std::string keyword = lower_case(take_word(rest));
    if (keyword == "newmtl") number = number_of(printable(rest));
    if (number < 0 || keyword.empty()) continue;
    Entry& entry = entries_[number];
    if (read_factor(keyword, rest, entry.material)) entry.has_colour = true;
    for (const auto& [role, keywords] : map_roles) {
      if (is_among(keyword, keywords)) read_map(role, rest, file.parent_path(), entry.material);
    }
  }
}

void MaterialLibrary::read_map(std::string_view role, std::string_view rest,
                               const std::filesystem::path& folder, Material& material) {
  TextureMapping mapping = take_options(rest);
  if (rest.empty()) return;
  const std::string path = find_image(rest, folder);
  if (role == "height" && std::ranges::count(material.textures, "normal", &Texture::role) == 0) {
    const auto [known, is_new] = holds_normals_.try_emplace(path);
    if (is_new) known->second = holds_normals(path);
    if (known->second) role = "normal";
  }
  if (role != "normal") mapping.strength = 1;
  std::erase_if(material.textures, [&](const Texture& texture) { return texture.role == role; });
  material.textures.push_back({.role = std::string(role), .path = path, .gltf = mapping.in_gltf()});
}

// A path is often one on the artist's own machine.
std::string MaterialLibrary::find_image(std::string_view name, const std::filesystem::path& folder) const {
  std::string stated = texture_path(source_, name);
  if (is_file(stated)) return stated;
  std::string relative = printable(name);
  std::ranges::replace(relative, '\\', '/');
  const std::filesystem::path bare = std::filesystem::path(relative).filename();
  for (const std::filesystem::path& path :
       {folder / relative, source_.file().parent_path() / bare, folder / bare}) {
    if (is_file(path)) return std::filesystem::absolute(path).lexically_normal().string();
  }
  return stated;
}

int MaterialLibrary::number_of(const std::string& name) {
  const auto [found, is_new] = numbers_.try_emplace(name, entries_.size());
  if (is_new) entries_.push_back({Material{name}});
  return found->second;
}

std::vector<Material> MaterialLibrary::materials() const {
  constexpr float plain_grey = 0.6F;
  std::vector<Material> materials;
  materials.reserve(entries_.size());
  for (const auto& [given, has_colour] : entries_) {
    Material& material = materials.emplace_back(given);
    std::ranges::sort(material.textures, {}, [](const Texture& texture) {
      return std::ranges::find(map_roles, texture.role, &decltype(map_roles)::value_type::first);
    });
    // The colour multiplies its map, so with a map it stays white.
    if (!has_colour && std::ranges::count(material.textures, "base_colour", &Texture::role) == 0)
      std::fill_n(material.colour.begin(), 3, plain_grey);
  }
  return materials;
}

}  // namespace bough
