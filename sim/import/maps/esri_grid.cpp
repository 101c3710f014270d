#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "core/error.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/import/maps/heightmap.h"

namespace bough {
namespace {

constexpr auto grid_keywords =
    std::to_array<std::string_view>({"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter",
                                     "cellsize", "dx", "dy", "nodata_value"});

class GridReader {
 public:
  GridReader(const std::filesystem::path& file, std::string_view text) : file_(file), rest_(text) {}

  Raster read() {
    read_header();
    Raster raster = outline();
    const std::size_t count = raster.index(0, raster.rows);
    // A comma is a decimal mark, unless a row needs it to come to its length.
    if (words_in_line() < raster.columns && std::ranges::count(line(), ',') + 1 >= raster.columns)
      separators_ += ',';
    if (count > rest_.size()) refuse_length(raster, "too few");
    raster.values.resize(count);
    const auto none = static_cast<float>(header_.contains("nodata_value") ? header_["nodata_value"] : -9999);
    for (std::size_t n = 0; n < count; ++n) {
      const std::string_view word = next_word();
      if (word.empty()) refuse_length(raster, fmt::format("only {}", n));
      const auto value = static_cast<float>(number(word));
      const bool is_missing = value == none || std::isnan(value);
      if (!is_missing && (std::abs(value) > 1e6F || std::ranges::count(usual_gap_marks, value) > 0))
        refuse(fmt::format("{} is no height. If it marks a gap, give it as NODATA_value", in_quotes(word)));
      const auto row = static_cast<int>(n / raster.columns);
      raster.values[raster.index(static_cast<int>(n % raster.columns), raster.rows - 1 - row)] =
          is_missing ? std::numeric_limits<float>::quiet_NaN() : value;
    }
    if (!next_word().empty()) refuse_length(raster, "more");
    return raster;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", file_.string(), line_, cause));
  }

  [[noreturn]] void refuse_length(const Raster& raster, std::string_view found) const {
    refuse(fmt::format(
        "its header promises {} x {} values, but it has {}. Mend ncols and nrows, or export it again",
        raster.columns, raster.rows, found));
  }

  std::string_view line() const { return rest_.substr(0, rest_.find('\n')); }
  bool separates(char letter) const { return letter == ' ' || separators_.find(letter) != std::string::npos; }

  void skip_separators() {
    for (; !rest_.empty() && separates(rest_.front()); rest_.remove_prefix(1))
      line_ += rest_.front() == '\n' ? 1 : 0;
  }

  std::string_view next_word() {
    skip_separators();
    const auto length = static_cast<std::size_t>(
        std::ranges::find_if(rest_, [&](char letter) { return separates(letter); }) - rest_.begin());
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }

  int words_in_line() const {
    GridReader words(file_, line());
    int count = 0;
    for (std::string_view word; !(word = words.next_word()).empty();) count += word.ends_with(',') ? 0 : 1;
    return count;
  }

  double number(std::string_view word) const {
    double value = 0;
    if (const auto [end, fault] = std::from_chars(word.begin(), word.end(), value);
        end == word.end() && fault == std::errc())
      return value;
    if (const std::optional<double> parsed = parse_number(word)) return *parsed;
    refuse(fmt::format("{} is not a number", in_quotes(word)));
  }

  // It passes over any title, and ends at the first row of values.
  void read_header() {
    constexpr int longest_title = 20;  // lines
    for (skip_separators(); !rest_.empty(); skip_separators()) {
      const std::string_view whole = line();
      const std::string_view first = whole.substr(0, whole.find_first_of(" \t,;=:"));
      const std::string keyword = lower_case(first);
      if (std::ranges::count(grid_keywords, keyword) > 0) {
        std::string_view value =
            whole.substr(min(whole.find_first_not_of(" \t,;=:", first.size()), whole.size()));
        value = value.substr(0, value.find_last_not_of(" \t,;") + 1);
        if (!header_.emplace(keyword, number(value)).second) refuse(keyword + " is given twice");
      } else if (header_.empty() ? line_ > longest_title : is_number(first)) {
        return;
      } else if (!header_.empty() && !whole.starts_with('#') && keyword != "byteorder") {
        const auto meant = nearest_word(keyword, grid_keywords);
        refuse(fmt::format("{} is neither a keyword nor a number{}", in_quotes(first),
                           meant ? fmt::format(". Did you mean {}?", in_quotes(*meant)) : ""));
      }
      rest_.remove_prefix(whole.size());
    }
  }

  double required(const std::string& keyword, double low, double high) const {
    if (!header_.contains(keyword))
      throw InputError(fmt::format("{}: its header has no {}", file_.string(), keyword));
    const double value = header_.at(keyword);
    if (value >= low && value <= high) return value;
    throw InputError(fmt::format("{}: {} is {:g}, but must be from {:g} to {:g}", file_.string(), keyword,
                                 value, low, high));
  }

  double edge(const std::string& axis, double spacing) const {
    if (header_.contains(axis + "llcenter")) return required(axis + "llcenter", -1e8, 1e8) - spacing / 2;
    return required(axis + "llcorner", -1e8, 1e8);
  }

  Raster outline() const {
    if (header_.empty()) {
      throw InputError(file_.string() +
                       ": it is not a GeoTIFF, a PNG or an ESRI ASCII grid, which starts with ncols. "
                       "`gdal_translate IN OUT.tif` converts other rasters");
    }
    const double columns = required("ncols", 1, most_raster_values);
    const double rows = required("nrows", 1, most_raster_values);
    if (columns != std::floor(columns) || rows != std::floor(rows))
      throw InputError(file_.string() + ": ncols and nrows must be whole numbers");
    if (columns * rows > most_raster_values) {
      throw InputError(
          fmt::format("{}: it has {:.0f} x {:.0f} values, but the limit is {:.0f} in all. Crop it",
                      file_.string(), columns, rows, most_raster_values));
    }
    const bool is_square = !header_.contains("dx") && !header_.contains("dy");
    const double width = required(is_square ? "cellsize" : "dx", 1e-9, 1e5);
    const double depth = required(is_square ? "cellsize" : "dy", 1e-9, 1e5);
    return {static_cast<int>(columns),
            static_cast<int>(rows),
            {edge("x", width), edge("y", depth), 0},
            width,
            depth};
  }

  const std::filesystem::path& file_;
  std::string_view rest_;
  int line_ = 1;
  std::string separators_ = "\n\t;";
  std::map<std::string, double> header_;
};

}  // namespace

Raster parse_esri_grid(const std::filesystem::path& file, std::string_view text) {
  return GridReader(file, text).read();
}

}  // namespace bough
