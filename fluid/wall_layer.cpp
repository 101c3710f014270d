#include "fluid/wall_layer.h"

#include "core/cpu.h"
#include "fluid/inflow.h"

namespace bough {
namespace {

constexpr double depth_in_widths = 4;

Extent cells_within(const Grid& grid, const Land& land) {
  return cells_up_to(grid, land.top + depth_in_widths * grid.cell_size);
}

// Of the ground's stress at a height (m), in waves too short for the grid. It is the integral of the
// cospectrum of Kaimal and others (1972, Q. J. R. Meteorol. Soc. 98:563), tapered to end at the layer's top.
double unresolved_share(const Grid& grid, double height) {
  const double in_widths = clamp(height / grid.cell_size, 0.0, depth_in_widths);
  return std::pow(1 + 9.6 * in_widths / shortest_resolved_gust, -4.0 / 3) *
         (1 - square(in_widths / depth_in_widths));
}

// One column of a grid, over its ground.
class AirColumn {
 public:
  AirColumn(const Grid& grid, const Land& land, const Wind& wind, const Vec3& place)
      : grid_(grid), wind_(wind), ground_(land.ground_at(grid.position_of(place)) - grid.origin.z) {}

  // Over the cells' width squared. With it, the undisturbed wind has its share of the stress, as the solver
  // takes its slope.
  double squared_length(int k) const {
    const double height = height_at(k + 0.5);
    const double rise = (flow_in(k + 1) - flow_in(max(k - 1, -grid_.layers_below))) / 2 / grid_.aspect_of(k);
    if (height <= 0 || !(rise > 0)) return 0;
    const double slope =
        (wind_.profile_scale(1.01 * height) - wind_.profile_scale(0.99 * height)) / (0.02 * height);
    return square(von_karman_constant * height) * unresolved_share(grid_, height) * slope /
           (rise * grid_.cell_size);
  }

  // m/s^2. Nothing rubs through the underside of the first clear face but the ground, which has its own.
  double force(int k) const {
    if (height_at(k) < -1e-6 * grid_.cell_size) return 0;
    const bool is_first = k == -grid_.layers_below || height_at(k - 1) < -1e-6 * grid_.cell_size;
    return ((is_first ? 0 : stress_at(height_at(k))) - stress_at(height_at(k + 1))) /
           (height_at(k + 1) - height_at(k));
  }

 private:
  double height_at(double level) const { return grid_.height_of(level) - ground_; }

  // Over the wind at the reference height.
  double flow_in(int k) const {
    const double open = clamp(height_at(k + 1) / (height_at(k + 1) - height_at(k)), 0.0, 1.0);
    return open * wind_.profile_scale((height_at(k + 1) + max(height_at(k), 0.0)) / 2);
  }

  double stress_at(double height) const {
    const double rise = (wind_.height_factor(1.01 * height) - wind_.height_factor(0.99 * height)) / 0.02;
    return square(von_karman_constant * rise) * unresolved_share(grid_, height);
  }

  const Grid& grid_;
  const Wind& wind_;
  double ground_;  // m above the floor
};

}  // namespace

WallLayer::WallLayer(Backend backend, const Grid& grid, const Land& land, const Wind& wind)
    : cells_(cells_within(grid, land)) {
  const auto tabulate = [&](const Vec3& offset, double (AirColumn::*value)(int) const) {
    std::vector<float> values(cells_.count());
    in_parallel(cells_.ny, [&](std::size_t j) {
      for (int i = 0; i < cells_.nx; ++i) {
        const AirColumn column(grid, land, wind, offset + Vec3{1.0 * i, static_cast<double>(j), 0});
        for (int k = 0; k < cells_.nz; ++k)
          values[i + cells_.nx * (j + std::size_t{1} * cells_.ny * k)] =
              static_cast<float>((column.*value)(k));
      }
    });
    return Buffer<float>(backend, values);
  };
  squared_lengths_ = tabulate({0.5, 0.5, 0}, &AirColumn::squared_length);
  forces_ = {tabulate({0, 0.5, 0}, &AirColumn::force), tabulate({0.5, 0, 0}, &AirColumn::force)};
}

std::size_t WallLayer::bytes_for(const Grid& grid, const Land& land) {
  return 3 * sizeof(float) * cells_within(grid, land).count();
}

void WallLayer::sustain(const PlaneBatch& batch, const Velocity& next, const Vec3f& sustaining,
                        float dt) const {
  batch.among(0, cells_.nz)
      .run(
          cells_.nx, cells_.ny,
          SustainProfile{
              next.view(), {forces_[0], cells_}, {forces_[1], cells_}, dt * sustaining.x, dt * sustaining.y});
}

}  // namespace bough
