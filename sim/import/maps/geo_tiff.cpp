// The only file that sees libtiff, libgeotiff and PROJ.

#include <fmt/core.h>
#include <geo_normalize.h>
#include <geotiffio.h>
#include <proj.h>
#include <xtiffio.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "core/table.h"
#include "core/text.h"
#include "core/units.h"
#include "sim/import/maps/heightmap.h"

namespace bough {
namespace {

constexpr float no_height = std::numeric_limits<float>::quiet_NaN();
// m. The US survey foot is taken for it too, so that a stem map in the same feet keeps its place on the map.

constexpr double earths_radius = 6'378'137;  // m

struct SampleType {
  std::uint16_t format, bits;
  double (*read)(const std::uint8_t* bytes);
};

template <class Number>
constexpr SampleType sample_type(std::uint16_t format) {
  return {format, 8 * sizeof(Number), [](const std::uint8_t* bytes) {
            Number value{};
            std::memcpy(&value, bytes, sizeof value);
            return static_cast<double>(value);
          }};
}

constexpr std::array sample_types{
    sample_type<std::uint8_t>(SAMPLEFORMAT_UINT),  sample_type<std::int8_t>(SAMPLEFORMAT_INT),
    sample_type<std::uint16_t>(SAMPLEFORMAT_UINT), sample_type<std::int16_t>(SAMPLEFORMAT_INT),
    sample_type<std::uint32_t>(SAMPLEFORMAT_UINT), sample_type<std::int32_t>(SAMPLEFORMAT_INT),
    sample_type<float>(SAMPLEFORMAT_IEEEFP),       sample_type<double>(SAMPLEFORMAT_IEEEFP)};

int keep_first_fault(TIFF* /*tiff*/, void* fault, const char* /*module*/, const char* format,
                     va_list values) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  if (auto& kept = *static_cast<std::string*>(fault); kept.empty()) kept = text.data();
  return 1;
}

class GeoTiff {
 public:
  explicit GeoTiff(const TerrainSection& terrain) : terrain_(terrain) {
    XTIFFInitialize();
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_fault, &fault_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_first_fault, &unheard_);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 30);
    tiff_.reset(TIFFOpenExt(terrain.heightmap.c_str(), "r", options.get()));
    if (tiff_) keys_.reset(GTIFNew(tiff_.get()));
    if (!keys_) refuse_as_damaged();
    is_defined_ = GTIFGetDefn(keys_.get(), &definition_) != 0;
  }

  Raster read() {
    Raster raster = outline();
    const bool is_north_first = place(raster);
    read_values(raster, is_north_first);
    const bool has_margins = clear_margins(raster);
    if (!terrain_.cell_size) require_metres(raster, has_margins ? "-srcnodata 0 " : "");
    convert(raster);
    return raster;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", terrain_.heightmap.string(), cause));
  }

  [[noreturn]] void refuse_as_damaged() const {
    refuse(fmt::format("this TIFF is damaged or cut short{}. Export it again",
                       fault_.empty() ? "" : ", as libtiff says " + in_quotes(fault_)));
  }

  template <class Value>
  Value field(std::uint32_t tag) const {
    Value value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  // One of GDAL's tags. libtiff hands over its length too, unless its version knows the tag.
  std::string text_field(std::uint32_t tag) const {
    const TIFFField* known = TIFFFindField(tiff_.get(), tag, TIFF_ASCII);
    const char* text = nullptr;
    std::uint32_t length = 0;
    if (known == nullptr) return {};
    if (TIFFFieldPassCount(known) == 0) return TIFFGetField(tiff_.get(), tag, &text) != 0 ? text : "";
    if (TIFFGetField(tiff_.get(), tag, &length, &text) == 0 || text == nullptr) return {};
    return {text, strnlen(text, length)};
  }

  // 0 if it is absent.
  int key(geokey_t name) const {
    std::uint16_t value = 0;
    GTIFKeyGetSHORT(keys_.get(), name, &value, 0, 1);
    return value;
  }

  Raster outline() const {
    const auto columns = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const auto rows = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    if (columns == 0 || rows == 0) refuse_as_damaged();
    if (1.0 * columns * rows > most_raster_values) {
      refuse(
          fmt::format("it has {} x {} values, but the limit is {:.0f} in all. Crop it, as with "
                      "`gdal_translate -projwin`",
                      columns, rows, most_raster_values));
    }
    const auto bands = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const auto colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    if (colours != PHOTOMETRIC_MINISBLACK && colours != PHOTOMETRIC_MINISWHITE)
      refuse("it is a picture in colour, and holds no heights. Export the elevation model itself");
    if (bands != 1)
      refuse(
          fmt::format("it has {} bands. Take out that of the heights, as with `gdal_translate -b 1`", bands));
    return {static_cast<int>(columns), static_cast<int>(rows)};
  }

  // In the map's own unit. Returns whether the file's first row is the northern one.
  bool place(Raster& raster) const {
    // A point's coordinates are those of its cell's middle.
    const double shift = key(GTRasterTypeGeoKey) == RasterPixelIsPoint ? -0.5 : 0;
    bool is_placed = true;
    const auto on_map = [&](int column, int row) {
      Vec3 point{column + shift, row + shift, 0};
      is_placed = is_placed && GTIFImageToPCS(keys_.get(), &point.x, &point.y) != 0;
      return point;
    };
    const Vec3 first = on_map(0, 0);
    const Vec3 along = on_map(raster.columns, 0) - first;
    const Vec3 down = on_map(0, raster.rows) - first;
    if (!is_placed && terrain_.cell_size) return true;
    if (!is_placed)
      refuse(
          "this TIFF has no georeference. Set terrain.cell_size, and terrain.position unless it starts at "
          "zero. "
          "If a .tfw file holds it, `gdal_translate IN.tif OUT.tif` puts that in");
    raster.corner = {first.x, first.y + min(down.y, 0.0), 0};
    raster.width = along.x / raster.columns;
    raster.depth = std::abs(down.y) / raster.rows;
    const auto is_sound = [](double side) { return std::abs(side) >= 1e-9 && std::abs(side) <= 1e5; };
    if (along.y != 0 || down.x != 0 || along.x < 0)
      refuse("its rows do not run from west to east. `gdalwarp IN.tif OUT.tif` turns it north up");
    if (!is_sound(raster.width) || !is_sound(raster.depth) || !(norm(raster.corner) < 1e8))
      refuse("its georeference puts it beyond any map. Export it again");
    return down.y < 0;
  }

  const SampleType& type() const {
    const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    for (const SampleType& type : sample_types) {
      if (type.format == format && type.bits == bits) return type;
    }
    refuse(fmt::format(
        "its values of {} bits are of no usual kind. Convert them with `gdal_translate -ot Float32`", bits));
  }

  // No land has the usual marks of a gap for a height, so they need not be declared.
  float height_of(double value) const {
    if (!(std::abs(value) < 1e9)) return no_height;
    const auto height = static_cast<float>(value);
    const bool is_gap = no_data_ ? height == static_cast<float>(clamp(*no_data_, -1e9, 1e9))
                                 : height == 32767 || height == 65535;
    return is_gap || std::ranges::count(usual_gap_marks, height) > 0 ? no_height : height;
  }

  // A strip is a tile as wide as the image.
  void read_values(Raster& raster, bool is_north_first) {
    no_data_ = parse_number(trimmed(text_field(TIFFTAG_GDAL_NODATA)));
    const SampleType& sample = type();
    const bool is_tiled = TIFFIsTiled(tiff_.get()) != 0;
    const std::int64_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : raster.columns;
    const std::int64_t depth =
        is_tiled ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                 : min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), raster.rows);
    if (width == 0 || depth == 0 ||
        static_cast<double>(width) * static_cast<double>(depth) > most_raster_values)
      refuse_as_damaged();
    const std::int64_t bytes = sample.bits / 8;
    std::vector<std::uint8_t> block(width * depth * bytes);
    raster.values.assign(raster.index(0, raster.rows), no_height);
    std::uint32_t number = 0;
    for (std::int64_t top = 0; top < raster.rows; top += depth) {
      const std::int64_t rows = min(depth, raster.rows - top);
      for (std::int64_t left = 0; left < raster.columns; left += width, ++number) {
        if (!read_block(number, block, rows * width * bytes)) continue;
        for (std::int64_t row = 0; row < rows; ++row) {
          const auto from_south = static_cast<int>(is_north_first ? raster.rows - 1 - top - row : top + row);
          float* heights = &raster.values[raster.index(static_cast<int>(left), from_south)];
          for (std::int64_t column = 0; column < min(width, raster.columns - left); ++column)
            heights[column] = height_of(sample.read(&block[(row * width + column) * bytes]));
        }
      }
    }
  }

  // False for one that a sparse file leaves out, as it has no data.
  bool read_block(std::uint32_t number, std::vector<std::uint8_t>& block, std::int64_t needed) const {
    if (TIFFGetStrileByteCount(tiff_.get(), number) == 0 && fault_.empty()) return false;
    const auto read = TIFFIsTiled(tiff_.get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    if (read(tiff_.get(), number, block.data(), std::ssize(block)) < needed) refuse_as_damaged();
    return true;
  }

  // Warping fills the corners of a map with 0, and need not say so. High land has no such sea beside it.
  bool clear_margins(Raster& raster) const {
    constexpr float lowest_inland = 100;
    std::vector<float>& heights = raster.values;
    const auto zeros = std::ranges::count(heights, 0.0F);
    const std::array corners{heights.front(), heights[raster.columns - 1], heights.end()[-raster.columns],
                             heights.back()};
    if (no_data_ || std::ranges::count(corners, 0.0F) == 0 || 2 * zeros > std::ssize(heights) ||
        std::ranges::any_of(heights, [](float height) { return height != 0 && height < lowest_inland; }))
      return false;
    std::ranges::replace(heights, 0.0F, no_height);
    return true;
  }

  void require_metres(const Raster& raster, const std::string& options) const {
    const int model = key(GTModelTypeGeoKey);
    if (model == ModelTypeGeographic)
      refuse_unprojected(terrain_.heightmap, in_degrees(raster, "it is in degrees", options));
    if (model != ModelTypeProjected && seems_to_be_in_degrees(raster)) {
      refuse_unprojected(terrain_.heightmap,
                         in_degrees(raster, "its cells seem to be degrees", "-s_srs EPSG:4326 " + options));
    }
    const double unit = unit_in_plan();
    const Vec3 middle =
        raster.corner + 0.5 * Vec3{raster.columns * raster.width, raster.rows * raster.depth, 0};
    const double step = 100 / unit;
    const std::optional<Vec3> here = degrees_at(middle);
    const std::optional<Vec3> east = degrees_at(middle + Vec3{step, 0, 0});
    const std::optional<Vec3> north = degrees_at(middle + Vec3{0, step, 0});
    if (!here || !east || !north) return;
    // Of a metre on the map, on the ground. National grids keep it within 3 %.
    const auto scale_to = [&](const Vec3& there) {
      const double along = std::remainder(there.x - here->x, 360) * std::cos(radians(here->y));
      return earths_radius * radians(std::hypot(along, there.y - here->y)) / 100;
    };
    const double scale =
        std::abs(scale_to(*east) - 1) > std::abs(scale_to(*north) - 1) ? scale_to(*east) : scale_to(*north);
    if (!(std::abs(scale - 1) > 0.04)) return;
    const std::string cause = fmt::format("it is in {}, whose metre is {:.2f} m on the ground",
                                          is_web_mercator() ? "Web Mercator" : "a projection", scale);
    refuse_unprojected(terrain_.heightmap, {cause, *here, raster.width * unit * scale, options});
  }

  // Esri names it, and gives it no code.
  bool is_web_mercator() const {
    constexpr int code = 3857;
    std::array<char, 2000> citation{};
    for (const geokey_t name : {PCSCitationGeoKey, GTCitationGeoKey}) {
      GTIFKeyGetASCII(keys_.get(), name, citation.data(), citation.size());
      const Words words = words_of(citation.data());
      if (holds(words, "mercator") && holds(words, "web pseudo auxiliary")) return true;
    }
    return key(ProjectedCSTypeGeoKey) == code;
  }

  // East and north, of a point of the map; empty if its projection is not known.
  std::optional<Vec3> degrees_at(Vec3 point) const {
    if (is_web_mercator())
      return 180 / pi * Vec3{point.x / earths_radius, std::atan(std::sinh(point.y / earths_radius)), 0};
    GTIFDefn definition = definition_;
    const bool is_known =
        is_defined_ && definition.Model == ModelTypeProjected && definition.CTProjection != KvUserDefined;
    if (!is_known || GTIFProj4ToLatLong(&definition, 1, &point.x, &point.y) == 0 ||
        !std::isfinite(point.x + point.y))
      return std::nullopt;
    return point;
  }

  // m, by PROJ's record of the vertical system that the file names; 0 if it has none.
  double unit_of_vertical_system() const {
    const int code = key(VerticalCSTypeGeoKey);
    if (code == 0) return 0;
    auto* context = static_cast<PJ_CONTEXT*>(GTIFGetPROJContext(keys_.get(), 1, nullptr));
    proj_log_level(context, PJ_LOG_NONE);
    using Object = std::unique_ptr<PJ, PJ* (*)(PJ*)>;
    const Object system(proj_create(context, fmt::format("EPSG:{}", code).c_str()), proj_destroy);
    if (!system || proj_get_type(system.get()) != PJ_TYPE_VERTICAL_CRS) return 0;
    const Object axes(proj_crs_get_coordinate_system(context, system.get()), proj_destroy);
    double unit = 0;
    proj_cs_get_axis_info(context, axes.get(), 0, nullptr, nullptr, nullptr, &unit, nullptr, nullptr,
                          nullptr);
    return std::abs(unit - metres_per_foot) < 1e-5 ? metres_per_foot : unit;
  }

  // m in one unit of x and y.
  double unit_in_plan() const {
    const bool is_stated = is_defined_ && definition_.Model == ModelTypeProjected;
    const double unit = is_stated ? definition_.UOMLengthInMeters : 1;
    if (std::isnan(unit) || unit < 1e-3 || unit > 1e4)
      refuse("its georeference has no usual unit of length. Export it again");
    return std::abs(unit - metres_per_foot) < 1e-5 ? metres_per_foot : unit;
  }

  // m in one unit of height. `named` is GDAL's word for it, or empty.
  double unit_of_heights(std::string_view named) const {
    if (terrain_.height_scale) return 1;
    const int code = key(VerticalUnitsGeoKey);
    const Words words = words_of(named);
    if (code == Linear_Foot || code == Linear_Foot_US_Survey || holds(words, "ft foot feet"))
      return metres_per_foot;
    if (const std::optional<double> metres = code == Linear_Meter ? 1 : metres_in(named)) return *metres;
    if (const double unit = unit_of_vertical_system(); unit > 0) return unit;
    if (code == 0 && named.empty() && unit_in_plan() == 1) return 1;
    refuse(fmt::format("{}. Set terrain.height_scale to the metres in one, such as 1, or 0.3048 for feet",
                       code == 0 && named.empty() ? "its plan is not in metres, and its heights name no unit"
                                                  : "the unit of its heights is unknown"));
  }

  void convert(Raster& raster) const {
    const double unit = unit_in_plan();
    raster.corner = unit * raster.corner;
    raster.width *= unit;
    raster.depth *= unit;

    pugi::xml_document metadata;
    metadata.load_string(text_field(TIFFTAG_GDAL_METADATA).c_str());
    const auto item = [&](const char* role) {
      return metadata.child("GDALMetadata").find_child_by_attribute("Item", "role", role).text();
    };
    const double scale = item("scale").as_double(1);
    const double offset = item("offset").as_double(0);
    const double height_unit = unit_of_heights(trimmed(item("unittype").as_string()));
    for (float& height : raster.values) {
      const double metres = height_unit * (scale * height + offset);
      height = std::abs(metres) <= 1e6 ? static_cast<float>(metres) : no_height;
    }
  }

  const TerrainSection& terrain_;
  std::string fault_, unheard_;  // libtiff's first error and warning
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  std::unique_ptr<GTIF, void (*)(GTIF*)> keys_{nullptr, GTIFFree};
  GTIFDefn definition_{};
  bool is_defined_ = false;
  std::optional<double> no_data_;
};

}  // namespace

bool starts_as_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr std::array marks{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};  // the last two of BigTIFF
  return std::ranges::count(marks, bytes.substr(0, 4)) > 0;
}

Raster read_geo_tiff(const TerrainSection& terrain) { return GeoTiff(terrain).read(); }

}  // namespace bough
