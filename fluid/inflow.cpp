#include "fluid/inflow.h"

namespace bough {
namespace {

Extent with_ghosts(Extent cells) { return {cells.nx + 2, cells.ny + 2, cells.nz + 2}; }

std::vector<float> mean_speeds(const Wind& wind, const Grid& grid) {
  std::vector<float> speeds;
  for (int k = -1; k <= grid.cells.nz; ++k) {
    speeds.push_back(static_cast<float>(wind.mean_speed(grid.face_position(0, {0, 0, k}).z)));
  }
  return speeds;
}

}  // namespace

Inflow::Inflow(Backend backend, const Wind& wind, const Grid& grid)
    : gusts_(backend, wind, {.shortest = shortest_resolved_gust * grid.cell_size},
             {grid.origin - grid.cell_size * Vec3{1, 1, 1}, grid.cell_size, with_ghosts(grid.cells),
              GustVolume::Layout::staggered}),
      mean_speed_(backend, mean_speeds(wind, grid)) {}

std::size_t Inflow::bytes_for(Extent cells) { return GustVolume::bytes_for(with_ghosts(cells)); }

InflowView Inflow::at(double time) {
  gusts_.move_to(time);
  return {gusts_.ring(), mean_speed_.data()};
}

}  // namespace bough
