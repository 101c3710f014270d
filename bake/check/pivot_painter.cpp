#include <fmt/core.h>

#include <algorithm>

#include "bake/check/checks.h"

namespace bough {
namespace {

Fault filtered_fault(const std::string& evidence) {
  return {"filtered", evidence + ", so the texture has been filtered, resized or compressed",
          "Use the file as the baker wrote it. In the engine set the Nearest filter, no mipmaps, and HDR or "
          "VectorDisplacementmap compression"};
}

std::vector<int> with_v_flipped(std::vector<int> texels, const FloatTexture& texture) {
  for (int& texel : texels)
    texel = (texture.height - 1 - texel / texture.width) * texture.width + texel % texture.width;
  return texels;
}

Fault flipped_fault(const std::string& file) {
  return {"flipped_v",
          fmt::format(
              "the elements are far from the texels of {} that they read, and fit them with v flipped", file),
          "Flip the texture's rows, or the v of UV index 1. glTF and Unreal count v from the top, and FBX "
          "and Blender from the bottom"};
}

// Whether the pivots stray toward the elements of the texels beside theirs, or above and below.
bool are_blended_with_neighbours(std::span<const Claim> claims, int width) {
  const auto stray_of = [](const Claim& claim) { return claim.pivot - claim.bounds.centre(); };
  const auto explained_by = [&](std::initializer_list<int> steps) {
    double shared = 0;
    double pulls = 1e-9;
    for (const Claim& claim : claims) {
      Vec3 pull;
      for (const int step : steps) {
        const auto other = std::ranges::lower_bound(claims, claim.element + step, {}, &Claim::element);
        if (other != claims.end() && other->element == claim.element + step)
          pull += other->bounds.centre() - claim.bounds.centre();
      }
      shared += dot(stray_of(claim), pull);
      pulls += dot(pull, pull);
    }
    return square(max(shared, 0.0)) / pulls;
  };
  double strays = 0;
  double explained = 0;
  for (const Claim& claim : claims) strays += dot(stray_of(claim), stray_of(claim));
  // A blur pulls from both sides, and a shift from one.
  for (const int step : {1, width})
    explained += std::max({explained_by({-step, step}), explained_by({-step}), explained_by({step})});
  return explained > 0.4 * strays;
}

// As by a program that takes them for colours.
bool are_clamped(std::span<const Claim> claims) {
  const auto lowest = [](const Claim& claim) {
    return std::min({claim.pivot.x, claim.pivot.y, claim.pivot.z});
  };
  return std::ranges::all_of(claims, [&](const Claim& claim) { return lowest(claim) >= 0; }) &&
         2 * std::ranges::count(claims, 0.0, lowest) > std::ssize(claims) &&
         std::ranges::count(claims, claims.front().pivot, &Claim::pivot) < std::ssize(claims);
}

Fault premultiplied_fault(std::string_view file, std::string_view what) {
  return {"premultiplied", fmt::format("{} has its {} multiplied by its alpha", file, what),
          "Save it with straight alpha"};
}

// A viewer or an editor may have multiplied the colours by the alpha.
bool are_premultiplied(std::vector<Claim> claims, const FloatTexture& pivots) {
  for (Claim& claim : claims) claim.pivot = claim.pivot / pivots.texels[claim.element][3];
  return far_elements(claims).empty();
}

// False if they are too far gone for their parents to mean anything.
bool check_places(std::span<const Claim> claims, const NamedTexture& pivots, Verdict& verdict) {
  if (far_elements(claims).empty()) return true;
  if (are_premultiplied({claims.begin(), claims.end()}, pivots.texture)) {
    verdict.faults.push_back(premultiplied_fault(pivots.file, "pivots"));
  } else if (const std::optional<Fault> fault = explain_far_pivots(claims)) {
    verdict.faults.push_back(*fault);
    if (fault->kind == "gamma") return false;  // the alpha may have gone the same way
  } else if (are_clamped(claims)) {
    verdict.faults.push_back({"texture_format", pivots.file + " has had its negative numbers clamped to 0",
                              "Save it from the baker as floats, with no colour management or clamping"});
  } else if (far_elements(claims).size() > 2 && are_blended_with_neighbours(claims, pivots.texture.width)) {
    verdict.faults.push_back(
        filtered_fault(fmt::format("the pivots in {} are mixed with their neighbours'", pivots.file)));
    return false;
  } else {
    verdict.faults.push_back(far_pivots_fault(claims));
  }
  return true;
}

Vec3 axis_at(const FloatTexture& axes, int texel, const Curve& curve) {
  const auto [x, y, z] = rgb_of(axes.texels[texel]);
  return {2 * curve(x) - 1, 2 * curve(y) - 1, 2 * curve(z) - 1};
}

double as_it_is(double value) { return value; }

std::vector<int> not_of_unit_length(std::span<const Claim> claims, const FloatTexture& axes,
                                    const Curve& curve, double tolerance) {
  std::vector<int> found;
  for (const Claim& claim : claims) {
    if (std::abs(norm(axis_at(axes, claim.element, curve)) - 1) > tolerance) found.push_back(claim.element);
  }
  return found;
}

// Undoes a curve that is within 0.01 of Blender's Filmic above middle grey, which both show as a half.
double from_filmic(double shown) { return 0.18 * std::exp2(3.8 * std::atanh((shown - 0.5) / 0.54)); }

// Blender takes a float image for light with its alpha multiplied in, and an image of bytes for sRGB.
bool is_saved_through_filmic(std::span<const Claim> claims, const FloatTexture& axes) {
  constexpr float burnt_out = 0.98F;  // from where nothing can be told
  constexpr double doubt = 0.006;  // half a byte and the curve's error near white, where it counts for much
  const auto is_undone_by = [&](double (*undo)(double light, double alpha)) {
    int legible = 0;
    int restored = 0;
    for (const Claim& claim : claims) {
      const Rgba& texel = axes.texels[claim.element];
      if (std::max({texel[0], texel[1], texel[2]}) > burnt_out) continue;
      const Curve curve = [&](double shown) { return undo(from_filmic(shown), texel[3]); };
      const Vec3 axis = axis_at(axes, claim.element, curve);
      const Vec3 brighter = axis_at(axes, claim.element, [&](double shown) { return curve(shown + doubt); });
      ++legible;
      restored += std::abs(norm(axis) - 1) < max(0.1, norm(brighter - axis)) ? 1 : 0;
    }
    return 10 * restored > 9 * legible;
  };
  return is_undone_by([](double light, double /*alpha*/) { return light; }) ||
         is_undone_by([](double light, double alpha) { return light * alpha; }) ||
         is_undone_by([](double light, double /*alpha*/) { return to_srgb(light); });
}

Fault length_fault(std::span<const Claim> claims, const NamedTexture& axes, std::span<const int> bad) {
  const std::string evidence = fmt::format("in {}, the XVectors of {} are not of unit length", axes.file,
                                           some_of(bad, claims.size(), "elements"));
  const auto is_undone_by = [&](const Curve& curve) {
    return 4 * not_of_unit_length(claims, axes.texture, curve, 0.06).size() < bad.size();
  };
  if (2 * bad.size() <= claims.size()) return filtered_fault(evidence);
  if (is_saved_through_filmic(claims, axes.texture)) {
    return {"view_transform", evidence + ": it was saved through Blender's Filmic view transform",
            "In Blender, make it an image of 8 bits, with Non-Color as its colour space, and save it with "
            "Save As Render off: from a script, with save() and not save_render()"};
  }
  if (std::ranges::none_of(gamma_curves(), is_undone_by)) return filtered_fault(evidence);
  return {"gamma", evidence + ": it has been gamma-converted",
          "Save it with no colour management, and import it with sRGB off"};
}

// Away from the middle of their own vertices.
std::vector<int> pointing_back(std::span<const Claim> claims, const FloatTexture& axes, bool is_flipped) {
  std::vector<int> found;
  for (const Claim& claim : claims) {
    const int texel = is_flipped ? with_v_flipped({claim.element}, axes).front() : claim.element;
    if (dot(normalized(axis_at(axes, texel, as_it_is)), normalized(claim.bounds.centre() - claim.pivot)) <
        0.3)
      found.push_back(claim.element);
  }
  return found;
}

// The shader divides by them. Only a lost alpha is told, since tools measure an extent in several ways.
void check_extents(std::span<const Claim> claims, const NamedTexture& axes, Verdict& verdict) {
  const auto alpha_of = [&](const Claim& claim) { return axes.texture.texels[claim.element][3]; };
  const float alpha = alpha_of(claims.front());
  const auto is_belied_by = [&](const Claim& claim) {
    const double size = claim.bounds.longest_side();  // cm
    return (alpha == 0 && size > 32) || (alpha == 1 && size < 1000);
  };
  if (std::ranges::count(claims, alpha, alpha_of) < std::ssize(claims) ||
      std::ranges::none_of(claims, is_belied_by))
    return;
  verdict.faults.push_back(
      {"texture_format",
       fmt::format("{} has lost its alpha, so every element has an extent of {} m", axes.file,
                   alpha == 0 ? "0" : "20.48"),
       "Save it with 32 bits a texel, and in alpha each element's length divided by 2048 cm"});
}

void check_axes(std::span<const Claim> claims, const NamedTexture& axes, Verdict& verdict) {
  const FloatTexture& texture = axes.texture;
  const auto is_within_alpha = [&](const Claim& claim) {
    const auto [r, g, b, a] = texture.texels[claim.element];
    return std::max({r, g, b}) <= a;
  };
  if (!not_of_unit_length(claims, texture, as_it_is, 0.03).empty() &&
      std::ranges::all_of(claims, is_within_alpha) &&
      std::ranges::any_of(claims, [&](const Claim& claim) { return texture.texels[claim.element][3] < 1; }))
    return verdict.faults.push_back(premultiplied_fault(axes.file, "XVectors"));
  const std::vector<int> back =
      far_elements(claims).empty() ? pointing_back(claims, texture, false) : std::vector<int>();
  const bool are_turned = 8 * back.size() > claims.size() && back.size() > 2;
  if (are_turned && 4 * pointing_back(claims, texture, true).size() < back.size())
    return verdict.faults.push_back(flipped_fault(axes.file));

  if (const std::vector<int> bad = not_of_unit_length(claims, texture, as_it_is, 0.03); !bad.empty())
    return verdict.faults.push_back(length_fault(claims, axes, bad));
  if (!are_turned) return;
  verdict.faults.push_back(
      {"wrong_axes",
       fmt::format("in {}, the XVectors of {} do not point along them", axes.file,
                   some_of(back, claims.size(), "elements")),
       "Bake each from its pivot toward its tip, in Unreal's axes, which are left-handed with z up"});
}

}  // namespace

void check_pivot_painter(const Surface& surface, const NamedTexture& pivots,
                         const std::optional<NamedTexture>& axes, Verdict& verdict) {
  const FloatTexture& texture = pivots.texture;
  if (!check_float_texture(pivots, verdict)) return;
  const bool are_alike =
      axes && axes->texture.width == texture.width && axes->texture.height == texture.height;
  if (axes && !are_alike) {
    verdict.faults.push_back(
        filtered_fault(fmt::format("{} has {} x {} texels and {} has {} x {}", pivots.file, texture.width,
                                   texture.height, axes->file, axes->texture.width, axes->texture.height)));
    // If the UVs suit the XVectors, it is the pivots that were resized, and nothing can be read from them.
    Verdict by_axes;
    check_lookups(surface, axes->texture.width, axes->texture.height, by_axes);
    if (by_axes.faults.empty()) return;
  }
  const std::vector<int> texels = check_lookups(surface, texture.width, texture.height, verdict);
  if (texels.empty()) return;
  const auto claims_for = [&](std::span<const int> own) {
    return claims_of(surface, own, [&](int texel) { return rgb_of(texture.texels[texel]); });
  };
  const std::vector<Claim> claims = claims_for(texels);
  verdict.elements = static_cast<int>(claims.size());
  // Whether the UVs or the rows are flipped decides what the parents mean, so those wait for the mend.
  if (20 * far_elements(claims_for(with_v_flipped(texels, texture))).size() < far_elements(claims).size())
    return verdict.faults.push_back(flipped_fault(pivots.file));
  // Where the UVs miss their texels, what they read there says nothing more.
  const bool are_lookups_sound = std::ranges::count(verdict.faults, "uvs_off_centre", &Fault::kind) == 0;
  if (!are_lookups_sound && !far_elements(claims).empty()) return;
  if (check_places(claims, pivots, verdict)) check_parents(surface, texels, texture, claims, verdict);
  if (!axes || !are_alike) return;
  check_axes(claims, *axes, verdict);
  check_extents(claims, *axes, verdict);
}

}  // namespace bough
