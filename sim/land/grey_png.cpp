#include <fmt/core.h>
#include <stb_image.h>
#include <memory>
#include <span>

#include "core/error.h"
#include "core/text.h"
#include "sim/land/raster.h"

namespace bough {
namespace {

// Of grey or red, green and blue, and then perhaps opacity. The weights are those of Rec. 601.
float grey_of(std::span<const stbi_us> pixel) {
  constexpr double white = 65535;
  if (pixel.size() % 2 == 0 && pixel.back() < white / 2) return std::numeric_limits<float>::quiet_NaN();
  const double grey = pixel.size() < 3 ? pixel[0] : 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
  return static_cast<float>(grey / white);
}

}  // namespace

bool is_png(const std::filesystem::path& file) { return first_bytes(file, 4) == "\x89PNG"; }

GreyImage read_grey_png(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file, std::size_t{1} << 30);
  if (!is_png(file)) throw InputError(file.string() + ": it is not a PNG. Save it as one, in grey");
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto size = static_cast<int>(bytes.size());
  const std::string damaged = file.string() + ": this PNG is damaged or cut short. Save it again";
  GreyImage image{.has_16_bits = stbi_is_16_bit_from_memory(data, size) != 0};
  Raster& raster = image.raster;
  int channels = 0;
  if (stbi_info_from_memory(data, size, &raster.columns, &raster.rows, &channels) == 0)
    throw InputError(damaged);
  if (1.0 * raster.columns * raster.rows > most_raster_values) {
    throw InputError(
        fmt::format("{}: it has {} x {} pixels, but the limit is {:.0f} in all. Crop or shrink it",
                    file.string(), raster.columns, raster.rows, most_raster_values));
  }
  const std::unique_ptr<stbi_us, void (*)(void*)> pixels(
      stbi_load_16_from_memory(data, size, &raster.columns, &raster.rows, &channels, 0), stbi_image_free);
  if (!pixels) throw InputError(damaged);
  raster.values.resize(raster.index(0, raster.rows));
  for (int row = 0; row < raster.rows; ++row) {
    for (int column = 0; column < raster.columns; ++column) {
      const std::span<const stbi_us> pixel(
          pixels.get() + channels * raster.index(column, raster.rows - 1 - row), channels);
      raster.values[raster.index(column, row)] = grey_of(pixel);
      image.has_colour = image.has_colour || (channels > 2 && (pixel[0] != pixel[1] || pixel[0] != pixel[2]));
    }
  }
  return image;
}

}  // namespace bough
