#include "sim/validation/flow_tools.h"

#include <cmath>

namespace bough::flows {

Wind still_air() { return Wind({}); }

FlowSettings plain_settings(const Grid& grid, const Sides& sides, double viscosity) {
  return {.grid = grid,
          .sides = sides,
          .viscosity = viscosity,
          .subgrid_model = false,
          .upwind_along_x = false,
          .rough_ground = false};
}

void run_until(Flow& flow, double time, const BodyForce* force) {
  while (flow.time() < time - 1e-9) {
    const double left = time - flow.time();
    flow.step(left / max(1.0, std::ceil(left / flow.stable_step())), force);
  }
}

void for_each_cell(Extent cells, const std::function<void(Index3)>& visit) {
  for (int k = 0; k < cells.nz; ++k) {
    for (int j = 0; j < cells.ny; ++j) {
      for (int i = 0; i < cells.nx; ++i) visit({i, j, k});
    }
  }
}

double worse(double error, double other) { return std::isnan(other) ? other : max(error, other); }

Snapshot::Snapshot(const Flow& flow)
    : grid_(flow.grid()),
      fields_{flow.velocity()[0].copy_to_host(), flow.velocity()[1].copy_to_host(),
              flow.velocity()[2].copy_to_host()} {}

Vec3 Snapshot::at(const Vec3& position) const {
  Vec3 velocity;
  for (int c = 0; c < 3; ++c) {
    const Vec3 place = grid_.in_cells(position) - 0.5 * (Index3{1, 1, 1} - unit_step(c)).as<double>();
    const Index3 low = Vec3{std::floor(place.x), std::floor(place.y), std::floor(place.z)}.as<int>();
    for_each_cell({2, 2, 2}, [&](Index3 corner) {
      const Vec3 away = place - (low + corner).as<double>();
      const double weight = (1 - std::abs(away.x)) * (1 - std::abs(away.y)) * (1 - std::abs(away.z));
      // On the box's far side, a corner with no weight lies beyond the ghost cells.
      if (weight > 0) velocity[c] += weight * (*this)(c, low + corner);
    });
  }
  return velocity;
}

std::vector<float> Snapshot::values() const {
  std::vector<float> all;
  for (const Field& field : fields_) {
    for_each_cell(grid_.cells, [&](Index3 cell) { all.push_back(field.view()(cell)); });
  }
  return all;
}

Vec3 Snapshot::mean() const {
  Vec3 sum;
  for_each_cell(grid_.cells, [&](Index3 cell) {
    sum += share_of(cell) * Vec3{(*this)(0, cell), (*this)(1, cell), (*this)(2, cell)};
  });
  return sum;
}

double Snapshot::kinetic_energy() const {
  double sum = 0;
  for_each_cell(grid_.cells, [&](Index3 cell) {
    for (int c = 0; c < 3; ++c) sum += share_of(cell) * square<double>((*this)(c, cell)) / 2;
  });
  return sum;
}

double Snapshot::share_of(const Index3& cell) const {
  return grid_.aspect_of(cell.z) * grid_.cell_size / grid_.size().z / grid_.cells.nx / grid_.cells.ny;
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
    for (int c = 0; c < 3; ++c)
      outflow += (c < 2 ? grid_.aspect_of(cell.z) : 1) * ((*this)(c, cell + unit_step(c)) - (*this)(c, cell));
    largest = worse(largest, std::abs(outflow));
  });
  return largest;
}

}  // namespace bough::flows
