// The bakes whose layout is Bough's own, or that are known only by their bake.json.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "bake/check/checks.h"
#include "bake/float_texture.h"
#include "bake/shipped/bough_modal.h"
#include "core/error.h"
#include "sim/import/mesh/pieces.h"
#include "sim/models/runtime.h"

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

void check_claims(std::span<const Claim> claims, Verdict& verdict) {
  if (!far_elements(claims).empty())
    verdict.faults.push_back(explain_far_pivots(claims).value_or(far_pivots_fault(claims)));
}

// A card's spine and the wood within a crown run through the middle of their piece, far from its vertices. So
// a segment must lie at the pieces that it moves, and the foot of a potted plant under them.
void widen_to_pieces(MeshModel model, std::vector<Claim>& claims) {
  for (const Piece& piece : cut_into_pieces(model)) {
    const Bounds box = bounds_of(piece.points);
    for (const auto& [vertex, point] : piece.vertices) {
      const auto [u, v] = model.surface.uv_sets[1][vertex];
      const int segment = static_cast<int>(u * lookup_side) + lookup_side * static_cast<int>(v * lookup_side);
      const auto claim = std::ranges::lower_bound(claims, segment, {}, &Claim::element);
      if (claim == claims.end()) continue;
      for (const Vec3& corner : {box.low, box.high}) claim->bounds.include(to_unreal(corner));
    }
  }
  Claim& first = claims.front();
  if (first.element == 0) first.bounds.low.z = min(first.bounds.low.z, first.pivot.z);
}

void check_skin(const MeshModel& model, Verdict& verdict) {
  verdict.elements_per_level.clear();
  std::vector<std::size_t> levels;
  for (const Bone& bone : model.bones) {
    levels.push_back(bone.parent < 0 ? 0 : levels[bone.parent] + 1);
    verdict.elements_per_level.resize(max(verdict.elements_per_level.size(), levels.back() + 1));
    ++verdict.elements_per_level[levels.back()];
  }
  verdict.elements = static_cast<int>(model.bones.size());
  if (const auto loose = std::ranges::count_if(model.skin, &Binding::empty); loose > 0)
    verdict.faults.push_back({"unskinned", fmt::format("{} vertices follow no bone", loose),
                              "Export the mesh with its skin weights"});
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

void check_modal(const MeshModel& model, const NamedTexture& shapes, std::string_view filters,
                 Verdict& verdict) {
  const Surface& surface = model.surface;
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
  if (!far_elements(claims).empty()) widen_to_pieces(model, claims);
  check_claims(claims, verdict);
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
  check_claims(claims, verdict);
}

void check_skeleton(const MeshModel& model, std::span<const std::string> listed_joints, Verdict& verdict) {
  std::set<std::string> bones;
  for (const Bone& bone : model.bones) bones.insert(bone.name);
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
  check_skin(model, verdict);
}

void check_articulated(const MeshModel& model, const NamedTexture& twigs, std::string_view data,
                       Verdict& verdict) {
  if (check_float_texture(twigs, verdict))
    check_numbers(model.surface, static_cast<int>(twigs.texture.texels.size() / 4), twigs.file, verdict);
  check_skin(model, verdict);
  try {
    RuntimeStand stand(words_in(data));
    const std::span<const BoughTransform> rest = stand.pose();
    const double slack = 1e-4 * bounds_of(model.surface.positions).longest_side();
    const auto is_its_own = [&](const BoughTransform& own, const Bone& bone) {
      return norm(BonePose::of(own, bone.head).shift) <= slack;
    };
    if (std::ranges::equal(rest, model.bones, is_its_own)) return;
    verdict.faults.push_back(
        {"unmatched_joints", "the mesh's bones are not those of the runtime's data", use_as_baked});
  } catch (const InputError& error) {
    verdict.faults.push_back(
        {"damaged_data", fmt::format("the runtime refuses its data: {}", error.what()), use_as_baked});
  }
}

}  // namespace bough
