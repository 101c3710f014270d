#include "sim/import/maps/stem_sizes.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace bough {
namespace {

constexpr double foot = 0.3048;  // m
constexpr double inch = 0.0254;
constexpr double centimetre = 0.01;
constexpr double millimetre = 0.001;
constexpr double thickest_tree = 12;  // m; the thickest known is 11.6

// Medians, in the file's units. Slenderness is height over diameter.
struct UsualSizes {
  std::optional<double> height, diameter, slenderness;
  double thinnest = 0, thickest = 0;
};

UsualSizes usual_sizes(const std::vector<Stem>& stems) {
  std::vector<double> heights;
  std::vector<double> diameters;
  std::vector<double> ratios;
  for (const Stem& stem : stems) {
    if (stem.height) heights.push_back(*stem.height);
    if (stem.diameter) diameters.push_back(*stem.diameter);
    if (stem.height && stem.diameter) ratios.push_back(*stem.height / *stem.diameter);
  }
  return {median_of(heights), median_of(diameters), median_of(ratios),
          diameters.empty() ? 0 : std::ranges::min(diameters),
          diameters.empty() ? 0 : std::ranges::max(diameters)};
}

double unit_of_heights(const std::string& file, const SizeUnit& height, const SizeUnit& dbh,
                       const UsualSizes& usual) {
  if (height.stated) return *height.stated;
  // Whoever measures stems in inches measures heights in feet.
  const double unit = dbh.stated ? (dbh.stated == inch ? foot : 1) : height.customary.value_or(1);
  if (unit * usual.height.value_or(0) <= tallest_stand) return unit;
  throw InputError(
      fmt::format("{}: its heights name no unit, and their median of {:g} is too tall for {}. Set "
                  "scatter.height_units, or name the column as in height_ft",
                  file, usual.height.value_or(0), name_of_unit(unit)));
}

// A stand's median slenderness is within 25 to 160, less than the factor of ten between two units. The usual
// unit has the benefit of the doubt beyond that.
std::optional<double> unit_by_slenderness(double height_unit, double slenderness) {
  const auto is_within = [&](double unit, double least, double most) {
    return slenderness * height_unit / unit >= least && slenderness * height_unit / unit <= most;
  };
  if (height_unit == foot && is_within(inch, 16, 220)) return inch;
  if (is_within(centimetre, 16, 220)) return centimetre;
  for (const double unit : {millimetre, 1.0}) {
    if (is_within(unit, 25, 160)) return unit;
  }
  return std::nullopt;
}

std::optional<double> unit_by_thickness(const SizeUnit& dbh, const UsualSizes& usual) {
  const bool could_be_cm = usual.diameter <= 120 && usual.thickest <= 300 && usual.thickest >= 2.5;
  // A census in mm starts at 10, but so do some in cm.
  if (could_be_cm && dbh.customary == millimetre && usual.thinnest >= 10) return std::nullopt;
  if (could_be_cm && dbh.customary != inch) return centimetre;
  return usual.thickest >= 2.5 ? dbh.customary : std::nullopt;
}

double unit_of_diameters(const std::string& file, double height_unit, const SizeUnit& dbh,
                         const UsualSizes& usual, std::vector<std::string>& warnings) {
  if (dbh.stated || !usual.diameter) return dbh.stated.value_or(1);
  const std::optional<double> unit = usual.slenderness ? unit_by_slenderness(height_unit, *usual.slenderness)
                                                       : unit_by_thickness(dbh, usual);
  constexpr std::string_view mend = "Set scatter.dbh_units, or name the column as in dbh_mm";
  if (!unit) {
    throw InputError(fmt::format(
        "{}: its diameters name no unit, and a median of {:g} and a largest of {:g} do not show that they "
        "are cm{}. {}",
        file, *usual.diameter, usual.thickest, usual.slenderness ? " on trees of its heights" : "", mend));
  }
  if (!usual.slenderness || unit != centimetre)
    warnings.push_back(fmt::format("{}: its diameters are taken to be in {}. {}", file,
                                   unit == inch ? "inches" : name_of_unit(*unit), mend));
  return *unit;
}

void require_a_trees_size(const std::string& file, const Stem& stem) {
  const auto refuse = [&](const std::string& size, std::string_view keys) {
    throw InputError(fmt::format("{}: line {}: no tree is {}. Correct it, write NA, or set {}", file,
                                 stem.line, size, keys));
  };
  if (stem.height > tallest_tree)
    refuse(fmt::format("{:g} m tall", stem.height.value_or(0)), "scatter.height_units");
  if (stem.diameter > thickest_tree)
    refuse(fmt::format("{:g} m thick", stem.diameter.value_or(0)), "scatter.dbh_units");
  if (!stem.height || !stem.diameter) return;
  // In a sapling, breast height is at the very tip.
  constexpr double tallest_sapling = 3;  // m
  const double slenderness = *stem.height / *stem.diameter;
  if (slenderness < 1 || slenderness > (*stem.height > tallest_sapling ? 500 : 2000)) {
    refuse(fmt::format("{:g} m tall and {:g} m thick", *stem.height, *stem.diameter),
           "scatter.height_units and scatter.dbh_units");
  }
}

}  // namespace

std::optional<double> median_of(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

void convert_sizes(const ScatterSection& scatter, const SizeUnit& height, const SizeUnit& dbh,
                   std::vector<Stem>& stems, std::vector<std::string>& warnings) {
  const std::string file = scatter.stem_map.string();
  const UsualSizes usual = usual_sizes(stems);
  const double height_unit = unit_of_heights(file, height, dbh, usual);
  const double dbh_unit = unit_of_diameters(file, height_unit, dbh, usual, warnings);
  for (Stem& stem : stems) {
    if (stem.height) *stem.height *= height_unit;
    if (stem.diameter) *stem.diameter *= dbh_unit;
    require_a_trees_size(file, stem);
  }
  // A header may be wrong too. A key is believed.
  if (!usual.slenderness || scatter.reading.dbh_units != LengthUnit::from_file) return;
  const double slenderness = *usual.slenderness * height_unit / dbh_unit;
  if (slenderness >= 10 && slenderness <= 400) return;
  throw InputError(fmt::format(
      "{}: with heights in {} and diameters in {}, its usual stem is {:.3g} times as tall as it is "
      "thick, as in no stand. Set scatter.height_units and scatter.dbh_units",
      file, name_of_unit(height_unit), name_of_unit(dbh_unit), slenderness));
}

}  // namespace bough
