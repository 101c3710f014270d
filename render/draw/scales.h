#pragma once

#include <array>

#include "core/vec3.h"
#include "render/draw/staging.h"

namespace bough::render {

// Colours, in sRGB. Each ramp runs one way in lightness, and the rest are Okabe and Ito's, so that all can be
// told apart without full colour vision.

constexpr Vec3f srgb(unsigned hex) {
  return Vec3f{static_cast<float>(hex >> 16U), static_cast<float>((hex >> 8U) & 0xffU),
               static_cast<float>(hex & 0xffU)} /
         255.0F;
}

using Ramp = std::array<Vec3f, 7>;  // evenly spaced, from zero to the top of a scale

inline constexpr Ramp tree_ramp{srgb(0x1b1464), srgb(0x5c1a8c), srgb(0x9c2a82), srgb(0xd44a5c),
                                srgb(0xf47c32), srgb(0xfcb826), srgb(0xf8f060)};
inline constexpr Ramp speed_ramp{srgb(0x16082e), srgb(0x3b1670), srgb(0x5a3aa8), srgb(0x4a7fcc),
                                 srgb(0x7dbbe0), srgb(0xb4dcee), srgb(0xdcf0f8)};
inline constexpr Ramp vorticity_ramp{srgb(0xe4eef5), srgb(0xb9cde6), srgb(0x9aa3d4), srgb(0x8c73bc),
                                     srgb(0x84449e), srgb(0x6e1a72), srgb(0x3c0640)};
// One for each level.
inline constexpr Ramp level_colours{srgb(0x440154), srgb(0x21918c), srgb(0x7ad151), srgb(0xfde725)};

inline constexpr Vec3f physics_colour = srgb(0x0072b2), model_colour = srgb(0xf08c00);
inline constexpr Vec3f xvector_colour = srgb(0xcc79a7), ink = srgb(0x18202a), paper = srgb(0xffffff);

// What the colours of a picture stand for.

struct Scale {
  std::string title, unit;
  Ramp ramp;
  double top = 1;  // it starts at zero
};

// Empty if the view has none.
std::optional<Scale> tree_scale(const Frame& frame, const ViewSection& view, const Staging& staging);
std::optional<Scale> slice_scale(const Frame& frame, const ViewSection& view, const Staging& staging);

// m/s at a height (m): the strongest mean wind that a scene is set to have.
double usual_speed(const WindSection& wind, double height);
// The next number that is short to write, and so is its half.
double rounded_up(double value);

}  // namespace bough::render
