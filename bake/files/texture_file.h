#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bake/float_texture.h"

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
// From the bytes of a PNG, JPEG, WebP, TGA or BMP file. Empty for anything else, or if it is too large.
std::optional<Image> decode_image(std::span<const std::uint8_t> bytes);

// What a half float, or a byte that stands for 0 to 1, keeps of a value.
float as_half(float value);
Rgba as_halves(const Rgba& texel);
float as_byte(float value);
std::uint16_t half_bits(float value);

// The bytes of a lossless OpenEXR file of half floats, or of a TGA, by the name's ending.
std::string encode_texture(const std::filesystem::path& name, const FloatTexture& texture);

struct TextureFile {
  FloatTexture texture;
  bool is_float = false, has_alpha = true, is_lossy = false;
};

// EXR, TGA or PNG, by its content. Throws an InputError that names the file.
TextureFile read_texture(const std::filesystem::path& file);

// Such as "image/png", if an image's file is of a kind that glTF holds as it is. Otherwise empty.
std::string_view gltf_media_type(std::string_view bytes);

// These two are of a material's image, and throw likewise.
std::string bytes_of(const Texture& texture);
Image image_of(const Texture& texture);

}  // namespace bough
