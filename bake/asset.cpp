#include "bake/asset.h"

#include <fmt/core.h>
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "sim/import/mesh/mesh_model.h"

namespace bough {

bool Asset::has_fronds() const {
  return std::ranges::any_of(textures,
                             [](const BakedTexture& own) { return own.texture.name == frond_sampler; });
}

void set_baked_uvs(Asset& asset, std::vector<std::vector<Uv>> baked, std::vector<std::string>& warnings) {
  asset.baked_uv_sets.resize(baked.size());
  std::iota(asset.baked_uv_sets.begin(), asset.baked_uv_sets.end(), 1);

  Surface& surface = asset.surface;
  std::vector<std::vector<Uv>> own = std::exchange(surface.uv_sets, std::move(baked));
  if (own.empty()) own.emplace_back(surface.positions.size());
  const int shift = static_cast<int>(asset.baked_uv_sets.size());
  surface.uv_sets.insert(surface.uv_sets.begin(), std::move(own.front()));
  for (int set = 1; set < std::ssize(own); ++set) {
    surface.uv_sets.push_back(std::move(own[set]));
    warnings.push_back(fmt::format("the mesh's UV index {} moves to {}, after the bake's", set, set + shift));
  }
  // The materials of what stays still are their own, and read the sets where they were.
  for (const int material :
       std::set(surface.material_of_triangle.begin(), surface.material_of_triangle.end())) {
    for (Texture& texture : surface.materials[material].textures)
      texture.uv_set = texture.uv_set > 0 && texture.uv_set < std::ssize(own) ? texture.uv_set + shift : 0;
  }
}

void set_baked_colours(Surface& surface, std::vector<Rgba> baked, std::vector<std::string>& warnings) {
  if (!surface.colour_sets.empty())
    warnings.emplace_back("the mesh's own vertex colours move to COLOR_1, after the bake's");
  surface.colour_sets.insert(surface.colour_sets.begin(), std::move(baked));
}

DrawnParts parts_to_draw(const Asset& asset, const Surface& surface,
                         const std::function<bool(std::size_t)>& is_drawn,
                         const std::function<bool(const Index3&)>& is_foliage) {
  std::vector<Tissue> tissues;
  tissues.reserve(asset.surface.materials.size());
  for (const Material& material : asset.surface.materials) {
    Tissue& tissue = tissues.emplace_back(tissue_named(material.name));
    // A picture of grass is cut out by its alpha, as a leaf's is.
    if (tissue == Tissue::unknown && !material.textures.empty())
      tissue = asset.kind == "grass" ? Tissue::leaf : Tissue::wood;
  }
  DrawnParts parts;
  for (std::size_t n = 0; n < surface.triangles.size(); ++n) {
    if (!is_drawn(n)) continue;
    const int material = surface.material_of_triangle[n];
    const Tissue tissue = tissues[material];
    const bool is_leaf =
        tissue == Tissue::unknown ? is_foliage(surface.triangles[n]) : tissue == Tissue::leaf;
    parts[{material, is_leaf}].push_back(surface.triangles[n]);
  }
  return parts;
}

Vec3 mean_colour_of(const Surface& surface) {
  Vec3 sum;
  double corners = 0;
  for (std::size_t n = 0; n < surface.triangles.size(); ++n) {
    if (surface.purpose_of(n) != Purpose::plant) continue;
    for (int corner = 0; corner < 3; ++corner)
      sum += rgb_of(surface.colour_sets.front()[surface.triangles[n][corner]]);
    corners += 3;
  }
  return sum / corners;
}

}  // namespace bough
