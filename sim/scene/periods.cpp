#include "sim/scene/periods.h"

#include <fmt/core.h>

#include "sim/scene/land.h"

namespace bough {
namespace {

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
