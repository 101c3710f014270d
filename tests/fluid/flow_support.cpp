#include "tests/fluid/flow_support.h"

#include <cmath>

#include "core/random.h"

namespace bough::test {
namespace {

// Keeps a NaN, which would otherwise pass for no error at all.
double worse(double error, double other) { return std::isnan(other) ? other : greater(error, other); }

}  // namespace

Wind still_air() { return Wind({}); }

Wind steady_wind(double speed) { return Wind({.speed = speed}); }

Wind gusty_wind() {
  return Wind({.speed = 10, .profile = Profile::log, .turbulence_intensity = 0.2, .convection_speed = 10});
}

FlowSettings plain_settings(const Grid& grid, const Sides& sides, double viscosity) {
  return {.grid = grid,
          .sides = sides,
          .viscosity = viscosity,
          .subgrid_model = false,
          .upwind_along_x = false,
          .rough_ground = false};
}

void stir(Flow& flow, double size, const Vec3& mean) {
  Random random(1);
  flow.assign([&](const Vec3&) { return mean + random.uniform(-size, size) * Vec3{1, 1, 1}; });
}

void run_until(Flow& flow, double time, const BodyForce* force) {
  while (flow.time() < time - 1e-9) {
    const double left = time - flow.time();
    flow.step(left / greater(1.0, std::ceil(left / flow.stable_step())), force);
  }
}

void for_each_cell(Extent cells, const std::function<void(Index3)>& visit) {
  for (int k = 0; k < cells.nz; ++k) {
    for (int j = 0; j < cells.ny; ++j) {
      for (int i = 0; i < cells.nx; ++i) visit({i, j, k});
    }
  }
}

Snapshot::Snapshot(const Flow& flow)
    : grid_(flow.grid()),
      fields_{flow.velocity()[0].copy_to_host(), flow.velocity()[1].copy_to_host(),
              flow.velocity()[2].copy_to_host()} {}

std::vector<float> Snapshot::values() const {
  std::vector<float> all;
  for (const Field& field : fields_) {
    for_each_cell(grid_.cells, [&](Index3 cell) { all.push_back(field.view()(cell)); });
  }
  return all;
}

Vec3 Snapshot::mean() const {
  Vec3 sum;
  for_each_cell(grid_.cells,
                [&](Index3 cell) { sum += {(*this)(0, cell), (*this)(1, cell), (*this)(2, cell)}; });
  return sum / static_cast<double>(grid_.cells.count());
}

double Snapshot::kinetic_energy() const {
  double sum = 0;
  for (const double value : values()) sum += square(value) / 2;
  return sum / static_cast<double>(grid_.cells.count());
}

double Snapshot::largest_error(const std::function<Vec3(const Vec3&)>& velocity_at) const {
  double error = 0;
  for_each_cell(grid_.cells, [&](Index3 cell) {
    for (int c = 0; c < 3; ++c) {
      error = worse(error, std::abs((*this)(c, cell) - velocity_at(grid_.face_position(c, cell))[c]));
    }
  });
  return error;
}

double Snapshot::largest_outflow() const {
  double largest = 0;
  for_each_cell(grid_.cells, [&](Index3 cell) {
    double outflow = 0;
    for (int c = 0; c < 3; ++c) outflow += (*this)(c, cell + unit_step(c)) - (*this)(c, cell);
    largest = worse(largest, std::abs(outflow));
  });
  return largest;
}

}  // namespace bough::test
