#include "bake/check/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace bough {
namespace {

constexpr int most_levels = 4;
constexpr const char* packing =
    "Bake the parent's index into alpha, as the half float whose bits are index + 1024; a root is its own "
    "parent";

Fault depth_fault() {
  return {"depth_as_parent",
          "the pivot texture's alpha holds each element's depth, where its parent's index belongs", packing};
}

// Plain numbers, where packed ones belong. Packed, the first element is 0.00006, none of the first 8,000
// reaches 0.02, and none is 0.
std::optional<Fault> unpacked_fault(const FloatTexture& pivots, std::span<const Claim> claims) {
  constexpr std::size_t deepest = 16;
  std::set<float> values;
  for (const Claim& claim : claims) {
    if (const float value = pivots.texels[claim.element][3]; std::isfinite(value)) values.insert(value);
  }
  // One value throughout is an alpha that was lost.
  if (values.size() < 2) return std::nullopt;
  const float step = *std::next(values.begin()) - *values.begin();
  const float steps = (*values.rbegin() - *values.begin()) / step;
  const bool are_even = std::abs(steps + 1 - static_cast<float>(values.size())) < 0.5F;
  const auto beyond = std::ranges::count_if(
      values, [&](float value) { return half_bits(value) - packed_index_bias >= std::ssize(pivots.texels); });
  const bool are_shares = *values.begin() == 0 && values.size() > 2 && half_bits(step) > packed_index_bias &&
                          (are_even || 2 * beyond > std::ssize(values));
  if (!are_shares && !std::ranges::all_of(values, [](float value) { return value == 0 || value >= 0.02F; }))
    return std::nullopt;
  if (values.size() <= deepest && are_even) return depth_fault();
  return Fault{"unpacked_parent",
               "the pivot texture's alpha holds plain numbers, which Unreal's shader cannot decode", packing};
}

class Hierarchy {
 public:
  Hierarchy(const FloatTexture& pivots, std::span<const Claim> claims) : pivots_(pivots) {
    for (const Claim& claim : claims) claims_[claim.element] = &claim;
    for (const Claim& claim : claims) climb(claim.element);
  }

  int parent_of(int element) const { return half_bits(pivots_.texels[element][3]) - packed_index_bias; }
  const Claim* claim_of(int element) const {
    return claims_.contains(element) ? claims_.at(element) : nullptr;
  }

  std::map<int, int> levels;  // -1 for one that reaches no root
  std::vector<int> out_of_range, in_cycles;

 private:
  // Another tool's spare texel may hold anything, but ours is all zeros.
  bool is_element(int texel) const {
    return texel >= 0 && texel < std::ssize(pivots_.texels) &&
           (claims_.contains(texel) || pivots_.texels[texel] != Rgba{});
  }

  void climb(int element) {
    constexpr int on_the_way = -2;
    std::vector<int> path;
    int level = -1;
    for (; levels.try_emplace(element, on_the_way).second; element = parent_of(element)) {
      path.push_back(element);
      if (parent_of(element) == element || !is_element(parent_of(element))) break;
    }
    if (levels[element] != on_the_way) {
      level = levels[element] < 0 ? -1 : levels[element] + 1;
    } else if (parent_of(element) == element) {
      level = 0;
    } else {
      (is_element(parent_of(element)) ? in_cycles : out_of_range).push_back(element);
    }
    std::ranges::reverse(path);
    for (const int step : path) levels[step] = level < 0 ? level : level++;
  }

