#include "sim/scene/scattering.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <utility>

#include "core/cpu.h"
#include "core/error.h"
#include "core/random.h"
#include "core/sampling.h"
#include "sim/config/stock.h"
#include "sim/import/maps/stem_map.h"
#include "sim/land/scatter.h"
#include "sim/land/terrain.h"
#include "sim/tree/allometry.h"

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

// Where a stem map's z is that of each treetop, as from airborne lidar, turns it into the tree's height.
// Throws an InputError if it could be counted either from the ground or from the map's datum.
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
    if (stem.height > 0 && stem.height <= tallest_surveyed) continue;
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

constexpr double most_points = 2e7;
constexpr double most_volume_cells = 1e9;

// Each use of random numbers has its own.
enum class Stream : std::uint8_t { lattice, noise, density, spacing, looks };

struct Filter {
  std::string_view name;
  std::string_view mend;  // if it leaves no point
  std::function<bool(ScatterPoint&)> keeps;
};

// 1 along each world axis on which the box's periodic sides join the scatter to itself.
Vec3 repeating_axes(const Experiment& experiment) {
  if (experiment.fluid.sides == TunnelSides::open) return {};
  if (experiment.fluid.sides == TunnelSides::periodic) return {1, 1, 0};
  const double across_x = std::round(square(std::sin(radians(experiment.wind.heading_deg))));
  return {across_x, 1 - across_x, 0};
}

class Pipeline {
 public:
  Pipeline(const Experiment& experiment, const std::vector<Scattered>& earlier, const Terrain& terrain,
           const SizeOfTree& size_of)
      : scatter_(experiment.scatters[earlier.size()]),
        size_of_(size_of),
        terrain_(terrain),
        place_(place_of(experiment, scatter_)),
        seed_(derived_seed(scatter_.seed, earlier.size())),
        repeats_(repeating_axes(experiment)) {
    check_keys();
    for (const std::string& name : scatter_.trees)
      has_dbh_.push_back(std::ranges::find(experiment.stock, name, &TreeSection::name)->dbh.has_value());
    for (std::size_t n = 0; n < earlier.size(); ++n) {
      if (std::ranges::count(scatter_.exclude, experiment.scatters[n].name) > 0)
        excluded_.push_back(&earlier[n]);
    }
  }

  Scattered from_lattice() {
    const Bounds bounds = given_bounds().value_or(terrain_.bounds());
    if (bounds.empty()) refuse("needs scatter.bounds, as in [[0, 0, -10], [100, 100, 50]]");
    require_few_enough_cells(bounds);
    const Lattice lattice(scatter_, bounds, terrain_, seed_for(Stream::lattice));
    Scattered result = run(bounds, lattice.chunks(), [&](std::size_t chunk, std::int64_t& samples) {
      return lattice.points_in(chunk, samples);
    });
    for (ScatterPoint& point : result.points) {
      if (scatter_.grass || !has_dbh_[point.tree]) continue;
      point.crown_scale = static_cast<float>(room_at_spacing(point.scale * size_of(point).crown_radius,
                                                             max(scatter_.cell_size, scatter_.min_spacing)));
    }
    return result;
  }

  Scattered from_stems(const std::vector<Stem>& stems) {
    ScatterPoints points;
    Bounds bounds;
    for (const Stem& stem : stems) {
      // A survey's z has a datum of its own, so it only picks among ledges.
      Vec3 place{stem.x, stem.y, stem.z.value_or(Bounds::far)};
      const bool is_on_surface = stem.z && std::abs(terrain_.distance_at(place).value) <= scatter_.tolerance;
      if (!is_on_surface) place.z = terrain_.surface_below(place + Vec3{0, 0, 1});
      points.push_back({.position = place, .cell = std::ssize(points)});
      bounds.include({place - Vec3{1e-3, 1e-3, 0}, place + Vec3{1e-3, 1e-3, 0}});
    }
    Scattered result =
        run(given_bounds().value_or(bounds), 1, [&](std::size_t, std::int64_t&) { return points; });
    for (ScatterPoint& point : result.points) follow_survey(stems[point.cell], point);
    crowd(stems, std::move(points), result.points);
    return result;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{} {}", place_, cause));
  }
  std::uint64_t seed_for(Stream stream) const {
    return derived_seed(seed_, static_cast<std::uint64_t>(stream));
  }

