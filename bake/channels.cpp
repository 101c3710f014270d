#include "bake/channels.h"

#include <fmt/core.h>
#include <map>
#include <numeric>
#include <utility>

namespace bough {

void set_baked_uvs(Asset& asset, std::vector<std::vector<Uv>> baked, std::vector<std::string>& warnings) {
  asset.baked_uv_sets.resize(baked.size());
  std::iota(asset.baked_uv_sets.begin(), asset.baked_uv_sets.end(), 1);

  Surface& surface = asset.surface;
  std::vector<std::vector<Uv>> own = std::exchange(surface.uv_sets, std::move(baked));
  if (own.empty()) own.emplace_back(surface.positions.size());
  surface.uv_sets.insert(surface.uv_sets.begin(), std::move(own.front()));
  std::map<int, int> moved{{0, 0}};
  for (Material& material : surface.materials) {
    for (Texture& texture : material.textures) {
      if (texture.uv_set < 0 || texture.uv_set >= std::ssize(own)) texture.uv_set = 0;
      const auto [place, is_new] = moved.try_emplace(texture.uv_set, surface.uv_sets.size());
      if (is_new) surface.uv_sets.push_back(std::move(own[texture.uv_set]));
      texture.uv_set = place->second;
    }
  }
  for (int set = 1; set < std::ssize(own); ++set) {
    warnings.push_back(
        moved.contains(set)
            ? fmt::format("the mesh's UV index {} moves to {}, after the bake's", set, moved[set])
            : fmt::format("the mesh's UV index {} is left out: no material reads it", set));
  }
}

void set_baked_colours(Surface& surface, std::vector<Rgba> baked, std::vector<std::string>& warnings) {
  if (!surface.colour_sets.empty())
    warnings.emplace_back("the mesh's own vertex colours give way to the bake's");
  surface.colour_sets = {std::move(baked)};
}

Vec3 mean_colour_of(const Surface& surface) {
  Vec3 sum;
  for (const Index3& triangle : surface.triangles) {
    for (const int vertex : {triangle.x, triangle.y, triangle.z})
      sum += rgb_of(surface.colour_sets.front()[vertex]);
  }
  return sum / (3.0 * static_cast<double>(surface.triangles.size()));
}

}  // namespace bough
