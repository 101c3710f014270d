#include "bake/float_texture.h"

#include <bit>
#include <cstring>

namespace bough {

FloatTexture in_rows(std::string name, std::vector<Rgba> texels) {
  const std::size_t width = std::bit_ceil(static_cast<std::size_t>(std::sqrt(texels.size())) + 2);
  const std::size_t height = (texels.size() + width - 1) / width;
  texels.resize(width * height);
  return {std::move(name), static_cast<int>(width), static_cast<int>(height), std::move(texels)};
}

std::vector<float> floats_in(std::string_view bytes) {
  std::vector<float> floats(bytes.size() / sizeof(float));
  if (!floats.empty()) std::memcpy(floats.data(), bytes.data(), floats.size() * sizeof(float));
  return floats;
}

float packed_index(int index) {
  constexpr std::uint32_t extra_bias = 112U << 10U;
  return std::bit_cast<float>((static_cast<std::uint32_t>(index + packed_index_bias) + extra_bias) << 13U);
}

Uv texel_centre(int index, int width, int height) {
  const int row = index / width;
  return {static_cast<float>((index % width + 0.5) / width), static_cast<float>((row + 0.5) / height)};
}

std::vector<Uv> lookups_of(std::span<const int> numbers) {
  std::vector<Uv> lookups;
  lookups.reserve(numbers.size());
  for (const int number : numbers) lookups.push_back(texel_centre(number, lookup_side, lookup_side));
  return lookups;
}

}  // namespace bough