  void check_keys() const {
    const std::vector<double>& weights = scatter_.weights;
    if (!weights.empty() && (weights.size() != scatter_.trees.size() || std::ranges::max(weights) == 0)) {
      refuse(fmt::format("needs one weight for each of its {} trees, and one above 0. Mend scatter.weights",
                         scatter_.trees.size()));
    }
    for (const auto& [key, span] : {std::pair("slope_deg", scatter_.slope_deg),
                                    {"height", scatter_.height},
                                    {"yaw_deg", scatter_.yaw_deg},
                                    {"scale", scatter_.scale}}) {
      if (!span.empty() && span.front() > span.back())
        refuse(fmt::format("must give the least of scatter.{} first", key));
    }
    if (scatter_.height.size() == 1) refuse("needs both the least and the most z in scatter.height");
    const auto has_no_radius = [](const Vec3& disc) { return disc.z <= 0; };
    if (std::ranges::any_of(scatter_.brushes, has_no_radius) ||
        std::ranges::any_of(scatter_.erasers, has_no_radius))
      refuse("has a brush or an eraser with no radius. Each is [x, y, radius]");
  }

  std::optional<Bounds> given_bounds() const {
    if (scatter_.bounds.empty()) return std::nullopt;
    if (scatter_.bounds.size() != 2)
      refuse("needs two corners in scatter.bounds, as in [[0, 0, -10], [100, 100, 50]]");
    const Bounds bounds{scatter_.bounds[0], scatter_.bounds[1]};
    for (int axis = 0; axis < 3; ++axis) {
      if (bounds.size()[axis] > 0 || (axis == 2 && bounds.size().z == 0)) continue;
      refuse(fmt::format(
          "has empty bounds: {} goes from {:.10g} to {:.10g}. Give the low corner, and then the high one",
          "xyz"[axis], bounds.low[axis], bounds.high[axis]));
    }
    return bounds;
  }

  void require_few_enough_cells(const Bounds& bounds) const {
    const Vec3 cells = Lattice::cells_in(scatter_, bounds);
    const double limit = scatter_.method == ScatterMethod::grid ? most_points : most_volume_cells;
    if (cells.x * cells.y * cells.z <= limit) return;
    refuse(fmt::format(
        "has {:.0f} cells, but the limit is {:.0f}. Raise scatter.cell_size, or shrink scatter.bounds",
        cells.x * cells.y * cells.z, limit));
  }

  std::function<bool(ScatterPoint&)> exclusion() const {
    if (!scatter_.exclude_radius) {
      return [this](const ScatterPoint& point) {
        return std::ranges::none_of(
            excluded_, [&](const Scattered* other) { return other->bounds.contains(point.position); });
      };
    }
    std::size_t count = 0;
    for (const Scattered* other : excluded_) count += other->points.size();
    Neighbours others(*scatter_.exclude_radius, Neighbours::Measure::in_plan, count);
    for (const Scattered* other : excluded_) {
      for (const ScatterPoint& point : other->points) others.add(point.position);
    }
    return [others = std::move(others)](const ScatterPoint& point) {
      return !others.has_any_near(point.position);
    };
  }

  std::vector<Filter> filters_within(const Bounds& bounds) const {
    const Vec3 slack{0, 0, scatter_.tolerance};
    const Bounds box{bounds.low - slack, bounds.high + slack};
    const Interval heights = Interval::of(scatter_.height, {-Bounds::far, Bounds::far});
    const auto is_drawn = [density = Density(scatter_, bounds, seed_for(Stream::noise)),
                           seed = seed_for(Stream::density)](const ScatterPoint& point) {
      return Random(derived_seed(seed, point.cell)).uniform() < density.at(point.position);
    };
    return {{"raymarch", "none came near the surface. Raise scatter.max_steps or scatter.kill_distance",
             [this](ScatterPoint& point) { return raymarch(scatter_, terrain_, point); }},
            {"heightmap", "all are off the heightmap, or where it has no data",
             [this](const ScatterPoint& point) { return terrain_.is_surveyed(point.position); }},
            {"bounds", "the surface is outside scatter.bounds",
             [box](const ScatterPoint& point) { return box.contains(point.position); }},
            {"slope", "none has a slope within scatter.slope_deg",
             [this](const ScatterPoint& point) { return has_wanted_slope(scatter_, point); }},
            {"height", "none is within scatter.height",
             [heights](const ScatterPoint& point) { return heights.holds(point.position.z); }},
            {"density", "scatter.density, with its image and brushes, kept none", is_drawn},
            {"exclude", "scatter.exclude covers them all", exclusion()}};
  }

