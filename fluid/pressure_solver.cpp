#include "fluid/pressure_solver.h"

#include <algorithm>

namespace bough {
namespace {

// An odd number of cache lines, so that a butterfly's rows do not all fall in one cache set.
std::ptrdiff_t odd_row(int count) { return padded_row(count) | 16; }

std::ptrdiff_t shared_plane(Extent cells) {
  return max(odd_row(cells.ny) * cells.nx, std::ptrdiff_t{padded_row(cells.nx)} * cells.ny);
}

constexpr int scratch_lead_in = padded_row(1);
std::ptrdiff_t scratch_row(Extent cells) { return odd_row(cells.nx + 1); }
std::ptrdiff_t scratch_plane(Extent cells) { return scratch_lead_in + scratch_row(cells) * cells.ny; }

Extent mode_extent(Extent cells) { return {cells.ny, cells.nx, cells.nz}; }

}  // namespace

PressureSolver::PressureSolver(Backend backend, const Grid& grid, bool periodic_x, bool periodic_y)
    : backend_(backend),
      cells_(grid.cells),
      layers_(backend, grid),
      periodic_x_(periodic_x),
      periodic_y_(periodic_y),
      along_x_(backend, cells_.nx, periodic_x),
      along_y_(backend, cells_.ny, periodic_y),
      shares_(cells_.nz, cpu::thread_count()),
      planes_(backend, shared_plane(cells_) * (cells_.nz + 2)),
      scratch_(backend, scratch_plane(cells_) * PlaneBatch::scratch_planes(backend, cells_.nz)) {
  factorise(grid);
}

std::size_t PressureSolver::bytes_for(Backend backend, Extent cells) {
  return sizeof(float) * (shared_plane(cells) * (cells.nz + 2) +
                          scratch_plane(cells) * PlaneBatch::scratch_planes(backend, cells.nz) +
                          Extent{padded_row(cells.ny) + 1, cells.nx, cells.nz}.count()) +
         LineTransform::bytes_for(cells.nx) + LineTransform::bytes_for(cells.ny) + Layers::bytes_for(cells);
}

View<float> PressureSolver::modes() const {
  return {planes_, shared_plane(cells_), odd_row(cells_.ny), shared_plane(cells_)};
}

View<float> PressureSolver::pressure() const {
  return {planes_, shared_plane(cells_), padded_row(cells_.nx), shared_plane(cells_)};
}

View<float> PressureSolver::scratch() const {
  return {scratch_, scratch_lead_in, scratch_row(cells_), scratch_plane(cells_)};
}

void PressureSolver::factorise(const Grid& grid) {
  const int width = padded_row(cells_.ny);
  std::vector<float> table;
  std::vector<int> rows;
  for (const double x_eigenvalue : along_x_.eigenvalues()) {
    std::vector<double> inverses(width);
    for (int k = 0; k < cells_.nz; ++k) {
      const double below = k > 0 ? 1 / gap_below(grid, k) : 0;
      const double above = k + 1 < cells_.nz ? 1 / gap_below(grid, k + 1) : 0;
      const double height = grid.aspect_of(k);
      for (int i = 0; i < cells_.ny; ++i) {
        const double eigenvalue = x_eigenvalue + along_y_.eigenvalues()[i];
        // The constant mode's last pivot is zero: the level of the pressure is free, so fix it.
        const bool is_free = eigenvalue == 0 && above == 0;
        inverses[i] = is_free ? 0 : 1 / (height * eigenvalue - (below + above) - square(below) * inverses[i]);
      }
      const std::vector<float> row(inverses.begin(), inverses.end());
      if (k == 0 || !std::equal(row.rbegin(), row.rend(), table.rbegin()))
        table.insert(table.end(), row.begin(), row.end());
      rows.push_back(static_cast<int>(table.size() / width) - 1);
    }
  }
  inverse_pivots_ = {backend_, table};
  pivot_rows_ = {backend_, rows};
}

void PressureSolver::transform_outflow(const PlaneBatch& batch, const VelocityView& velocity) const {
  const View<float> plane = batch.scratch(scratch());
  layers_.visit([&]<class Own>(Own layers) {
    batch.run(cells_.nx, cells_.ny, MeasureOutflow<Own>{velocity, plane, layers});
  });
  cpu::ReadAhead ahead;
  ahead.add(modes(), batch.first());
  along_y_.forward(batch.reading(ahead), plane, cells_.nx);
  batch.transpose(cells_.ny, cells_.nx, plane, modes());
  along_x_.forward(batch, modes(), cells_.ny);
}

void PressureSolver::solve_columns() const {
  const Extent extent = mode_extent(cells_);
  const InversePivots inverse_pivots{{inverse_pivots_, {padded_row(cells_.ny)}},
                                     {pivot_rows_, {cells_.nz, cells_.nx}}};
  const auto undo_transforms_gain = static_cast<float>(1.0 / cells_.nx / cells_.ny);
  layers_.visit([&]<class Own>(Own layers) {
    sweep(backend_, extent,
          EliminateUpward<Own>{modes(), inverse_pivots, undo_transforms_gain, cells_.nz - 1, layers},
          SubstituteDownward<Own>{modes(), inverse_pivots, cells_.nz - 1, layers});
  });
}

void PressureSolver::correct_horizontal(const PlaneBatch& batch, const VelocityView& velocity) const {
  const View<float> plane = batch.scratch(scratch());
  cpu::ReadAhead ahead;
  for (const View<float>& component : velocity) ahead.add(component, batch.first());
  ahead.add(modes(), batch.first() + 1);
  along_x_.inverse(batch.reading(ahead), modes(), cells_.ny);
  batch.transpose(cells_.nx, cells_.ny, modes(), plane);
  along_y_.inverse(batch.reading(ahead), plane, cells_.nx);
  batch.run(cells_.ny, 1, WrapRows{plane, periodic_x_ ? cells_.nx - 1 : 0});
  batch.run(cells_.nx, cells_.ny,
            CorrectHorizontal{velocity[0], velocity[1], plane, pressure(), periodic_y_ ? cells_.ny - 1 : 0});
}

void PressureSolver::correct_vertical(const PlaneBatch& batch, const VelocityView& velocity) const {
  layers_.visit([&]<class Own>(Own layers) {
    batch.among(1, cells_.nz - 1)
        .run(cells_.nx, cells_.ny, CorrectVertical<Own>{velocity[2], pressure(), layers});
  });
}

}  // namespace bough
