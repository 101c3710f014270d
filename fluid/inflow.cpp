#include "fluid/inflow.h"

namespace bough {
namespace {

Extent with_ghosts(Extent cells) { return {cells.nx + 2, cells.ny + 2, cells.nz + 2}; }

std::vector<float> height_factors(const Wind& wind, const Grid& grid) {
  std::vector<float> factors;
  for (int k = -1; k <= grid.cells.nz; ++k) {
    factors.push_back(static_cast<float>(wind.height_factor(grid.face_position(0, {0, 0, k}).z)));
  }
  return factors;
}

}  // namespace

Inflow::Inflow(Backend backend, const Wind& wind, const Grid& grid)
    : gusts_(backend, wind, {.shortest = shortest_resolved_gust * grid.cell_size},
             {grid.origin - grid.cell_size * Vec3{1, 1, 1}, grid.cell_size, with_ghosts(grid.cells),
              GustVolume::Layout::staggered, 0,
              [grid](double level) { return grid.origin.z + grid.height_of(level - 1); }}),
      height_factor_(backend, height_factors(wind, grid)),
      history_(wind.history()) {}

std::size_t Inflow::bytes_for(Extent cells) { return GustVolume::bytes_for(with_ghosts(cells)); }

InflowView Inflow::at(double time) {
  gusts_.move_to(time);
  const Vec3f factor = history_ ? history_->at(time).as<float>() : Vec3f{1, 0, 0};
  return {gusts_.ring(), height_factor_.data(), factor.x, factor.y};
}

}  // namespace bough
