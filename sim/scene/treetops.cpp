#include "sim/scene/treetops.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "sim/import/maps/stem_sizes.h"
#include "sim/land/map_text.h"

namespace bough {
namespace {

constexpr double lowest_canopy = 2;  // m; a z nearer the surface than this is on it

// Trees differ in height. Ground on another datum lies at much the same offset everywhere.
bool could_be_heights(const std::vector<double>& values) {
  const double usual = median_of(values).value_or(0);
  if (usual < lowest_canopy || usual > tallest_stand) return false;
  const auto [least, most] = std::ranges::minmax(values);
  return least > 0 && most - least > 0.1 * usual;
}

enum class TopsFrom : std::uint8_t { no_tops, ground, datum };

TopsFrom how_tops_count(const ScatterSection& scatter, const Terrain& terrain, const StemMap& map) {
  if (scatter.reading.z_of != StemPart::automatic)
    return scatter.reading.z_of == StemPart::top ? TopsFrom::datum : TopsFrom::no_tops;
  const auto is_sized = [](const Stem& stem) { return stem.scale || stem.height || stem.diameter; };
  if (!map.z_may_be_top || std::ranges::any_of(map.stems, is_sized)) return TopsFrom::no_tops;
  std::vector<double> given;
  std::vector<double> rises;
  std::vector<double> grounds;
  std::vector<double> gaps;
  for (const Stem& stem : map.stems) {
    if (!stem.z) continue;
    const double surface = terrain.surface_below({stem.x, stem.y, *stem.z + 1});
    given.push_back(*stem.z);
    rises.push_back(*stem.z - surface);
    grounds.push_back(std::abs(surface));
    gaps.push_back(std::abs(rises.back()));
  }
  if (median_of(gaps).value_or(0) < lowest_canopy) return TopsFrom::no_tops;
  // Only a heightmap can share a survey's datum.
  const bool from_datum = terrain.map() && could_be_heights(rises);
  const bool from_ground = could_be_heights(given);
  if (from_datum && from_ground && median_of(grounds) > 0.5) {
    throw InputError(fmt::format(
        "{}: its z seems to be the treetops', but on land this low it could count from the ground or from "
        "the "
        "map's datum. For the first set scatter.height_column = \"z\", and for the second scatter.z_of = "
        "\"top\". If it is the ground's, set scatter.z_of = \"base\"",
        scatter.stem_map.string()));
  }
  return from_ground ? TopsFrom::ground : from_datum ? TopsFrom::datum : TopsFrom::no_tops;
}

}  // namespace

void take_heights_from_tops(const ScatterSection& scatter, const Terrain& terrain, StemMap& map,
                            std::vector<std::string>& warnings) {
  const TopsFrom from = how_tops_count(scatter, terrain, map);
  if (from == TopsFrom::no_tops) return;
  const std::string file = scatter.stem_map.string();
  for (Stem& stem : map.stems) {
    const std::optional<double> top = std::exchange(stem.z, std::nullopt);
    const Vec3 place{stem.x, stem.y, 0};
    if (!top || stem.height || !terrain.is_surveyed(place)) continue;
    const double ground = from == TopsFrom::datum ? terrain.top_at(place) : 0;
    stem.height = *top - ground;
    if (stem.height > 0 && stem.height <= tallest_tree) continue;
    throw InputError(
        fmt::format("{}: line {}: no tree has its top at z = {} over ground at {} m. Correct it, or set "
                    "scatter.z_of = \"base\"",
                    file, stem.line, map_text(*top), map_text(ground)));
  }
  if (scatter.reading.z_of == StemPart::top) return;
  warnings.push_back(fmt::format(
      "{}: its z is taken to be each treetop's {}. If it is the ground's, set scatter.z_of = \"base\"", file,
      from == TopsFrom::datum ? "elevation" : "height"));
}

}  // namespace bough