  const FloatTexture& pivots_;
  std::map<int, const Claim*> claims_;
};

// Depths that were packed as indices are small numbers, and name elements that are nowhere near.
bool looks_like_depths(const Hierarchy& hierarchy, std::span<const Claim> claims) {
  constexpr int deepest = 16;
  std::set<int> parents;
  std::size_t apart = 0;
  for (const Claim& claim : claims) {
    parents.insert(hierarchy.parent_of(claim.element));
    const Claim* parent = hierarchy.claim_of(hierarchy.parent_of(claim.element));
    if (parent != nullptr && !parent->holds_for(claim.pivot)) ++apart;
  }
  // Were they depths, only what stands on the ground would have the least.
  const double ground =
      std::ranges::min(claims, {}, [](const Claim& claim) { return claim.pivot.z; }).pivot.z;
  const auto is_a_high_root = [&](const Claim& claim) {
    return hierarchy.parent_of(claim.element) == *parents.begin() && claim.pivot.z > ground + claim.slack;
  };
  if (std::ranges::any_of(claims, is_a_high_root)) return false;
  return parents.size() > 1 && *parents.begin() >= 0 &&
         *parents.rbegin() <= min<int>(deepest, std::ssize(parents)) && 4 * apart > claims.size();
}

// With `shift` added to each parent's index.
std::vector<int> apart_from_parents(const Hierarchy& hierarchy, std::span<const Claim> claims, int shift) {
  std::vector<int> apart;
  for (const Claim& claim : claims) {
    if (hierarchy.levels.at(claim.element) < 2) continue;
    const Claim* parent = hierarchy.claim_of(hierarchy.parent_of(claim.element) + shift);
    if (parent != nullptr ? !parent->holds_for(claim.pivot) : shift != 0) apart.push_back(claim.element);
  }
  return apart;
}

// Parents that are elements, but not those that their children grow from. A root does not count as one, since
// leaves may be hung on the trunk by design.
std::optional<Fault> wrong_parents_fault(const Hierarchy& hierarchy, std::span<const Claim> claims) {
  const auto apart_with = [&](int shift) { return apart_from_parents(hierarchy, claims, shift); };
  const std::vector<int> apart = apart_with(0);
  const auto children = std::ranges::count_if(
      claims, [&](const Claim& claim) { return hierarchy.levels.at(claim.element) >= 2; });
  if (apart.size() < 4 || 10 * std::ssize(apart) < children) return std::nullopt;
  const std::string symptom =
      some_of(apart, claims.size(), "elements") + " are far from the parents that they name";
  for (const int shift : {-1, 1}) {
    if (10 * apart_with(shift).size() < apart.size())
      return Fault{"wrong_parents",
                   fmt::format("{}: each index is one too {}", symptom, shift < 0 ? "high" : "low"),
                   std::string(packing) + ". The first texel is number 0"};
  }
  if (2 * std::ssize(apart) < children) return std::nullopt;
  return Fault{"wrong_parents", symptom + ", so they will come off the tree",
               "Give each element the index of the texel of the one that it grows from, and do not filter or "
               "resize the texture"};
}

// A root that grows from well up its own child.
std::optional<Fault> false_root_fault(const Hierarchy& hierarchy, std::span<const Claim> claims) {
  const Claim& lowest =
      *std::ranges::min_element(claims, {}, [](const Claim& claim) { return claim.pivot.z; });
  if (hierarchy.levels.at(lowest.element) < 1) return std::nullopt;
  int top = lowest.element;
  while (hierarchy.parent_of(top) != top) top = hierarchy.parent_of(top);
  const Claim* root = hierarchy.claim_of(top);
  if (root == nullptr || !lowest.holds_for(root->pivot) || root->holds_for(lowest.pivot) ||
      root->bounds.longest_side() > lowest.bounds.longest_side())
    return std::nullopt;
  return Fault{
      "wrong_parents",
      fmt::format("element {} is the trunk, but hangs from its own branch {}", lowest.element, top),
      "Make the trunk its own parent. Count the texels from 0, and do not filter or resize the texture"};
}

// Those that rise from the ground clear of the foot of the root that they name.
std::vector<int> separate_plants(const Surface& surface, std::span<const int> texel_of_vertex,
                                 const Hierarchy& hierarchy, std::span<const Claim> claims) {
  std::map<int, Bounds> feet;
  for (int n = 0; n < surface.vertices(); ++n) {
    const Bounds& own = hierarchy.claim_of(texel_of_vertex[n])->bounds;
    const Vec3 place = to_unreal(surface.positions[n]);
    if (place.z <= own.low.z + 0.1 * own.size().z) feet[texel_of_vertex[n]].include(place);
  }
  std::vector<int> separate;
  for (const Claim& claim : claims) {
    if (hierarchy.levels.at(claim.element) != 1) continue;
    const Claim* root = hierarchy.claim_of(hierarchy.parent_of(claim.element));
    const double height = claim.bounds.size().z;
    const double ground = root != nullptr ? root->bounds.low.z : 100 * bounds_of(surface.positions).low.z;
    if (min(claim.pivot.z, feet[claim.element].centre().z) > ground + 0.1 * height ||
        claim.pivot.z > claim.bounds.low.z + 0.15 * height || height < 0.3 * claim.bounds.longest_side())
      continue;
    const Bounds& foot = root != nullptr ? feet[root->element] : Bounds();
    const Bounds& own = feet[claim.element];
    const double gap = std::max(
        {foot.low.x - own.high.x, own.low.x - foot.high.x, foot.low.y - own.high.y, own.low.y - foot.high.y});
    if (gap > 0.02 * height) separate.push_back(claim.element);
  }
  return separate;
}

void count_levels(const Hierarchy& hierarchy, Verdict& verdict) {
  std::vector<int> too_deep;
  verdict.elements = static_cast<int>(hierarchy.levels.size());
  for (const auto& [element, level] : hierarchy.levels) {
    if (level < 0) continue;
    verdict.elements_per_level.resize(max<std::size_t>(verdict.elements_per_level.size(), level + 1));
    ++verdict.elements_per_level[level];
    if (level >= most_levels) too_deep.push_back(element);
  }
  if (too_deep.empty()) return;
  verdict.faults.push_back(
      {"too_many_levels",
       fmt::format(
           "it has {} levels, and the shader climbs only four, so {} never find the trunk and drift off",
           verdict.elements_per_level.size(), some_of(too_deep, hierarchy.levels.size(), "elements")),
       "Join the deeper ones to their ancestors on the fourth level. `bough bake pivot-painter` does so"});
}

}  // namespace

