#include "fluid/porous_drag.h"

namespace bough {
namespace {

Region region_of(const Grid& grid, std::span<const PorousBlock> blocks) {
  Bounds bounds;
  for (const PorousBlock& block : blocks) bounds.include(block.bounds());
  return region_around(grid, bounds);
}

// A block is its plan times its profile, so each is worked out once.
void add_block(const Grid& grid, const Region& region, int component, const PorousBlock& block,
               const View<float>& density) {
  const auto [first, cells] = region_around(grid, block.bounds());
  const Vec3 half = grid.cell_size / 2 * Vec3{1, 1, 1};
  std::vector<double> per_area;
  for (int k = 0; k < cells.nz; ++k) {
    const double z = grid.face_position(component, first + Index3{0, 0, k}).z;
    per_area.push_back(block.drag_between(z - half.z, z + half.z) / std::pow(grid.cell_size, 3));
  }
  for (int j = 0; j < cells.ny; ++j) {
    for (int i = 0; i < cells.nx; ++i) {
      const Vec3 face = grid.face_position(component, first + Index3{i, j, 0});
      const double area = block.area_within({face - half, face + half});
      for (int k = 0; area > 0 && k < cells.nz; ++k)
        density(first - region.first + Index3{i, j, k}) += static_cast<float>(area * per_area[k]);
    }
  }
}

}  // namespace

PorousDrag::PorousDrag(Backend backend, const Grid& grid, std::span<const PorousBlock> blocks)
    : region_(region_of(grid, blocks)), fastest_rate_(backend, region_.cells) {
  for (int c = 0; c < 3; ++c) {
    const Buffer<float> host(Backend::cpu, region_.cells.count());
    for (const PorousBlock& block : blocks) add_block(grid, region_, c, block, {host, region_.cells});
    drag_density_[c] = {backend, host.size()};
    drag_density_[c].upload({host.data(), host.size()});
  }
}

std::size_t PorousDrag::bytes_for(const Grid& grid, std::span<const PorousBlock> blocks) {
  if (blocks.empty()) return 0;
  const Extent cells = region_of(grid, blocks).cells;
  return 3 * sizeof(float) * cells.count() + Largest::bytes_for(Backend::cpu, cells);
}

PorousRate PorousDrag::rate_of(const Velocity& velocity) const {
  PorousRate rate{region_.first, {}, velocity.view()};
  for (int c = 0; c < 3; ++c) rate.drag_density[c] = {drag_density_[c], region_.cells};
  return rate;
}

void PorousDrag::apply(const PlaneBatch& batch, const Velocity& current, const Velocity& next, Stage stage,
                       double dt) const {
  const auto& [first, cells] = region_;
  batch.among(first.z, cells.nz)
      .run(cells.nx, cells.ny,
           ApplyPorousDrag{rate_of(current), next.view(), static_cast<float>(dt), stage.weight});
}

void PorousDrag::measure(const Velocity& velocity) { fastest_rate_.run(rate_of(velocity)); }

// Quadratic drag damps a disturbance at twice its rate, and that takes the place of speed over cell size.
double PorousDrag::stable_step(double cfl) const { return cfl / (2 * fastest_rate_.result()); }

}  // namespace bough