  template <class Make>
  Scattered run(const Bounds& bounds, std::size_t chunk_count, const Make& make) const {
    const std::vector<Filter> filters = filters_within(bounds);
    std::vector<ScatterPoints> chunks(chunk_count);
    std::vector<std::atomic<std::int64_t>> left(filters.size() + 1);
    std::atomic<std::int64_t> samples = 0;
    in_parallel(chunk_count, [&](std::size_t chunk) {
      std::int64_t own_samples = 0;
      ScatterPoints points = make(chunk, own_samples);
      samples += own_samples;
      left[0] += std::ssize(points);
      if (static_cast<double>(left[0]) > most_points)
        refuse(
            fmt::format("makes more than the limit of {:.0f} points. Raise scatter.cell_size", most_points));
      for (std::size_t n = 0; n < filters.size(); ++n) {
        std::size_t kept = 0;
        for (ScatterPoint& point : points) {
          if (filters[n].keeps(point)) points[kept++] = point;
        }
        points.resize(kept);
        left[n + 1] += std::ssize(points);
      }
      for (ScatterPoint& point : points) randomise(scatter_, seed_for(Stream::looks), point);
      chunks[chunk] = std::move(points);
    });

    Scattered result{bounds, in_order(std::exchange(chunks, {})), {{"made", left[0]}}, samples};
    if (left[0] == 0)
      refuse_as_empty("the surface crosses no cell. Lower scatter.cell_size, or move scatter.bounds");
    for (std::size_t n = 0; n < filters.size(); ++n) {
      if (left[n + 1] == 0) refuse_as_empty(fmt::format("of {}, {}", left[n].load(), filters[n].mend));
      result.steps.push_back({filters[n].name, left[n + 1]});
    }
    const bool is_in_space = scatter_.method == ScatterMethod::surface && scatter_.stem_map.empty();
    thin_to_spacing(result.points, scatter_.min_spacing,
                    is_in_space ? Neighbours::Measure::in_space : Neighbours::Measure::in_plan,
                    {repeats_.x * bounds.size().x, repeats_.y * bounds.size().y, 0},
                    seed_for(Stream::spacing));
    result.steps.push_back({"spacing", std::ssize(result.points)});
    return result;
  }

  static ScatterPoints in_order(const std::vector<ScatterPoints>& chunks) {
    std::vector<std::pair<std::int64_t, const ScatterPoint*>> order;
    for (const ScatterPoints& chunk : chunks) {
      for (const ScatterPoint& point : chunk) order.emplace_back(point.cell, &point);
    }
    std::ranges::stable_sort(order);
    ScatterPoints points;
    points.reserve(order.size());
    for (const auto& [cell, point] : order) points.push_back(*point);
    return points;
  }

  [[noreturn]] void refuse_as_empty(std::string_view cause) const {
    const Bounds& land = terrain_.bounds();
    refuse(fmt::format(
        "leaves no point: {}. The terrain has {}", cause,
        terrain_.map() ? map_text(land) : fmt::format("z from {:.6g} to {:.6g} m", land.low.z, land.high.z)));
  }

  const StemSize& size_of(const ScatterPoint& point) {
    const auto [entry, is_new] = sizes_.try_emplace(point.tree);
    if (is_new) entry->second = size_of_(scatter_.trees[point.tree]);
    return entry->second;
  }

  // The stems that the filters drop count too: a thinning or a new edge leaves crowns as they grew.
  void crowd(const std::vector<Stem>& stems, ScatterPoints all, ScatterPoints& kept) {
    const auto is_measured = [&](const ScatterPoint& point) {
      const Stem& stem = stems[point.cell];
      return !scatter_.grass && !stem.scale && !stem.crown_scale && (stem.diameter || has_dbh_[point.tree]);
    };
    if (std::ranges::none_of(kept, is_measured)) return;
    std::vector<OpenCrown> crowns;
    for (ScatterPoint& point : all) {
      randomise(scatter_, seed_for(Stream::looks), point);
      follow_survey(stems[point.cell], point);
      const StemSize& size = size_of(point);
      crowns.push_back(
          {point.position, point.scale * size.height, point.scale * point.width_scale * size.crown_radius});
    }
    const std::vector<double> rooms = room_among(crowns);
    for (ScatterPoint& point : kept) {
      if (is_measured(point)) point.crown_scale = static_cast<float>(rooms[point.cell]);
    }
  }

