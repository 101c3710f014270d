#include "sim/scene/box.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/text.h"
#include "sim/coupling/tunnel.h"
#include "sim/scene/blocks.h"

namespace bough {
namespace {

// In sizes of a tree, from its base. docs/coupling.md measures what they cost in accuracy.
constexpr double upwind = 3;
constexpr double downwind = 3.4;
constexpr double aside = 3.2;
constexpr double overhead = 4;
constexpr double cells_per_tree = 15;

// In heights of a block, from its outline. Air cannot pass round a long hedge, so it needs more room.
constexpr Vec3 before_block{5, 3, 0};
constexpr Vec3 beyond_block{10, 3, 5};
constexpr double cells_per_block = 8;

constexpr double fewest_cells = 4;
constexpr double most_cells = 32768;  // along one axis

// What the box must hold, and the room that it should leave round that.
struct Contents {
  Bounds solid, room;
  double largest = 0;  // m

  void include(const Bounds& bounds, const Vec3& base) {
    const double size = bounds.longest_side();
    largest = greater(largest, size);
    solid.include(bounds);
    room.include(base - size * Vec3{upwind, aside, 0});
    room.include(base + size * Vec3{downwind, aside, overhead});
  }
};

// A block that outreaches a box of given size counts only where it is nearest to the trees, or the probes.
void include_blocks(const Scene& scene, Contents& contents) {
  Bounds focus = contents.solid;
  if (focus.empty()) {
    for (const Vec3& probe : scene.experiment.record.probes) focus.include(scene.to_tunnel(probe));
  }
  const std::optional<Vec3>& size = scene.experiment.fluid.size;
  for (const PorousBlock& block : blocks_in_tunnel(scene)) {
    Bounds bounds = block.bounds();
    const double height = bounds.high.z;
    if (size && (bounds.size().x >= size->x || bounds.size().y >= size->y))
      bounds.low = bounds.high = block.nearest_to(focus.empty() ? block.base : focus.centre());
    contents.largest = greater(contents.largest, height * cells_per_tree / cells_per_block);
    contents.solid.include(bounds);
    contents.room.include({bounds.low - height * before_block, bounds.high + height * beyond_block});
  }
}

Contents contents_of(const Scene& scene) {
  Contents contents;
  for (const Tree& tree : scene.trees)
    contents.include(bounds_in_tunnel(tree, scene.to_tunnel), scene.to_tunnel(tree.base));
  include_blocks(scene, contents);
  if (contents.solid.empty())
    contents.include({{}, {0, 0, scene.experiment.wind.settings.reference_height}}, {});
  if (scene.experiment.fluid.size) return contents;
  const Vec3 margin = contents.largest / 2 * Vec3{1, 1, 1};
  for (const Vec3& probe : scene.experiment.record.probes) {
    contents.room.include({scene.to_tunnel(probe) - margin, scene.to_tunnel(probe) + margin});
  }
  return contents;
}

std::string too_large(const Scene& scene, const Vec3& cells, double bytes) {
  return fmt::format("{}: a grid of {:.0f} x {:.0f} x {:.0f} cells needs {:.1f} GB of memory",
                     scene.experiment.source.string(), cells.x, cells.y, cells.z, bytes / 1e9);
}

Extent cells_for(const Scene& scene, const Vec3& size, double cell_size) {
  Vec3 cells;
  for (int axis = 0; axis < 3; ++axis) cells[axis] = std::ceil(size[axis] / cell_size - 1e-6);
  if (greater(cells.x, greater(cells.y, cells.z)) > most_cells) {
    constexpr double least_bytes_per_cell = 60;
    throw InputError(fmt::format(
        "{} or more, and is past the limit of {} cells a side. Raise fluid.cell_size or lower fluid.size",
        too_large(scene, cells, least_bytes_per_cell * cells.x * cells.y * cells.z), most_cells));
  }
  if (lesser(cells.x, lesser(cells.y, cells.z)) < fewest_cells) {
    throw InputError(
        fmt::format("{}: a box of {:g} x {:g} x {:g} m is under {} cells of {:g} m a side. Lower "
                    "fluid.cell_size or raise fluid.size",
                    scene.experiment.source.string(), size.x, size.y, size.z, fewest_cells, cell_size));
  }
  const Index3 count = cells.as<int>();
  return {transformable_count(count.x), transformable_count(count.y), count.z};
}

// Shares the room that a box of this size leaves as the default box shares its own.
Vec3 origin_for(const Contents& contents, const Vec3& size) {
  const auto& [solid, room, largest] = contents;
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
  for (const Tree& tree : scene.trees) {
    Bounds bounds = bounds_in_tunnel(tree, scene.to_tunnel);
    bounds.low.z = greater(bounds.low.z, 0.0);  // On a slope, scanned wood reaches below the stem's base.
    if (!box.contains(bounds.low) || !box.contains(bounds.high))
      refuse(fmt::format("tree {} ({})", in_quotes(tree.name), span_of(bounds)));
  }
  for (const Vec3& probe : scene.experiment.record.probes) {
    if (!box.contains(scene.to_tunnel(probe)))
      refuse(fmt::format("the probe at [{:g}, {:g}, {:g}]", probe.x, probe.y, probe.z));
  }
}

// Only the largest tree counts, since it sets the defaults.
void warn_if_drag_is_too_high(Scene& scene, const Grid& grid) {
  constexpr double fewest_cells_across = 4;
  constexpr double most_blockage = 0.25;
  Vec3 size;
  for (const Tree& tree : scene.trees) {
    if (const Vec3 own = bounds_in_tunnel(tree, scene.to_tunnel).size(); norm(own) > norm(size)) size = own;
  }
  if (scene.trees.empty() || scene.experiment.fluid.coupling != Coupling::two_way) return;
  if (const double across = greater(size.y, size.z) / grid.cell_size; across < fewest_cells_across) {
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

}  // namespace

void fit_box(Scene& scene) {
  FluidSection& fluid = scene.experiment.fluid;
  if (fluid.origin && fluid.origin->z != 0) {
    throw InputError(scene.experiment.source.string() +
                     ": the z of fluid.origin must be 0, since the box stands on the ground");
  }
  const Contents contents = contents_of(scene);
  const Vec3 fitted{contents.room.size().x, contents.room.size().y, contents.room.high.z};
  Grid grid{.cell_size = fluid.cell_size.value_or(contents.largest / cells_per_tree)};
  grid.cells = cells_for(scene, fluid.size.value_or(fitted), grid.cell_size);
  grid.origin = fluid.origin.value_or(origin_for(contents, grid.size()));
  require_inside(scene, grid.bounds());
  warn_if_drag_is_too_high(scene, grid);
  fluid.cell_size = grid.cell_size;
  fluid.size = grid.size();
  fluid.origin = grid.origin;
  scene.flow = {.grid = grid, .cfl = fluid.cfl};
}

void require_memory(const Scene& scene, Backend backend) {
  if (!scene.flow) return;
  const double solvers = scene.experiment.model_wind() == ModelWind::empty_tunnel ? 2 : 1;
  const double needed = solvers * static_cast<double>(Tunnel::bytes_for(scene, backend));
  const auto available = static_cast<double>(available_memory(backend));
  if (needed <= available) return;
  const auto [nx, ny, nz] = scene.flow->grid.cells;
  throw InputError(fmt::format(
      "{}, but the {} has {:.1f} GB free. Raise fluid.cell_size to {:.2g} m or more, or lower fluid.size",
      too_large(scene, Index3{nx, ny, nz}.as<double>(), needed), backend == Backend::cpu ? "machine" : "GPU",
      available / 1e9, 1.1 * scene.flow->grid.cell_size * std::cbrt(needed / available)));
}

}  // namespace bough
