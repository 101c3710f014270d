#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "bake/check/checks.h"

namespace bough {

std::string some_of(std::span<const int> numbers, std::size_t all, std::string_view noun) {
  return fmt::format("{} of {} {} (the first is number {})", numbers.size(), all, noun, numbers.front());
}

Fault missing_uv_fault(int set) {
  return {"missing_uvs", fmt::format("the mesh has no UV index {}, where the bake keeps its data", set),
          "Export the baked mesh itself, with all its UV sets"};
}

Fault lightmap_fault(int set) {
  return {"lightmap_overwrite",
          fmt::format("UV index {} changes from vertex to vertex within an element, so a lightmap unwrap has "
                      "overwritten it",
                      set),
          "Turn Generate Lightmap UVs off in every LOD's build settings, or move its Destination Lightmap "
          "Index past "
          "the baked channels; then import the baked mesh again"};
}

std::vector<int> check_lookups(const Surface& surface, int width, int height, Verdict& verdict) {
  if (surface.uv_sets.size() < 2) {
    verdict.faults.push_back(missing_uv_fault(1));
    return {};
  }
  const std::vector<Uv>& uvs = surface.uv_sets[1];
  std::vector<int> texels;
  std::vector<int> off_centre;
  double largest_miss = 0;  // in texels
  for (const Uv& uv : uvs) {
    bool is_centred = true;
    const auto place_along = [&](float share, int side) {
      // A half float may miss by a four-thousandth of the side.
      const double place = std::isfinite(share) ? 1.0 * share * side : -1;
      const double texel = clamp(std::floor(place), 0.0, side - 1.0);
      const double miss = std::abs(place - texel - 0.5);
      largest_miss = max(largest_miss, miss);
      is_centred = is_centred && miss <= max(0.05, side / 4000.0);
      return static_cast<int>(texel);
    };
    texels.push_back(place_along(uv[0], width) + width * place_along(uv[1], height));
    if (!is_centred) off_centre.push_back(static_cast<int>(texels.size()) - 1);
  }
  // A triangle may join two elements, but hardly ever three; and an unwrap pays no heed to texels.
  const auto spread = std::ranges::count_if(surface.triangles, [&](const Index3& triangle) {
    return uvs[triangle.x] != uvs[triangle.y] && uvs[triangle.y] != uvs[triangle.z] &&
           uvs[triangle.z] != uvs[triangle.x];
  });
  if (10 * spread > std::ssize(surface.triangles) && !off_centre.empty() && largest_miss > 0.35) {
    verdict.faults.push_back(lightmap_fault(1));
    return {};
  }
  if (off_centre.empty()) return texels;
  const Uv& first = uvs[off_centre.front()];
  verdict.faults.push_back(
      {"uvs_off_centre",
       fmt::format("UV index 1 misses the texel centres of {} x {} at {}, with ({:.5g}, {:.5g})", width,
                   height, some_of(off_centre, uvs.size(), "vertices"), first[0], first[1]),
       "Give each vertex ((column + 0.5) / width, (row + 0.5) / height). If the texture was resized or "
       "padded, or is "
       "another bake's, use the one that was baked with this mesh"});
  // On a texel's edge or beyond it, there is no telling which was meant.
  return largest_miss < 0.45 ? texels : std::vector<int>();
}

void check_lower_levels(const MeshModel& model, int width, int height, Verdict& verdict) {
  const Surface& aside = model.aside.surface;
  std::map<int, std::vector<int>> triangles_by_level;
  for (int n = 0; n < std::ssize(aside.triangles); ++n) {
    if (aside.object_of(n) < 0) continue;
    const MeshObject& object = model.surface.outline.objects.at(aside.object_of(n));
    if (object.purpose == Purpose::lower_level) triangles_by_level[object.level.value_or(1)].push_back(n);
  }
  std::vector<int> vertices;
  for (const auto& [level, triangles] : triangles_by_level) {
    if (!verdict.faults.empty()) return;
    check_lookups(aside.with_triangles(triangles, vertices), width, height, verdict);
    for (Fault& fault : verdict.faults)
      fault.message.insert(0, fmt::format("on level of detail {}, ", level));
  }
}

bool check_float_texture(const NamedTexture& texture, Verdict& verdict) {
  const char* mend = "Save it from the baker as an RGBA EXR of half floats, with ZIP, PIZ or no compression";
  if (texture.is_lossy)
    verdict.faults.push_back(
        {"lossy_texture", texture.file + " has a lossy compression, which changes its numbers", mend});
  if (texture.is_float && texture.has_alpha) return true;
  verdict.faults.push_back(
      {"texture_format",
       texture.file +
           (texture.is_float ? " has no alpha" : " has 8 bits a channel, which cannot hold a place"),
       mend});
  return false;
}

}  // namespace bough
