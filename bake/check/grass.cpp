#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "bake/blades.h"
#include "bake/check/checks.h"
#include "bake/float_texture.h"

namespace bough {
namespace {

// Whether each blade has one value for all their vertices.
bool is_flat_on_blades(const std::vector<Uv>& uvs, std::span<const GrassBlade> blades) {
  return std::ranges::all_of(blades, [&](const GrassBlade& blade) {
    const Uv& first = uvs[blade.vertices.front()];
    return std::ranges::all_of(blade.vertices, [&](int n) {
      return std::hypot(uvs[n][0] - first[0], uvs[n][1] - first[1]) < 1e-3F;
    });
  });
}

GrassBlade as_one(std::span<const GrassBlade* const> pieces) {
  GrassBlade whole;
  for (const GrassBlade* own : pieces) {
    whole.vertices.insert(whole.vertices.end(), own->vertices.begin(), own->vertices.end());
    for (const Vec3& corner : {own->bounds.low, own->bounds.high}) whole.bounds.include(corner);
    for (const Vec3& corner : {own->base.low, own->base.high}) whole.base.include(corner);
  }
  return whole;
}

// Pieces with one pivot are one plant, such as crossed cards or a stem with its leaves; unless each runs up
// its own ramp from the ground, as blades do that have lost their own pivots.
std::vector<GrassBlade> joined_by_pivot(const Surface& surface, const std::vector<Uv>& uvs,
                                        std::span<const GrassBlade> pieces) {
  std::map<Uv, std::vector<const GrassBlade*>> sets;
  for (const GrassBlade& piece : pieces) sets[uvs[piece.vertices.front()]].push_back(&piece);
  const auto has_whole_ramp = [&](const GrassBlade* piece) {
    if (surface.colour_sets.empty()) return true;
    const auto red = [&](int vertex) { return surface.colour_sets.front()[vertex][0]; };
    const auto [lowest, highest] = std::ranges::minmax(piece->vertices, {}, red);
    return red(highest) - red(lowest) > 0.99F;
  };
  std::vector<GrassBlade> blades;
  for (const GrassBlade& piece : pieces) {
    std::vector<const GrassBlade*>& set = sets[uvs[piece.vertices.front()]];
    if (set.empty()) continue;
    GrassBlade whole = as_one(set);
    const auto meets_the_first = [&](const GrassBlade* own) {
      return norm(own->pivot - piece.pivot) <= max(norm(own->base.size()), norm(piece.base.size()));
    };
    if (set.size() > 1 && !std::ranges::all_of(set, has_whole_ramp)) {
      blades.push_back(std::move(whole));
    } else {
      // Only the pivot of a piece by itself is known to be in its middle.
      const bool are_crossed = set.size() > 1 && std::ranges::all_of(set, meets_the_first);
      for (const GrassBlade* own : set)
        blades.emplace_back(*own).base = are_crossed ? whole.base : Bounds{own->pivot, own->pivot};
    }
    set.clear();
  }
  return blades;
}

void check_pivots(const std::vector<Uv>& uvs, std::span<const GrassBlade> blades, Verdict& verdict) {
  std::vector<Claim> claims;
  for (const GrassBlade& blade : blades) {
    const auto [u, v] = uvs[blade.vertices.front()];
    Claim& claim = claims.emplace_back(
        Claim{static_cast<int>(claims.size()), {u, v, 0}, {}, 5 * blade.bounds.longest_side()});
    for (const Vec3& corner : {blade.base.low, blade.base.high})
      claim.bounds.include(to_unreal({corner.x, corner.y, 0}));
  }
  const std::vector<int> far = far_elements(claims);
  if (far.empty()) return;
  const bool are_one = claims.size() > 1 &&
                       std::ranges::count(claims, claims.front().pivot, &Claim::pivot) == std::ssize(claims);
  std::vector<Claim> flipped = claims;
  for (Claim& claim : flipped) claim.pivot.y = 1 - claim.pivot.y;
  if (are_one) {
    verdict.faults.push_back(
        {"shared_root",
         fmt::format("all {} blades share one pivot as their root, so the clump will tilt as one",
                     claims.size()),
         "Give each blade its own base, as `bough bake grass` does"});
  } else if (far_elements(flipped).empty()) {
    verdict.faults.push_back({"flipped_v",
                              fmt::format("the pivots are far from {}, and fit them with v flipped",
                                          some_of(far, claims.size(), "blades")),
                              "Unreal takes v as it is from glTF, and 1 - v from FBX. Write the pivot's y so "
                              "that it arrives in Unreal's axes"});
  } else {
    verdict.faults.push_back(explain_far_pivots(claims).value_or(far_pivots_fault(claims)));
  }
}

void check_ramps(const Surface& surface, std::span<const GrassBlade> blades, bool has_still_things,
                 Verdict& verdict) {
  const char* mend =
      "Bake the height along each blade, from 0 to 1, into red and blue; export it with no colour management";
  if (surface.colour_sets.empty())
    return verdict.faults.push_back({"missing_colours", "the mesh has no vertex colours", mend});
  // Blades can hang only where there is something to hang from.
  const auto miss_with = [&](double (*curve)(double)) {
    double sum = 0;
    for (const GrassBlade& blade : blades) {
      const auto miss_if = [&](bool hangs) {
        double own = 0;
        for (const int n : blade.vertices)
          own +=
              std::abs(curve(surface.colour_sets.front()[n][0]) - blade.ramp_at(surface.positions[n], hangs));
        return own;
      };
      sum += has_still_things ? min(miss_if(false), miss_if(true)) : miss_if(false);
    }
    return sum / surface.vertices();
  };
  const double miss = miss_with([](double value) { return value; });
  if (miss < 0.02) return;
  verdict.faults.push_back(
      4 * min(miss_with(to_srgb), miss_with(from_srgb)) < miss
          ? Fault{"gamma", "the ramp in the vertex colours has been gamma-converted", mend}
          : Fault{"wrong_ramp", "the vertex colours' red does not rise evenly from 0 to 1 along each blade",
                  mend});
}

}  // namespace

void check_grass(MeshModel model, Verdict& verdict) {
  constexpr int pivot_set = 2;
  std::vector<GrassBlade> blades = find_blades(model);
  const std::vector<std::vector<Uv>>& sets = model.surface.uv_sets;
  const bool has_pivots = sets.size() > pivot_set && is_flat_on_blades(sets[pivot_set], blades);
  if (has_pivots) blades = joined_by_pivot(model.surface, sets[pivot_set], blades);
  verdict.elements = static_cast<int>(blades.size());
  verdict.elements_per_level = {verdict.elements};
  if (sets.size() <= pivot_set) return verdict.faults.push_back(missing_uv_fault(pivot_set));
  if (!is_flat_on_blades(sets[1], blades)) verdict.faults.push_back(lightmap_fault(1));
  if (has_pivots) {
    check_pivots(sets[pivot_set], blades, verdict);
  } else {
    verdict.faults.push_back(lightmap_fault(pivot_set));
  }
  check_ramps(model.surface, blades, !model.aside.surface.triangles.empty(), verdict);
}

}  // namespace bough