Misplaced misplaced_elements(const Surface& surface, std::span<const int> texel_of_vertex,
                             const FloatTexture& pivots) {
  const std::vector<Claim> claims =
      claims_of(surface, texel_of_vertex, [&](int texel) { return rgb_of(pivots.texels[texel]); });
  const Hierarchy hierarchy(pivots, claims);
  Misplaced found{separate_plants(surface, texel_of_vertex, hierarchy, claims)};
  if (false_root_fault(hierarchy, claims))
    found.roots.push_back(
        std::ranges::min(claims, {}, [](const Claim& claim) { return claim.pivot.z; }).element);
  if (wrong_parents_fault(hierarchy, claims) || looks_like_depths(hierarchy, claims))
    found.apart = apart_from_parents(hierarchy, claims, 0);
  return found;
}

void check_parents(const Surface& surface, std::span<const int> texel_of_vertex, const FloatTexture& pivots,
                   std::span<const Claim> claims, Verdict& verdict) {
  if (const std::optional<Fault> fault = unpacked_fault(pivots, claims))
    return verdict.faults.push_back(*fault);
  const Hierarchy hierarchy(pivots, claims);
  const bool are_pivots_sound = far_elements(claims).empty();
  if (are_pivots_sound && looks_like_depths(hierarchy, claims))
    return verdict.faults.push_back(depth_fault());

  const std::size_t all = hierarchy.levels.size();
  if (const std::vector<int>& lost = hierarchy.out_of_range; !lost.empty()) {
    verdict.faults.push_back(
        {"parent_out_of_range",
         fmt::format("the parent is out of range for {}: it names {}, which is no element of the {} texels",
                     some_of(lost, all, "elements"), hierarchy.parent_of(lost.front()), pivots.texels.size()),
         std::string(packing) + ". Keep the alpha when the texture is saved"});
  }
  if (!hierarchy.in_cycles.empty()) {
    verdict.faults.push_back(
        {"parent_cycle",
         fmt::format("the parents of element {} go round in a cycle, and never reach a root",
                     hierarchy.in_cycles.front()),
         "Make the trunk its own parent, and give every other element the one that it grows from"});
  }
  if (const auto fault = are_pivots_sound ? wrong_parents_fault(hierarchy, claims) : std::nullopt)
    return verdict.faults.push_back(*fault);
  if (const auto fault = are_pivots_sound ? false_root_fault(hierarchy, claims) : std::nullopt)
    return verdict.faults.push_back(*fault);
  count_levels(hierarchy, verdict);
  if (!are_pivots_sound) return;
  if (const std::vector<int> separate = separate_plants(surface, texel_of_vertex, hierarchy, claims);
      !separate.empty()) {
    verdict.faults.push_back(
        {"shared_root",
         fmt::format("{} are separate plants that share element {} as their root, so all will tilt as one",
                     some_of(separate, all, "elements"), hierarchy.parent_of(separate.front())),
         "Make each plant or blade its own parent, or bake them with `bough bake pivot-painter` or `grass`"});
  }
}

}  // namespace bough