  void follow_survey(const Stem& stem, ScatterPoint& point) {
    point.line = stem.line;
    point.tree = stem.tree.value_or(point.tree);
    point.yaw_deg = static_cast<float>(stem.yaw_deg.value_or(point.yaw_deg));
    if (stem.up) point.up = normalized(*stem.up).as<float>();
    if (stem.scale) point.scale = static_cast<float>(*stem.scale);
    if (stem.width_scale && !scatter_.grass) point.width_scale = static_cast<float>(*stem.width_scale);
    if (stem.crown_scale && !scatter_.grass) point.crown_scale = static_cast<float>(*stem.crown_scale);
    if (stem.scale || scatter_.grass || (!stem.height && !stem.diameter)) return;
    const StemSize& own = size_of(point);
    const double scale = stem.height ? *stem.height / own.height : stem.diameter.value_or(0) / own.diameter;
    const double width_scale = stem.height && stem.diameter ? *stem.diameter / (scale * own.diameter) : 1;
    for (const double factor : {scale, width_scale}) {
      if (factor >= least_scale && factor <= most_scale) continue;
      refuse(fmt::format(
          "would scale the stem on line {} of {} by {:.3g}, but the limits are {:g} and {:g}. Check "
          "scatter.height_units and scatter.dbh_units",
          stem.line, scatter_.stem_map.string(), factor, least_scale, most_scale));
    }
    if (scale * own.height > tallest_surveyed && !stem.height) {
      refuse(
          fmt::format("would make the stem on line {} of {} {:.0f} m tall, for its dbh of {:g} m, and no "
                      "tree is. Give it a "
                      "height, or set scatter.dbh_units",
                      stem.line, scatter_.stem_map.string(), scale * own.height, stem.diameter.value_or(0)));
    }
    if (const double most = 1.3 + own.tallest * std::cbrt(square(scale * width_scale));
        stem.diameter && stem.height > most) {
      refuse(
          fmt::format("has a stem on line {} of {} that cannot stand: a dbh of {:.3g} m carries at most "
                      "{:.1f} m, not {:.1f}. Correct it, or set scatter.dbh_units",
                      stem.line, scatter_.stem_map.string(), *stem.diameter, most, scale * own.height));
    }
    point.scale = static_cast<float>(scale);
    if (stem.height && stem.diameter) point.width_scale = static_cast<float>(width_scale);
  }

  const ScatterSection& scatter_;
  const SizeOfTree& size_of_;
  const Terrain& terrain_;
  std::string place_;
  std::uint64_t seed_;
  Vec3 repeats_;
  std::vector<const Scattered*> excluded_;
  std::vector<bool> has_dbh_;  // each of its trees
  std::map<int, StemSize> sizes_;
};

std::vector<Stem> surveyed_stems(const Experiment& experiment, const ScatterSection& scatter,
                                 const Terrain& terrain, std::vector<std::string>& warnings) {
  StemMap map = read_stem_map(scatter, warnings);
  if (scatter.grass) return std::move(map.stems);
  match_species(scatter, experiment.stock, map.stems, warnings);
  take_heights_from_tops(scatter, terrain, map, warnings);
  const auto unsized = std::ranges::count_if(
      map.stems, [](const Stem& stem) { return !stem.scale && !stem.height && !stem.diameter; });
  if (unsized > 0) {
    warnings.push_back(fmt::format(
        "{}: {} of its {} stems have no height, dbh or scale, so scatter.scale sizes them. If another "
        "column holds one, set scatter.height_column or scatter.dbh_column",
        scatter.stem_map.string(), unsized, map.stems.size()));
  }
  return std::move(map.stems);
}

}  // namespace

std::vector<Scattered> scatter_all(const Experiment& experiment, const Terrain& terrain,
                                   const SizeOfTree& size_of, std::vector<std::string>& warnings) {
  std::vector<Scattered> all;
  for (const ScatterSection& scatter : experiment.scatters) {
    Pipeline pipeline(experiment, all, terrain, size_of);
    if (scatter.stem_map.empty()) {
      all.push_back(pipeline.from_lattice());
      continue;
    }
    const std::vector<Stem> stems = surveyed_stems(experiment, scatter, terrain, warnings);
    all.push_back(pipeline.from_stems(stems));
    if (const std::size_t kept = all.back().points.size(); kept < stems.size()) {
      warnings.push_back(fmt::format(
          "{}: only {} of its {} stems are planted. `bough scatter` shows which steps drop the rest",
          scatter.stem_map.string(), kept, stems.size()));
    }
  }
  return all;
}

}  // namespace bough
