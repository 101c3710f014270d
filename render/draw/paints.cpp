#include "render/draw/paints.h"

#include <fmt/core.h>

#include <algorithm>

#include "bake/files/texture_file.h"
#include "bake/tree_surface.h"
#include "core/error.h"
#include "core/random.h"
#include "core/text.h"

namespace bough::render {
namespace {

// Exporters give a white or a grey to what has no colour of its own.
bool is_grey(const Rgba& colour) {
  const auto [least, most] = std::minmax({colour[0], colour[1], colour[2]});
  return most - least < 0.02F;
}

// Over a square of `cells` a side, which repeats. x and y are from 0 to 1.
double value_noise(int cells, double x, double y) {
  const auto knot = [&](int i, int j) {
    return Random(derived_seed(cells, i % cells + cells * (j % cells))).uniform();
  };
  const auto ease = [](double t) { return t * t * (3 - 2 * t); };
  const auto i = static_cast<int>(x * cells);
  const auto j = static_cast<int>(y * cells);
  const auto row = [&](int own) { return std::lerp(knot(i, own), knot(i + 1, own), ease(x * cells - i)); };
  return std::lerp(row(j), row(j + 1), ease(y * cells - j));
}

}  // namespace

void Paint::give_to(const gl::Program& program) const {
  program.set("base_colour", colour);
  program.set("variety", variety);
  program.set("is_grained", is_grained ? 1 : 0);
  if (!is_textured()) return;
  program.set("colour_texture", *colours);
  program.set("opacity_texture", *opacity);
  program.set("alpha_cutoff", alpha_cutoff);
}

Paints::Paints() : white_(gl::Texture::of(Image{1, 1, {{255, 255, 255, 255}}})) {}

const gl::Texture* Paints::texture(const std::string& owner, const Material& material,
                                   std::string_view role) {
  const auto found = std::ranges::find(material.textures, role, &Texture::role);
  if (found == material.textures.end()) return nullptr;
  const auto [kept, is_new] = textures_.try_emplace((found->embedded ? owner + "/" : "") + found->path);
  std::optional<gl::Texture>& texture = kept->second;
  try {
    if (is_new) texture = gl::Texture::of(image_of(*found));
  } catch (const InputError& error) {
    warnings_.push_back(
        fmt::format("material {} is drawn without a texture. {}", in_quotes(material.name), error.what()));
  }
  return texture ? &*texture : nullptr;
}

std::vector<Paint> Paints::of(const Tree& tree, std::span<const Part> parts) {
  std::vector<Paint> paints;
  for (const Part& part : parts) {
    const Paint own{.colour = part.is_leaf ? leaf_colour(tree.foliage.aspect) : bark_colour,
                    .variety = part.is_leaf ? 0.8 : 0,
                    .is_crown = part.is_crown};
    if (part.material < 0) {
      paints.push_back(own);
      continue;
    }
    const Surface& surface = part.is_still ? tree.mesh->origin.still->surface : tree.mesh->surface;
    paints.push_back(over(own, tree.name, surface.materials[part.material], part.is_leaf));
  }
  return paints;
}

Paint Paints::of(const Asset& asset, const Part& part) {
  return over({part.is_leaf ? leaf_colour(1) : bark_colour, part.is_leaf ? 0.8 : 0}, "baked " + asset.name,
              asset.surface.materials[part.material], part.is_leaf);
}

Paint Paints::over(Paint paint, const std::string& owner, const Material& material, bool is_leaf) {
  paint.is_grained = false;
  const gl::Texture* colours = texture(owner, material, "base_colour");
  const gl::Texture* opacity = texture(owner, material, "opacity");
  if (!is_grey(material.colour)) paint.colour = {material.colour[0], material.colour[1], material.colour[2]};
  if (colours == nullptr && opacity == nullptr) return paint;
  if (colours != nullptr && is_grey(material.colour)) paint.colour = {1, 1, 1};
  paint.variety /= 3;
  paint.colours = colours == nullptr ? &white_ : colours;
  paint.opacity = opacity == nullptr ? &white_ : opacity;
  // Lower than the usual half, or leaves would thin out in the distance as their alpha is averaged.
  const bool has_holes = is_leaf || opacity != nullptr || material.is_blended || material.alpha_cutoff > 0;
  paint.alpha_cutoff = has_holes ? 0.35 : 0;
  return paint;
}

Image grain_image() {
  constexpr int side = 256;
  Image image{side, side};
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const auto octaves = [&](int cells) {
        const auto noise = [&](int times) {
          return value_noise(times * cells, 1.0 * column / side, 1.0 * row / side);
        };
        return static_cast<std::uint8_t>(
            255 * (0.36 * noise(1) + 0.28 * noise(2) + 0.2 * noise(4) + 0.16 * noise(8)));
      };
      image.pixels.push_back({octaves(7), octaves(16), 0, 255});
    }
  }
  return image;
}

}  // namespace bough::render
