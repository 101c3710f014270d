#include "bake/files/image.h"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>

namespace bough {

namespace {

void append(void* all, void* more, int size) {
  static_cast<std::string*>(all)->append(static_cast<const char*>(more), size);
}

}  // namespace

std::string as_png(const Image& image, Alpha alpha) {
  const int channels = alpha == Alpha::kept ? 4 : 3;
  std::vector<std::uint8_t> values;
  values.reserve(channels * image.pixels.size());
  for (const Pixel& pixel : image.pixels)
    values.insert(values.end(), pixel.begin(), pixel.begin() + channels);
  std::string bytes;
  if (stbi_write_png_to_func(append, &bytes, image.width, image.height, channels, values.data(), 0) == 0)
    throw std::bad_alloc();
  return bytes;
}

std::string as_tga(const Image& image) {
  std::string bytes;
  stbi_write_tga_to_func(append, &bytes, image.width, image.height, 4, image.pixels.data());
  return bytes;
}

std::optional<Image> decode_image(std::span<const std::uint8_t> bytes) {
  const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), std::numeric_limits<int>::max()));
  Image image;
  int channels = 0;
  if (stbi_info_from_memory(bytes.data(), size, &image.width, &image.height, &channels) == 0 ||
      std::max(image.width, image.height) > largest_image_side)
    return std::nullopt;
  const std::unique_ptr<stbi_uc, void (*)(void*)> decoded(
      stbi_load_from_memory(bytes.data(), size, &image.width, &image.height, &channels, 4), stbi_image_free);
  if (!decoded || image.width <= 0 || image.height <= 0) return std::nullopt;
  image.pixels.resize(static_cast<std::size_t>(image.width) * image.height);
  std::memcpy(image.pixels.data(), decoded.get(), std::span(image.pixels).size_bytes());
  return image;
}

}  // namespace bough
