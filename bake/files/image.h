#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bough {

using Pixel = std::array<std::uint8_t, 4>;  // sRGB and alpha

inline constexpr int largest_image_side = 8192;  // that is read

struct Image {
  int width = 0, height = 0;
  std::vector<Pixel> pixels;  // row by row, from the top

  Pixel& at(int x, int y) { return pixels[static_cast<std::size_t>(y) * width + x]; }
  const Pixel& at(int x, int y) const { return pixels[static_cast<std::size_t>(y) * width + x]; }
};

enum class Alpha : std::uint8_t { dropped, kept };

// The bytes of their files.
std::string as_png(const Image& image, Alpha alpha = Alpha::dropped);
std::string as_tga(const Image& image);
// From the bytes of a PNG, JPEG, TGA or BMP file. Empty for anything else, or if it is too large.
std::optional<Image> decode_image(std::span<const std::uint8_t> bytes);

}  // namespace bough
