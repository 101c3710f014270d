#include <fmt/core.h>

#include "sim/land/terrain.h"
#include "sim/scene/air.h"
#include "sim/scene/box.h"
#include "sim/scene/land.h"

namespace bough {
namespace {

// In sizes of a tree, from its base. docs/coupling.md measures what they cost in accuracy.
constexpr Vec3 before_tree{3, 3.2, 0};
constexpr Vec3 beyond_tree{3.4, 3.2, 4};
constexpr double cells_per_tree = 15;

// In heights of a block, from its outline. Air cannot pass round a long hedge, so it needs more room.
constexpr Vec3 before_block{5, 3, 0};
constexpr Vec3 beyond_block{10, 3, 5};
constexpr double cells_per_block = 8;

// In heights of a stand, or of the land.
constexpr Vec3 before_stand{4, 2, 0};
constexpr Vec3 beyond_stand{6, 2, 4};

void include_tree(const Bounds& bounds, const Vec3& base, BoxContents& contents) {
  const double size = bounds.longest_side();
  contents.cell_size = max(contents.cell_size, size / cells_per_tree);
  contents.solid.include(bounds);
  contents.room.include({base - size * before_tree, base + size * beyond_tree});
}

void include_outline(const Bounds& bounds, double height, const Vec3& before, const Vec3& beyond,
                     BoxContents& contents) {
  contents.solid.include(bounds);
  contents.room.include({bounds.low - height * before, bounds.high + height * beyond});
}

bool outreaches_box(const Scene& scene, const Bounds& bounds) {
  const std::optional<Vec3>& size = scene.experiment.fluid.size;
  return size && (bounds.size().x >= size->x || bounds.size().y >= size->y);
}

// A block that outreaches a box of given size counts only where it is nearest to the trees, or the probes.
void include_blocks(const Scene& scene, BoxContents& contents) {
  Bounds focus = contents.solid;
  if (focus.empty()) {
    for (const Vec3& probe : scene.experiment.record.probes) focus.include(scene.air.to_tunnel(probe));
  }
  for (const PorousBlock& block : blocks_in_tunnel(scene.experiment, scene.land)) {
    Bounds bounds = block.bounds();
    const double height = bounds.high.z - scene.land.ground_at(scene.air.to_tunnel.inverse()(block.base));
    if (outreaches_box(scene, bounds))
      bounds.low = bounds.high = block.nearest_to(focus.empty() ? block.base : focus.centre());
    contents.cell_size = max(contents.cell_size, height / cells_per_block);
    include_outline(bounds, height, before_block, beyond_block, contents);
  }
}

// The part of a map that steers the wind at the probes.
Bounds near_probes(const Scene& scene, Bounds map) {
  constexpr double reach = 6;  // in heights of the land, and the box has its margins beyond
  Bounds probes;
  for (const Probe& probe : scene.air.probes) probes.include(scene.air.to_tunnel(probe.position));
  const Bounds whole = map;
  for (int axis = 0; axis < 2 && !probes.empty(); ++axis) {
    map.low[axis] = clamp(probes.low[axis] - reach * whole.size().z, whole.low[axis], whole.high[axis]);
    map.high[axis] = clamp(probes.high[axis] + reach * whole.size().z, whole.low[axis], whole.high[axis]);
  }
  return map;
}

// A heightmap may stretch for miles, so it counts only if there is nothing on it.
void include_landmarks(const Scene& scene, BoxContents& contents) {
  Bounds bounds = scene.land.landmarks(scene.air.to_tunnel);
  const bool is_bare = contents.solid.empty();
  if (bounds.empty() || (!is_bare && (scene.experiment.shapes.empty() || outreaches_box(scene, bounds))))
    return;
  const Experiment& experiment = scene.experiment;
  if (experiment.shapes.empty() && !experiment.fluid.size && experiment.record.volume_rate == 0)
    bounds = near_probes(scene, bounds);
  const double height = max(bounds.size().z, bounds.longest_side() / 100);
  if (is_bare) contents.cell_size = height / cells_per_block;
  include_outline(bounds, height, before_stand, beyond_stand, contents);
}

Bounds plots_in_tunnel(const Scene& scene) {
  return scene.land.plots.empty() ? Bounds() : turned(scene.land.plots, scene.air.to_tunnel);
}

// m, the largest between opposite sides.
double step_in_ground(const Scene& scene, const Grid& grid, int axis) {
  double step = 0;
  for (const double rise : scene.land.rises_across(scene.air.to_tunnel, grid, axis))
    step = max(step, std::abs(rise));
  return step;
}

}  // namespace

Bounds room_round(const Vec3& probe, double cell_size) {
  const Vec3 margin = cells_per_tree * cell_size / 2 * Vec3{1, 1, 1};
  return {probe - margin, probe + margin};
}

BoxContents contents_of(const Scene& scene) {
  BoxContents contents;
  for (const Stand& stand : singles_among(scene.stands))
    include_tree(bounds_of(stand, scene.air.to_tunnel), scene.air.to_tunnel(stand.base()), contents);
  if (!forest_among(scene.stands).empty()) {
    const double height = typical_size(forest_among(scene.stands));
    contents.cell_size = max(contents.cell_size, height / cells_per_block);
    include_outline(bounds_of(forest_among(scene.stands), scene.air.to_tunnel), height, before_stand,
                    beyond_stand, contents);
  }
  include_blocks(scene, contents);
  include_landmarks(scene, contents);
  if (contents.solid.empty()) {
    const Vec3 base = scene.air.to_tunnel(scene.land.standing_at({}));
    include_tree({base, base + Vec3{0, 0, scene.experiment.wind.settings.reference_height}}, base, contents);
  }
  // With trees, no probe may change their wind.
  if (scene.experiment.fluid.size || !scene.stands.empty()) return contents;
  for (const Probe& probe : scene.air.probes)
    contents.room.include(room_round(scene.air.to_tunnel(probe.position), contents.cell_size));
  return contents;
}

Sides sides_of(TunnelSides sides) {
  if (sides == TunnelSides::open) return wind_tunnel_sides;
  return sides == TunnelSides::periodic ? sides_all_periodic : sides_periodic_across;
}

void fit_to_periods(const Scene& scene, Bounds& box) {
  const Bounds plots = plots_in_tunnel(scene);
  for (int axis = 0; axis < 2 && !plots.empty(); ++axis) {
    if (!is_periodic(scene.experiment.fluid.sides, axis)) continue;
    box.low[axis] = plots.low[axis];
    box.high[axis] = plots.high[axis];
  }
}

double cell_size_for_periods(TunnelSides sides, const Vec3& size, double wanted) {
  constexpr double most_in_a_period = 1e5;  // the box is refused long before
  if (sides == TunnelSides::open || max(size.x, size.y) > most_in_a_period * wanted) return wanted;
  double best = wanted;
  double least_misfit = Bounds::far;
  for (int across = transformable_count(max(4, static_cast<int>(0.8 * size.y / wanted)));
       least_misfit == Bounds::far || across < 1.25 * size.y / wanted;
       across = transformable_count(across + 1)) {
    const double cell = size.y / across;
    const int along = transformable_count(static_cast<int>(std::ceil(size.x / cell - 1e-6)));
    const double gap = is_periodic(sides, 0) ? along * cell / size.x - 1 : 0;
    const double misfit = gap + 0.02 * std::abs(std::log(cell / wanted));
    if (misfit >= least_misfit) continue;
    least_misfit = misfit;
    best = cell;
  }
  return best;
}

void warn_of_seams(Scene& scene, const Grid& grid) {
  const Bounds plots = plots_in_tunnel(scene);
  for (int axis = 0; axis < 2; ++axis) {
    if (!is_periodic(scene.experiment.fluid.sides, axis)) continue;
    const char* way = axis == 0 ? "along" : "across";
    if (!plots.empty() && std::abs(plots.size()[axis] - grid.size()[axis]) > 1.01 * grid.cell_size) {
      scene.warnings.push_back(
          fmt::format("the box repeats every {:.1f} m {} the wind, but the scatter spans {:.1f} m, so the "
                      "forest has a seam. Match scatter.bounds to the box",
                      grid.size()[axis], way, plots.size()[axis]));
    }
    if (const double step = step_in_ground(scene, grid, axis); step > grid.cell_size / 2) {
      scene.warnings.push_back(
          fmt::format("the terrain does not repeat {} the wind: the air meets a step of {:.1f} m at the "
                      "box's periodic sides",
                      way, step));
    }
  }
  if (plots.empty() || scene.experiment.fluid.sides == TunnelSides::open) return;
  if (std::abs(scene.air.to_tunnel.sine * scene.air.to_tunnel.cosine) > 0.01)
    scene.warnings.emplace_back(
        "the box turns with the wind, so the forest does not fill it. Make wind.heading_deg a multiple of "
        "90");
}

}  // namespace bough
