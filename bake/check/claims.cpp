// Whether pivots lie at their elements, and if not, what single mistake would account for that.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bake/check/checks.h"
#include "bake/float_texture.h"

namespace bough {
namespace {

using Change = std::function<Vec3(const Vec3&)>;

bool mends(std::span<const Claim> claims, const Change& change) {
  const std::size_t stride = 1 + claims.size() / 2000;
  std::size_t far_before = 0;
  std::size_t far_after = 0;
  for (std::size_t n = 0; n < claims.size(); n += stride) {
    if (!std::isfinite(norm(claims[n].pivot))) continue;  // it overflowed its half float
    far_before += claims[n].holds_for(claims[n].pivot) ? 0 : 1;
    far_after += claims[n].holds_for(change(claims[n].pivot)) ? 0 : 1;
  }
  return 20 * far_after < far_before;
}

struct Axes {
  std::array<int, 3> order{0, 1, 2};
  unsigned negated = 0;  // a bit for each

  Vec3 operator()(const Vec3& v) const {
    const auto part = [&](int n) { return (negated >> n & 1U) != 0 ? -v[order[n]] : v[order[n]]; };
    return {part(0), part(1), part(2)};
  }
  std::string text() const {
    const auto part = [&](int n) {
      return fmt::format("{}{}", (negated >> n & 1U) != 0 ? "-" : "", "xyz"[order[n]]);
    };
    return fmt::format("({}, {}, {})", part(0), part(1), part(2));
  }
};

// The likeliest come first, since a symmetric plant fits several.
std::vector<Axes> all_axes() {
  std::vector<Axes> all{{}, {{0, 1, 2}, 2}, {{0, 2, 1}, 0}};
  Axes axes;
  do {
    for (axes.negated = 0; axes.negated < 8; ++axes.negated) all.push_back(axes);
  } while (std::ranges::next_permutation(axes.order).found);
  return all;
}

// Of the mesh to the pivots, as when it was scaled after the bake.
double median_scale(std::span<const Claim> claims) {
  std::vector<double> scales;
  for (const Claim& claim : claims) {
    if (const double scale = norm(claim.bounds.centre()) / norm(claim.pivot); std::isnormal(scale))
      scales.push_back(scale);
  }
  if (scales.size() < 4) return 1;
  std::ranges::sort(scales);
  return scales[scales.size() / 2];
}

std::optional<Fault> explain_by_axes_and_units(std::span<const Claim> claims, const std::string& symptom,
                                               std::initializer_list<double> scales) {
  for (const double scale : scales) {
    for (const Axes& axes : all_axes()) {
      if (!mends(claims, [&](const Vec3& v) { return scale * axes(v); })) continue;
      const bool is_turned = axes.text() != Axes().text();
      const std::string times = scale == 1 ? "" : fmt::format(" times {:.4g}", scale);
      return Fault{is_turned ? "wrong_axes" : "wrong_units",
                   fmt::format("{}: they are in the wrong {}, and fit as {}{}", symptom,
                               !is_turned   ? "units"
                               : scale == 1 ? "axes"
                                            : "axes and units",
                               axes.text(), times),
                   "Bake pivots in centimetres and Unreal's axes, which are left-handed with z up. Importers "
                   "convert the "
                   "mesh, but never what is baked"};
    }
  }
  return std::nullopt;
}

std::string symptom_of(std::span<const Claim> claims) {
  return "the pivots are far from " + some_of(far_elements(claims), claims.size(), "elements");
}

}  // namespace

bool Claim::holds_for(const Vec3& place) const {
  const Vec3 margin{slack, slack, slack};
  return Bounds{bounds.low - margin, bounds.high + margin}.contains(place);
}

std::vector<Claim> claims_of(const Surface& surface, std::span<const int> texel_of_vertex,
                             const std::function<Vec3(int)>& pivot_at) {
  std::map<int, Bounds> boxes;
  // An element's vertices mostly come in a row.
  for (int n = 0; n < surface.vertices();) {
    const int texel = texel_of_vertex[n];
    for (Bounds& box = boxes[texel]; n < surface.vertices() && texel_of_vertex[n] == texel; ++n)
      box.include(to_unreal(surface.positions[n]));
  }
  const double height = 100 * bounds_of(surface.positions).size().z;
  std::vector<Claim> claims;
  claims.reserve(boxes.size());
  // A pivot may lie within its parent, and Epic's own script is a centimetre off.
  for (const auto& [texel, bounds] : boxes)
    claims.push_back({texel, pivot_at(texel), bounds, 1.5 + 0.03 * height + 0.2 * bounds.longest_side()});
  return claims;
}

std::vector<int> far_elements(std::span<const Claim> claims) {
  std::vector<int> far;
  for (const Claim& claim : claims) {
    if (!claim.holds_for(claim.pivot)) far.push_back(claim.element);
  }
  return far;
}

std::vector<Curve> gamma_curves() {
  std::vector<Curve> curves{to_srgb, from_srgb};
  for (const double power : {2.2, 1 / 2.2, 1.8, 1 / 1.8})
    curves.emplace_back([power](double v) { return std::copysign(std::pow(std::abs(v), power), v); });
  // sRGB as its formula is written, which stays linear below zero.
  curves.emplace_back([](double v) { return v < 0 ? v / 12.92 : from_srgb(v); });
  curves.emplace_back([](double v) { return v < 0 ? v * 12.92 : to_srgb(v); });
  return curves;
}

std::optional<Fault> explain_far_pivots(std::span<const Claim> claims) {
  const std::string symptom = symptom_of(claims);
  if (std::optional<Fault> fault =
          explain_by_axes_and_units(claims, symptom, {1.0, 100.0, 0.01, 10.0, 0.1, 2.54, 30.48}))
    return fault;

  for (const Curve& curve : gamma_curves()) {
    if (mends(claims, [&](const Vec3& v) { return Vec3{curve(v.x), curve(v.y), curve(v.z)}; }))
      return Fault{"gamma", symptom + ": their texture has been gamma-converted",
                   "Save it with no colour management, and import it with sRGB off"};
  }
  // Some shift or scale will mend any one stray pivot.
  if (claims.size() < 4 || far_elements(claims).size() <= max<std::size_t>(1, claims.size() / 10))
    return std::nullopt;
  Vec3 shift;
  for (const Claim& claim : claims)
    shift += (claim.bounds.centre() - claim.pivot) / static_cast<double>(claims.size());
  if (!mends(claims, [&](const Vec3& v) { return v + shift; }))
    return explain_by_axes_and_units(claims, symptom, {median_scale(claims)});
  return Fault{"moved_mesh",
               fmt::format("{}: the mesh lies about ({:.0f}, {:.0f}, {:.0f}) cm from them", symptom, shift.x,
                           shift.y, shift.z),
               "Export the mesh from where it was baked, or bake it again where it now stands"};
}

Fault far_pivots_fault(std::span<const Claim> claims) {
  return {"far_pivots", symptom_of(claims) + ", and no change of axes or units brings them back",
          "Use the mesh and the textures of one bake, and bake again after any change to the mesh"};
}

}  // namespace bough
