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

BlockTransfer<float> transfer_of_plane(Backend backend, const Grid& slab, const Ranks& ranks, int k) {
  return {backend,
          ranks,
          {{0, 0, slab.layers_below}, slab.cells},
          {{0, 0, slab.layers_below + k}, {slab.cells.nx, slab.cells.ny, 1}},
          1};
}

}  // namespace

PressureSolver::PressureSolver(Backend backend, const Grid& slab, bool periodic_x, bool periodic_y,
                               const Ranks& ranks)
    : backend_(backend),
      ranks_(ranks),
      cells_(slab.cells),
      layers_below_(slab.layers_below),
      layers_(backend, slab),
      periodic_x_(periodic_x),
      periodic_y_(periodic_y),
      along_x_(backend, cells_.nx, periodic_x),
      along_y_(backend, cells_.ny, periodic_y),
      shares_(cells_.nz, cpu::thread_count()),
      planes_(backend, shared_plane(cells_) * (cells_.nz + 2)),
      scratch_(backend, scratch_plane(cells_) * PlaneBatch::scratch_planes(backend, cells_.nz)),
      top_faces_(transfer_of_plane(backend, slab, ranks, cells_.nz)),
      pressure_below_(transfer_of_plane(backend, slab, ranks, -1)) {
  factorise(slab);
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
    for (int k = -grid.layers_below; k < cells_.nz; ++k) {
      const double below = k > -grid.layers_below ? 1 / gap_below(grid, k) : 0;
      const double above = k + 1 < cells_.nz + grid.layers_above ? 1 / gap_below(grid, k + 1) : 0;
      const double height = grid.aspect_of(k);
      for (int i = 0; i < cells_.ny; ++i) {
        const double eigenvalue = x_eigenvalue + along_y_.eigenvalues()[i];
        // The constant mode's last pivot is zero: the level of the pressure is free, so fix it.
        const bool is_free = eigenvalue == 0 && above == 0;
        inverses[i] = is_free ? 0 : 1 / (height * eigenvalue - (below + above) - square(below) * inverses[i]);
      }
      if (k < 0) continue;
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
  along_x_.forward_from_rows(batch, plane, modes(), cells_.ny);
}

void PressureSolver::fetch(BlockTransfer<float>& plane, const View<float>& field) const {
  plane.run_within({{&field, 1}, {0, 0, layers_below_}});
}

void PressureSolver::solve_columns() {
  const auto pivots_from = [&](int row) {
    return InversePivots{{inverse_pivots_, {padded_row(cells_.ny)}},
                         View<int>(pivot_rows_, {cells_.nz, cells_.nx}).from({0, row, 0})};
  };
  const auto undo_transforms_gain = static_cast<float>(1.0 / cells_.nx / cells_.ny);
  const int top = cells_.nz - 1;
  layers_.visit([&]<class Own>(Own layers) {
    const auto upward = [&](int row) {
      return EliminateUpward<Own>{modes().from({0, row, 0}), pivots_from(row), undo_transforms_gain, top,
                                  layers};
    };
    const auto downward = [&](int row) {
      return SubstituteDownward<Own>{modes().from({0, row, 0}), pivots_from(row), top, layers};
    };
    if (ranks_.is_alone()) return sweep(backend_, {cells_.ny, cells_.nx, cells_.nz}, upward(0), downward(0));
    sweep_in_turn(1, upward);
    sweep_in_turn(-1, downward);
  });
}

// Upward for a `way` of 1. A rank hands on each piece of the modes as soon as it has swept it, so that all
// but the first few find every rank at work.
template <class Sweep>
void PressureSolver::sweep_in_turn(int way, const Sweep& sweep_rows) {
  const int pieces = min(8 * (ranks_.count() - 1), cells_.nx);
  const auto exists = [&](int rank) { return rank >= 0 && rank < ranks_.count(); };
  const int last = way > 0 ? cells_.nz - 1 : 0;
  const int before_first = way > 0 ? -1 : cells_.nz;
  for (int piece = 0; piece < pieces; ++piece) {
    const int first = cells_.nx * piece / pieces;
    const int rows = cells_.nx * (piece + 1) / pieces - first;
    const std::size_t count = rows * odd_row(cells_.ny);
    const auto start_in = [&](int k) { return shared_plane(cells_) * (k + 1) + first * odd_row(cells_.ny); };
    if (const int from = ranks_.own() - way; exists(from)) {
      modes_on_host_.resize(count);
      ranks_.receive(from, std::as_writable_bytes(std::span(modes_on_host_)));
      planes_.upload(modes_on_host_, start_in(before_first));
    }
    sweep(backend_, {cells_.ny, rows, cells_.nz}, sweep_rows(first));
    if (const int to = ranks_.own() + way; exists(to))
      ranks_.send(to, std::as_bytes(planes_.read(start_in(last), count, modes_on_host_)));
  }
}

void PressureSolver::correct_horizontal(const PlaneBatch& batch, const VelocityView& velocity) const {
  const View<float> plane = batch.scratch(scratch());
  cpu::ReadAhead ahead;
  for (const View<float>& component : velocity) ahead.add(component, batch.first());
  ahead.add(modes(), batch.first() + 1);
  along_x_.inverse_into_rows(batch.reading(ahead), modes(), plane, cells_.ny);
  along_y_.inverse(batch.reading(ahead), plane, cells_.nx);
  batch.run(cells_.ny, 1, WrapRows{plane, periodic_x_ ? cells_.nx - 1 : 0});
  batch.run(cells_.nx, cells_.ny,
            CorrectHorizontal{velocity[0], velocity[1], plane, pressure(), periodic_y_ ? cells_.ny - 1 : 0});
}

void PressureSolver::correct_vertical(const PlaneBatch& batch, const VelocityView& velocity) const {
  layers_.visit([&]<class Own>(Own layers) {
    const int first = layers_below_ > 0 ? 0 : 1;
    batch.among(first, cells_.nz - first)
        .run(cells_.nx, cells_.ny, CorrectVertical<Own>{velocity[2], pressure(), layers, first});
  });
}

}  // namespace bough
