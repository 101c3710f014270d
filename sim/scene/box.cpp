#include "sim/scene/box.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "fluid/line_transform.h"
#include "sim/land/terrain.h"
#include "sim/scene/land.h"

namespace bough {
namespace {

constexpr double fewest_cells = 4;
constexpr double most_cells = 32768;  // along one axis

// Unless a size of cell is given.
constexpr double most_cells_over_land = 4e6;
// The lid lets no mean flow through, so a hill speeds up all the air above it by the part that it blocks.
constexpr double reliefs_overhead = 4;

Extent cells_for(const Scene& scene, const Vec3& size, const Grid& grid) {
  const double cell_size = grid.cell_size;
  Vec3 cells = Vec3{size.x / cell_size, size.y / cell_size, grid.level_of(size.z)};
  for (int axis = 0; axis < 3; ++axis) cells[axis] = std::ceil(cells[axis] - 1e-6);
  if (max(cells.x, max(cells.y, cells.z)) > most_cells) {
    constexpr double least_bytes_per_cell = 60;
    throw InputError(
        fmt::format("{}: a grid of {:.0f} x {:.0f} x {:.0f} cells needs {:.1f} GB of memory or more, and is "
                    "past the limit of {} "
                    "cells a side. Raise fluid.cell_size or lower fluid.size",
                    scene.experiment.source.string(), cells.x, cells.y, cells.z,
                    least_bytes_per_cell * cells.x * cells.y * cells.z / 1e9, most_cells));
  }
  if (min(cells.x, min(cells.y, cells.z)) < fewest_cells) {
    throw InputError(
        fmt::format("{}: a box of {:g} x {:g} x {:g} m is under {} cells of {:g} m a side. Lower "
                    "fluid.cell_size or raise fluid.size",
                    scene.experiment.source.string(), size.x, size.y, size.z, fewest_cells, cell_size));
  }
  const Index3 count = cells.as<int>();
  return {transformable_count(count.x), transformable_count(count.y), count.z};
}

// m above the grid's floor. Land and trees lie in even layers, with the shear over them.
double even_height(const Scene& scene, const Grid& grid, const Bounds& box) {
  double top = scene.land.within(scene.air.to_tunnel, box).high.z;
  if (!scene.stands.empty()) top = max(top, bounds_of(scene.stands, scene.air.to_tunnel).high.z);
  for (const PorousBlock& block : blocks_in_tunnel(scene.experiment, scene.land))
    top = max(top, block.bounds().high.z);
  return top + max(top_height(scene.stands), 2 * grid.cell_size) - grid.origin.z;
}

// For a grid that has its plan and its floor. Round a lone tree or a hedge the air moves alike in every
// direction, but over land or a forest it changes most with height, and most near the ground.
Layering layering_for(const Scene& scene, const BoxContents& contents, const Grid& grid) {
  constexpr double usual_growth = 1.1;
  constexpr double usual_least_aspect = 0.25;  // thinner cells shorten the step, and change little
  constexpr double least_aspect = 1.0 / 16;
  constexpr double layers_to_reference = 4;
  const FluidSection& fluid = scene.experiment.fluid;
  const bool is_layered = scene.land.terrain != nullptr || !forest_among(scene.stands).empty();
  const double needed = scene.stands.empty() && scene.experiment.blocks.empty()
                            ? scene.experiment.wind.settings.reference_height / layers_to_reference
                            : contents.cell_size;
  // A small gain is not worth the cost of cells that are not cubes.
  const bool is_thinned = is_layered && needed < 0.75 * grid.cell_size;
  const double aspect = fluid.layer_height ? *fluid.layer_height / grid.cell_size
                        : is_thinned       ? max(needed / grid.cell_size, usual_least_aspect)
                                           : 1;
  if (aspect > 1 + 1e-9 || aspect < least_aspect) {
    throw InputError(
        fmt::format("{}: fluid.layer_height must lie between a sixteenth of the cells' width, {:g} m, and "
                    "that width. Change it, or fluid.cell_size",
                    scene.experiment.source.string(), grid.cell_size));
  }
  return {min(aspect, 1.0), even_height(scene, grid, grid.bounds()),
          fluid.growth.value_or(is_layered ? usual_growth : 1)};
}

// Shares the room that a box of this size leaves as the default box shares its own.
Vec3 origin_for(const BoxContents& contents, const Vec3& size) {
  const auto& [solid, room, cell_size] = contents;
  Vec3 origin;
  for (int axis = 0; axis < 2; ++axis) {
    const double part_before = (solid.low[axis] - room.low[axis]) / (room.size()[axis] - solid.size()[axis]);
    origin[axis] = solid.low[axis] - part_before * (size[axis] - solid.size()[axis]);
  }
  return origin;
}

std::string span_of(const Bounds& bounds) {
  return fmt::format("x {:.1f} to {:.1f}, y {:.1f} to {:.1f}, z {:.1f} to {:.1f} m", bounds.low.x,
                     bounds.high.x, bounds.low.y, bounds.high.y, bounds.low.z, bounds.high.z);
}

void require_inside(Scene& scene, const Bounds& box) {
  const auto refuse = [&](const std::string& what) {
    throw InputError(
        fmt::format("{}: {} is outside the box, which spans {}{}. Enlarge fluid.size, or leave it out to "
                    "have the box fitted",
                    scene.experiment.source.string(), what, span_of(box),
                    scene.experiment.wind.heading_deg == 0 ? "" : " in axes turned with the wind"));
  };
  const auto holds = [&](Bounds bounds) {
    // On a slope, scanned wood reaches below the stem's base.
    bounds.low.z = max(bounds.low.z, box.low.z);
    for (int axis = 0; axis < 2; ++axis) {
      if (is_periodic(scene.experiment.fluid.sides, axis))
        bounds.low[axis] = bounds.high[axis] = box.centre()[axis];
    }
    return box.contains(bounds.low) && box.contains(bounds.high);
  };
  for (const Stand& stand : singles_among(scene.stands)) {
    const Bounds bounds = bounds_of(stand, scene.air.to_tunnel);
    if (!holds(bounds)) refuse(fmt::format("tree {} ({})", in_quotes(stand.tree.name), span_of(bounds)));
  }
  if (const Bounds bounds = bounds_of(forest_among(scene.stands), scene.air.to_tunnel);
      !bounds.empty() && !holds(bounds))
    refuse(fmt::format("some of the forest ({})", span_of(bounds)));
  if (const Bounds land = scene.land.within(scene.air.to_tunnel, box); land.high.z >= box.high.z)
    refuse(fmt::format("the top of the terrain, at z = {:.1f} m,", land.high.z));
  if (scene.experiment.record.outer_probes.value_or(!scene.experiment.fluid.size)) return;
  for (const Vec3& probe : scene.experiment.record.probes) {
    if (!box.contains(scene.air.to_tunnel(probe))) refuse(fmt::format("the probe at {}", map_text(probe)));
  }
}

// The grid with whole cells added, out to the probes that it leaves out. A periodic axis has them already.
Grid grown_to_probes(const Scene& scene, const Grid& grid) {
  Bounds box = grid.bounds();
  for (const Probe& probe : scene.air.probes) {
    const Vec3 at = scene.air.to_tunnel(probe.position);
    if (!grid.bounds().contains(at)) box.include(room_round(at, grid.cell_size));
    if (box.longest_side() < (most_cells - 2) * grid.cell_size) continue;
    throw InputError(fmt::format("{}: the probe at {} is over {} cells from the trees. Bring it nearer",
                                 scene.experiment.source.string(), map_text(probe.position), most_cells));
  }
  for (int axis = 0; axis < 2; ++axis) {
    if (!is_periodic(scene.experiment.fluid.sides, axis)) continue;
    box.low[axis] = grid.origin[axis];
    box.high[axis] = grid.bounds().high[axis];
  }
  if (scene.land.terrain) {
    const Bounds land = scene.land.within(scene.air.to_tunnel, box);
    box.low.z = min(grid.origin.z, land.low.z);
    box.high.z = max(box.high.z, land.high.z + reliefs_overhead * land.size().z);
  } else {
    box.low.z = grid.origin.z;
  }
  Grid grown = grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double side = sides_of_cell(grid, -1)[axis];
    grown.origin[axis] -= side * std::ceil((grid.origin[axis] - box.low[axis]) / side - 1e-6);
  }
  grown.layering.even_height =
      max(even_height(scene, grown, box), grid.layering.even_height + grid.origin.z - grown.origin.z);
  grown.cells = cells_for(scene, box.high - grown.origin, grown);
  return grown;
}

FlowSettings flow_on(const Scene& scene, const Grid& grid) {
  const FluidSection& fluid = scene.experiment.fluid;
  FlowSettings flow{
      .grid = grid, .sides = sides_of(fluid.sides), .cfl = fluid.cfl, .pumped = is_periodic(fluid.sides, 0)};
  if (scene.land.terrain) flow.land = scene.land.for_solver(scene.air.to_tunnel, grid, fluid.sides);
  return flow;
}

// Only the largest tree counts, since it sets the defaults.
void warn_if_drag_is_too_high(Scene& scene, const Grid& grid) {
  constexpr double fewest_cells_across = 4;
  constexpr double most_blockage = 0.25;
  Vec3 size;
  for (const Stand& stand : singles_among(scene.stands)) {
    if (const Vec3 own = bounds_of(stand, scene.air.to_tunnel).size(); norm(own) > norm(size)) size = own;
  }
  if (size == Vec3{} || scene.experiment.fluid.coupling != Coupling::two_way) return;
  if (const double across = max(size.y, size.z) / grid.cell_size; across < fewest_cells_across) {
    scene.warnings.push_back(
        fmt::format("the largest tree is only {:.2g} cells across, so it cannot shelter itself, and its drag "
                    "will be too high. Lower fluid.cell_size",
                    across));
  }
  if (const double blockage = size.y * size.z / (grid.size().y * grid.size().z); blockage > most_blockage) {
    scene.warnings.push_back(
        fmt::format("the largest tree spans {:.0f} % of the box's cross-section, so its drag will be too "
                    "high. Enlarge fluid.size",
                    100 * blockage));
  }
}

void warn_if_cells_are_too_coarse(Scene& scene, const Grid& grid) {
  const double height = typical_size(forest_among(scene.stands));
  if (height > 0 && height < 3 * grid.layer_height() &&
      scene.experiment.fluid.coupling == Coupling::two_way) {
    scene.warnings.push_back(fmt::format(
        "the forest is only {:.2g} cells tall, too few for the wind within it. Lower fluid.cell_size",
        height / grid.layer_height()));
  }
  if (!scene.land.terrain) return;
  for (const Shape& solid : scene.land.terrain->solids()) {
    const Vec3& size = solid.section().size;
    if (solid.section().cut || min(size.x, min(size.y, size.z)) >= 2 * grid.cell_size) continue;
    const Vec3& at = solid.section().position;
    scene.warnings.push_back(
        fmt::format("the [[shape]] at {} is under two cells thick, so the wind may pass "
                    "through it. Lower fluid.cell_size",
                    map_text(at)));
  }
}

// From the lowest ground, with room above the highest.
Bounds fitted_box(const Scene& scene, const BoxContents& contents) {
  Bounds box = contents.room;
  fit_to_periods(scene, box);
  const Bounds land = scene.land.within(scene.air.to_tunnel, box);
  box.low.z = land.low.z;
  box.high.z = max(box.high.z, land.high.z + reliefs_overhead * land.size().z);
  return box;
}

double usual_cell_size(const Scene& scene, const BoxContents& contents, const Vec3& size) {
  if (!scene.experiment.has_land()) return contents.cell_size;
  return max(contents.cell_size, std::cbrt(size.x * size.y * size.z / most_cells_over_land));
}

// The gusts change on their way from the inlet, so that stays. What they do beside and beyond the trees
// matters little. The cells stay where they were.
Grid cropped_to_trees(const Scene& scene, const Grid& grid) {
  constexpr Vec3 margin{0.4, 1.5, 1.4};  // in sizes of a tree
  Bounds reach = bounds_of(forest_among(scene.stands), scene.air.to_tunnel);
  double size = top_height(scene.stands);
  for (const Stand& stand : singles_among(scene.stands)) {
    const Bounds bounds = bounds_of(stand, scene.air.to_tunnel);
    reach.include(bounds);
    size = max(size, bounds.longest_side());
  }
  auto [first, cells] = region_around(grid, {reach.low - size * margin, reach.high + size * margin});
  const auto fitted = [](int count, int whole) { return min(transformable_count(max(count, 4)), whole); };
  const int nx = fitted(first.x + cells.nx, grid.cells.nx);
  const int ny =
      is_periodic(scene.experiment.fluid.sides, 1) ? grid.cells.ny : fitted(cells.ny, grid.cells.ny);
  const int aside = clamp(first.y - (ny - cells.ny) / 2, 0, grid.cells.ny - ny);
  return {{nx, ny, clamp(first.z + cells.nz, 4, grid.cells.nz)},
          grid.cell_size,
          grid.origin + Vec3{0, aside * grid.cell_size, 0},
          grid.layering};
}

Grid coarsened_by(const Grid& grid, double factor) {
  const auto count = [&](int cells) { return max(static_cast<int>(std::ceil(cells / factor)), 4); };
  const Extent cells{transformable_count(count(grid.cells.nx)), transformable_count(count(grid.cells.ny)),
                     count(grid.cells.nz)};
  Grid coarse{cells, factor * grid.cell_size, grid.origin, grid.layering};
  coarse.layering.growth = std::pow(grid.layering.growth, factor);
  coarse.origin.y -= (coarse.size().y - grid.size().y) / 2;
  return coarse;
}

}  // namespace

