#include "bake/files/texture_file.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <webp/decode.h>
#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace bough {
namespace {

void append(void* all, void* more, int size) {
  static_cast<std::string*>(all)->append(static_cast<const char*>(more), size);
}

// The only file that sees OpenEXR.

constexpr std::size_t most_image_bytes = 1U << 29U;

std::uint8_t byte_of(float value) {
  return static_cast<std::uint8_t>(std::lround(255 * clamp(value, 0.0F, 1.0F)));
}

std::string as_exr(const FloatTexture& texture) {
  std::vector<Imf::Rgba> halves;
  halves.reserve(texture.texels.size());
  for (const auto& [r, g, b, a] : texture.texels) halves.emplace_back(r, g, b, a);
  Imf::StdOSStream stream;
  {
    Imf::Header header(texture.width, texture.height);
    header.compression() = Imf::ZIP_COMPRESSION;
    Imf::RgbaOutputFile file(stream, header, Imf::WRITE_RGBA);
    file.setFrameBuffer(halves.data(), 1, texture.width);
    file.writePixels(texture.height);
  }
  return stream.str();
}

TextureFile from_exr(const std::string& bytes) {
  Imf::Header::setMaxImageSize(largest_image_side, largest_image_side);
  Imf::Header::setMaxTileSize(largest_image_side, largest_image_side);
  Imf::StdISStream stream;
  stream.str(bytes);
  Imf::InputFile file(stream);
  const Imf::Header& header = file.header();
  const Imath::Box2i window = header.dataWindow();
  if (header.channels().findChannel("R") == nullptr) throw InputError("it has no channel named R");

  TextureFile read{{.width = window.size().x + 1, .height = window.size().y + 1},
                   true,
                   header.channels().findChannel("A") != nullptr,
                   header.compression() > Imf::PXR24_COMPRESSION};
  FloatTexture& texture = read.texture;
  texture.texels.resize(static_cast<std::size_t>(texture.width) * texture.height);
  Imf::FrameBuffer buffer;
  float* first = texture.texels.front().data();
  for (const char* channel : {"R", "G", "B", "A"})
    buffer.insert(channel,
                  Imf::Slice::Make(Imf::FLOAT, first++, window, sizeof(Rgba), sizeof(Rgba) * texture.width));
  file.setFrameBuffer(buffer);
  file.readPixels(window.min.y, window.max.y);
  return read;
}

std::optional<Image> from_webp(std::span<const std::uint8_t> bytes, Image image) {
  if (std::max(image.width, image.height) > largest_image_side) return std::nullopt;
  image.pixels.resize(static_cast<std::size_t>(image.width) * image.height);
  if (WebPDecodeRGBAInto(bytes.data(), bytes.size(), image.pixels.front().data(),
                         std::span(image.pixels).size_bytes(), 4 * image.width) == nullptr)
    return std::nullopt;
  return image;
}

std::optional<Image> decoded(std::string_view bytes) {
  return decode_image({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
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
  // The footer of version 2. Some readers look for it, and fail on a file that is shorter than it.
  return bytes.append(8, '\0').append("TRUEVISION-XFILE.").append(1, '\0');
}

std::optional<Image> decode_image(std::span<const std::uint8_t> bytes) {
  const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), std::numeric_limits<int>::max()));
  Image image;
  if (size > 0 && bytes.front() == 'R' &&
      WebPGetInfo(bytes.data(), bytes.size(), &image.width, &image.height) != 0)
    return from_webp(bytes, image);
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

float as_half(float value) { return Imath::half(value); }

Rgba as_halves(const Rgba& texel) {
  return {as_half(texel[0]), as_half(texel[1]), as_half(texel[2]), as_half(texel[3])};
}

float as_byte(float value) { return static_cast<float>(byte_of(value)) / 255; }

std::uint16_t half_bits(float value) { return Imath::half(value).bits(); }

std::string encode_texture(const std::filesystem::path& name, const FloatTexture& texture) {
  if (max(texture.width, texture.height) > largest_image_side) {
    throw InputError(
        fmt::format("{} would have {} x {} texels, but the limit is {} a side. Bake a coarser tree",
                    name.string(), texture.width, texture.height, largest_image_side));
  }
  if (name.extension() == ".exr") {
    const auto fits = [](float value) { return std::isfinite(as_half(value)); };
    if (std::ranges::all_of(texture.texels,
                            [&](const Rgba& texel) { return std::ranges::all_of(texel, fits); }))
      return as_exr(texture);
    throw InputError(name.string() +
                     " cannot hold a place more than 655 m from the origin. Check tree.units");
  }
  Image image{texture.width, texture.height};
  for (const auto& [r, g, b, a] : texture.texels)
    image.pixels.push_back({byte_of(r), byte_of(g), byte_of(b), byte_of(a)});
  return as_tga(image);
}

TextureFile read_texture(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file, most_image_bytes);
  if (bytes.starts_with("v/1\x01")) {
    try {
      return from_exr(bytes);
    } catch (const std::exception& error) {
      throw InputError(
          fmt::format("{}: the EXR cannot be read ({}); export it again", file.string(), error.what()));
    }
  }
  const std::optional<Image> image = decoded(bytes);
  if (!image) {
    throw InputError(fmt::format("{}: it is not a whole EXR, TGA or PNG of at most {} texels a side",
                                 file.string(), largest_image_side));
  }
  TextureFile read{.texture = {.width = image->width, .height = image->height},
                   .is_lossy = bytes.starts_with("\xff\xd8")};
  for (const auto& [r, g, b, a] : image->pixels)
    read.texture.texels.push_back({r / 255.0F, g / 255.0F, b / 255.0F, a / 255.0F});
  return read;
}

std::string_view gltf_media_type(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return "image/png";
  if (bytes.starts_with("\xff\xd8\xff")) return "image/jpeg";
  if (bytes.starts_with("\xabKTX 20")) return "image/ktx2";
  return bytes.size() > 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP" ? "image/webp" : "";
}

std::string bytes_of(const Texture& texture) {
  return texture.embedded ? std::string(texture.embedded->begin(), texture.embedded->end())
                          : read_bytes(texture.path, most_image_bytes);
}

Image image_of(const Texture& texture) {
  std::optional<Image> image = decoded(bytes_of(texture));
  if (!image)
    throw InputError(texture.path +
                     ": it is not a PNG, JPEG, WebP, TGA or BMP of at most 8,192 pixels a side");
  return std::move(*image);
}

}  // namespace bough
