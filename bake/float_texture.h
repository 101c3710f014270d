#pragma once

// Textures of data, and the ways that numbers are packed into them and into UVs.

#include <cmath>

#include "core/srgb.h"
#include "sim/tree/surface.h"

namespace bough {

struct FloatTexture {
  std::string name;  // of its sampler
  int width = 0, height = 0;
  std::vector<Rgba> texels;  // row by row, from v = 0
  bool is_filtered = false;  // bilinear and repeating; otherwise it is read by the texel
};

inline Rgba texel_of(const Vec3f& rgb, float alpha = 0) { return {rgb.x, rgb.y, rgb.z, alpha}; }
inline Vec3 rgb_of(const Rgba& texel) { return {texel[0], texel[1], texel[2]}; }

// As near to a square as a width of a power of two allows. Spare texels are zero.
FloatTexture in_rows(std::string name, std::vector<Rgba> texels);

// Of a file of them, such as the modal model's filters.
std::vector<float> floats_in(std::string_view bytes);

// The value of the half float whose bits are index + 1024. A float can go on past the largest half.
float packed_index(int index);
inline constexpr int packed_index_bias = 1024;

inline constexpr float longest_extent = 2048;  // cm, of a Pivot Painter element

// The middle of a texel, as a UV.
Uv texel_centre(int index, int width, int height);
// A number in a UV set is a texel of a grid with this side, which even half floats hit. See index_at() in
// turns.glsl.
inline constexpr int lookup_side = 1024;
// UVs that it turns into those numbers.
std::vector<Uv> lookups_of(std::span<const int> numbers);

// Between metres in our axes, and centimetres in Unreal's.
inline Vec3 to_unreal(const Vec3& v) { return 100 * Vec3{v.x, -v.y, v.z}; }
inline Vec3 from_unreal(const Vec3& v) { return Vec3{v.x, -v.y, v.z} / 100; }

}  // namespace bough