void fit_empty_box(Scene& scene) {
  // Of the first solver's work, in which a segment counts as so many cells.
  constexpr double most_share = 0.3;
  constexpr double cells_per_segment = 20;
  const FluidSection& fluid = scene.experiment.fluid;
  if (fluid.coupling != Coupling::two_way || scene.segments() == 0) return;
  double drag_area = 0;
  for (const Stand& stand : scene.stands) {
    const double own = stand.tree.drag_area();
    for (const Placement& copy : stand.copies) drag_area += square(copy.scale) * own;
  }
  const bool is_asked_for = scene.experiment.compare.options.wind == ModelWind::empty_tunnel;
  if (!is_asked_for && !disturbs_air(drag_area, scene.air.flow.value().grid)) return;
  FlowSettings& flow = scene.air.empty_flow.emplace(scene.air.flow.value());
  if (is_asked_for || is_periodic(fluid.sides, 0)) return;
  // Hills and hedges steer the wind from afar.
  if (!flow.land && flow.blocks.empty()) flow.grid = cropped_to_trees(scene, flow.grid);
  const double share =
      static_cast<double>(flow.grid.cells.count()) /
      (static_cast<double>(scene.cells()) + cells_per_segment * static_cast<double>(scene.segments()));
  if (share <= most_share || fluid.sides != TunnelSides::open) return;
  flow.grid = coarsened_by(flow.grid, std::cbrt(share / most_share));
  if (flow.land) flow.land = scene.land.for_solver(scene.air.to_tunnel, flow.grid, fluid.sides);
}

