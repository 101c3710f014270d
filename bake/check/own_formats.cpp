// The bakes whose layout is Bough's own, or that are known only by their bake.json.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bake/channels.h"
#include "bake/check/checks.h"
#include "bake/shipped/bough_modal.h"

namespace bough {
namespace {

constexpr const char* use_as_baked = "Use the files of one bake, as they were written";

// The number that each vertex reads; empty if any is not under `count`.
std::vector<int> check_numbers(const Surface& surface, int count, const std::string& file, Verdict& verdict) {
  std::vector<int> numbers = check_lookups(surface, lookup_side, lookup_side, verdict);
  verdict.elements = static_cast<int>(std::set(numbers.begin(), numbers.end()).size());
  verdict.elements_per_level = {verdict.elements};
  if (numbers.empty() || std::ranges::max(numbers) < count) return numbers;
  const bool is_flipped = std::ranges::min(numbers) >= lookup_side * (lookup_side - 1 - count / lookup_side);
  verdict.faults.push_back({is_flipped ? "flipped_v" : "lookup_out_of_range",
                            fmt::format("UV index 1 reads beyond the elements of {}{}", file,
                                        is_flipped ? ", as it does with v flipped" : ""),
                            use_as_baked});
  return {};
}

// A stretch of wood or of a card's spine may carry only a few vertices, far to its side. So the triangles
// about them count too; and since a fault of a file moves all places, so must more than a few be far.
void check_claims(std::vector<Claim> claims, const Surface& surface, std::span<const int> numbers,
                  Verdict& verdict) {
  for (const auto& [a, b, c] : surface.triangles) {
    if (numbers[a] == numbers[b] && numbers[b] == numbers[c]) continue;
    for (const int own : {a, b, c}) {
      Bounds& bounds = std::ranges::lower_bound(claims, numbers[own], {}, &Claim::element)->bounds;
      for (const int other : {a, b, c}) bounds.include(to_unreal(surface.positions[other]));
    }
  }
  // The foot of a potted or a hanging plant is on the ground, under all of it.
  if (!claims.empty() && claims.front().element == 0)
    claims.front().bounds.low.z = min(claims.front().bounds.low.z, claims.front().pivot.z);
  if (5 * far_elements(claims).size() > claims.size())
    verdict.faults.push_back(explain_far_pivots(claims).value_or(far_pivots_fault(claims)));
}

}  // namespace

void check_morph(const Surface& surface, std::span<const double> mean_colour, Verdict& verdict) {
  verdict.elements = 1;
  verdict.elements_per_level = {1};
  if (surface.colour_sets.empty())
    return verdict.faults.push_back(
        {"missing_colours", "the mesh has no vertex colours", "Export it with its vertex colours"});
  if (mean_colour.size() != 3 ||
      norm(mean_colour_of(surface) - Vec3{mean_colour[0], mean_colour[1], mean_colour[2]}) < 0.01)
    return;
  verdict.faults.push_back({"gamma",
                            "the vertex colours are not those that were baked, as after a gamma conversion",
                            "Export it with no colour management, or use the GLB as it was written"});
}

void check_modal(const Surface& surface, const NamedTexture& shapes, std::string_view filters,
                 Verdict& verdict) {
  const std::vector<float> floats = floats_in(filters);
  const std::size_t banks = bough_modal::Model(floats.data(), floats.size()).banks.size();
  if (banks == 0)
    verdict.faults.push_back(
        {"damaged_filters", "the file of filters is damaged or cut short", use_as_baked});
  if (!check_float_texture(shapes, verdict)) return;
  const std::vector<Rgba>& texels = shapes.texture.texels;
  const std::vector<int> segments =
      check_numbers(surface, static_cast<int>(texels.size() / 2 / (1 + bough_modal::filters + banks)),
                    shapes.file, verdict);
  if (segments.empty()) return;
  // A segment may carry only the vertices about one of its ends.
  std::vector<Claim> claims =
      claims_of(surface, segments, [&](int segment) { return rgb_of(texels[std::size_t{2} * segment]); });
  for (Claim& claim : claims) claim.slack += norm(rgb_of(texels[2 * claim.element + 1]) - claim.pivot);
  check_claims(std::move(claims), surface, segments, verdict);
}

void check_vat(const Surface& surface, const NamedTexture& offsets, const NamedTexture& rotations,
               Verdict& verdict) {
  if (!check_float_texture(offsets, verdict) || !check_float_texture(rotations, verdict)) return;
  const FloatTexture& texture = offsets.texture;
  const bool are_turns = std::ranges::all_of(rotations.texture.texels, [](const Rgba& texel) {
    return std::abs(std::hypot(norm(rgb_of(texel)), texel[3]) - 1) < 2e-3;
  });
  if (!are_turns || rotations.texture.width != texture.width || rotations.texture.height != texture.height)
    verdict.faults.push_back(
        {"filtered", rotations.file + " has been filtered, resized or gamma-converted", use_as_baked});
  const std::vector<int> pieces = check_numbers(surface, texture.width, offsets.file, verdict);
  if (pieces.empty()) return;
  // A piece may carry only the vertices about its far end.
  std::vector<Claim> claims = claims_of(
      surface, pieces, [&](int piece) { return rgb_of(texture.texels.end()[piece - texture.width]); });
  const double longest_segment = 100 * bounds_of(surface.positions).longest_side() / 8;
  for (Claim& claim : claims) claim.slack += longest_segment;
  check_claims(std::move(claims), surface, pieces, verdict);
}

void check_skeleton(const MeshModel& model, std::span<const std::string> listed_joints, Verdict& verdict) {
  std::vector<std::size_t> levels;
  std::set<std::string> bones;
  for (const Bone& bone : model.bones) {
    levels.push_back(bone.parent < 0 ? 0 : levels[bone.parent] + 1);
    verdict.elements_per_level.resize(max(verdict.elements_per_level.size(), levels.back() + 1));
    ++verdict.elements_per_level[levels.back()];
    bones.insert(bone.name);
  }
  verdict.elements = static_cast<int>(model.bones.size());
  std::vector<std::string> apart;
  std::ranges::set_symmetric_difference(bones, std::set(listed_joints.begin(), listed_joints.end()),
                                        std::back_inserter(apart));
  if (!apart.empty()) {
    verdict.faults.push_back(
        {"unmatched_joints",
         fmt::format("{} joints, such as {}, are in only one of the mesh and the Dynamic Wind file",
                     apart.size(), apart.front()),
         "List every bone there by its exact name, and export with no added leaf bones"});
  }
  if (const auto loose = std::ranges::count_if(model.skin, &Binding::empty); loose > 0)
    verdict.faults.push_back({"unskinned", fmt::format("{} vertices follow no bone", loose),
                              "Export the mesh with its skin weights"});
}

}  // namespace bough