void fit_box(Scene& scene) {
  FluidSection& fluid = scene.experiment.fluid;
  if (!scene.land.terrain && fluid.origin && fluid.origin->z != 0) {
    throw InputError(scene.experiment.source.string() +
                     ": the z of fluid.origin must be 0, since the box stands on the ground");
  }
  const BoxContents contents = contents_of(scene);
  const Bounds fitted = fitted_box(scene, contents);
  const Vec3 size = fluid.size.value_or(fitted.size());
  Grid grid{.cell_size = fluid.cell_size ? *fluid.cell_size
                                         : cell_size_for_periods(fluid.sides, size,
                                                                 usual_cell_size(scene, contents, size))};
  grid.cells = cells_for(scene, size, grid);
  grid.origin = origin_for(contents, grid.size());
  for (int axis = 0; axis < 2; ++axis) {
    if (is_periodic(fluid.sides, axis)) grid.origin[axis] = fitted.centre()[axis] - grid.size()[axis] / 2;
  }
  grid.origin = fluid.origin.value_or(grid.origin);
  grid.origin.z = scene.land.within(scene.air.to_tunnel, grid.bounds()).low.z;
  grid.layering = layering_for(scene, contents, grid);
  grid.cells = cells_for(scene, size, grid);
  require_inside(scene, grid.bounds());
  warn_if_drag_is_too_high(scene, grid);
  warn_if_cells_are_too_coarse(scene, grid);
  warn_of_seams(scene, grid);
  fluid.cell_size = grid.cell_size;
  fluid.size = grid.size();
  fluid.origin = grid.origin;
  scene.air.flow = flow_on(scene, grid);
  scene.air.outer_flow.reset();
  const auto is_inside = [&](const Probe& probe) {
    return grid.bounds().contains(scene.air.to_tunnel(probe.position));
  };
  if (std::ranges::all_of(scene.air.probes, is_inside)) return;
  scene.experiment.record.outer_probes = true;
  const Grid grown = grown_to_probes(scene, grid);
  const double times = static_cast<double>(grown.cells.count()) / static_cast<double>(grid.cells.count());
  if (times > 1) scene.air.outer_flow = flow_on(scene, grown);
  if (times > 3) {
    scene.warnings.push_back(
        fmt::format("probes outside the box need a second solver of {} x {} x {} cells, {:.0f} times the "
                    "first one's work. Bring record.probes nearer to spare it",
                    grown.cells.nx, grown.cells.ny, grown.cells.nz, times));
  }
}

}  // namespace bough
