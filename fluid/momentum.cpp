#include "fluid/momentum.h"

namespace bough {
namespace {

// The place, relative to a cell, of the flux that is kept with it. Rows rise and planes fall, so every flux
// round a cell is kept with its own row or with one already passed.
template <int A, int B>
constexpr Index3 kept_place() {
  if (A == B) return {A == 0 ? -1 : 0, 0, A == 2 ? -1 : 0};
  return {0, A == 1 || B == 1 ? 1 : 0, 0};
}

// The six fluxes that are kept with a row of cells.
struct FluxRow {
  float *xx, *xy, *yy, *xz, *yz, *zz;

  template <int A, int B>
  BOUGH_KERNEL float& at(int i) const {
    if constexpr (A == B) return (A == 0 ? xx : A == 1 ? yy : zz)[i];
    return (A + B == 1 ? xy : A + B == 2 ? xz : yz)[i];
  }
};

// A row's fluxes reach one beyond its last cell. Padding it to whole vectors is cheaper than a remainder.
int flux_row_length(Extent cells) { return padded_row(cells.nx + 1); }

// Two rings of rows. Fluxes within a plane are needed for one more row; those along z for one more plane,
// and each row of them replaces one that has just been read, and so is in the L1 cache.
class FluxRings {
 public:
  static Extent extent(Extent cells, int workers) {
    return {flux_row_length(cells), 3 * (short_ring + long_ring(cells)), workers};
  }

  FluxRings(const View<float>& rows, Extent cells) : rows_(rows), cells_(cells) {}

  // j starts at -1, and k at nz.
  FluxRow row(int j, int k) const {
    const int count = (cells_.nz - k) * (cells_.ny + 1) + j + 1;
    const int level = 3 * (count % short_ring);
    const int upright = 3 * (short_ring + count % long_ring(cells_));
    const auto start = [&](int n) { return &rows_(0, n, 0); };
    return {start(level),   start(level + 1),   start(level + 2),
            start(upright), start(upright + 1), start(upright + 2)};
  }

 private:
  static constexpr int short_ring = 2;
  static int long_ring(Extent cells) { return cells.ny + 3; }

  View<float> rows_;
  Extent cells_;
};

// Reading ahead hides the memory's latency, which the processor cannot do for so many fields.
constexpr int rows_ahead = 3;

BOUGH_KERNEL void prefetch_later_row(const VelocityView& fields, const View<float>& strides, Index3 p) {
  BOUGH_UNROLL
  for (int c = 0; c < 3; ++c)
    prefetch(fields[c].origin + (p.x + (p.y + rows_ahead) * strides.row + p.z * strides.plane));
}

template <class Layers>
struct KeepFluxes {
  const MomentumFluxes<Layers>& fluxes;
  FluxRow row;

  template <int A, int B>
  BOUGH_KERNEL float flux(const Index3& p) const {
    return fluxes.template at<A, B>(p, kept_place<A, B>());
  }

  BOUGH_KERNEL void read_ahead(int i, int j, int k) const {
    prefetch_later_row(fluxes.velocity, fluxes.viscosity, {i, j + 1, k - 1});
    prefetch(fluxes.viscosity.origin +
             (i + (j + 1 + rows_ahead) * fluxes.viscosity.row + (k - 1) * fluxes.viscosity.plane));
  }

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    Index3 p{i, j, k};
    Vec3f normal{flux<0, 0>(p), flux<1, 1>(p), flux<2, 2>(p)};
    Vec3f shear{flux<0, 1>(p), flux<0, 2>(p), flux<1, 2>(p)};
    row.xx[i] = normal.x;
    row.yy[i] = normal.y;
    row.zz[i] = normal.z;
    row.xy[i] = shear.x;
    row.xz[i] = shear.y;
    row.yz[i] = shear.z;
  }
};

template <class Layers>
struct AdvanceByKeptFluxes {
  const AdvanceMomentum<Layers>& kernel;
  FluxRow here, before, above, before_above;

  template <int A, int B>
  BOUGH_KERNEL float at(const Index3& p, const Index3& offset) const {
    const Index3 owner = offset - kept_place<A, B>();
    const FluxRow& row =
        owner.z == 0 ? (owner.y == 0 ? here : before) : (owner.y == 0 ? above : before_above);
    return row.at<A, B>(p.x + owner.x);
  }

  BOUGH_KERNEL void read_ahead(int i, int j, int k) const {
    prefetch_later_row(kernel.start, kernel.fluxes.viscosity, {i, j, k});
    prefetch_later_row(kernel.next, kernel.fluxes.viscosity, {i, j, k});
  }

  BOUGH_KERNEL void operator()(int i, int j, int k) const { kernel.advance(*this, {i, j, k}); }
};

// Above a thread's first plane only the fluxes are wanted. The same machine code works them out either way,
// so that no result depends on where a thread starts.
template <class Layers>
void take_planes(const AdvanceMomentum<Layers>& shared, const FluxRings& rings, Extent cells, int top,
                 int plane) {
  cpu::vectorised([&] {
    AdvanceMomentum<Layers> kernel = shared;  // a copy that stores cannot alias
    const auto [nx, ny, nz] = cells;
    const int flux_count = flux_row_length(cells);
    for (int k = top; k >= plane; --k) {
      FluxRow before{};
      FluxRow before_above{};
      for (int j = -1; j < ny; ++j) {
        const FluxRow here = rings.row(j, k);
        const FluxRow above = rings.row(j, min(k + 1, nz));
        detail::run_vectors(KeepFluxes<Layers>{kernel.fluxes, here}, flux_count, j, k);
        if (k == plane && j >= 0)
          detail::run_row(AdvanceByKeptFluxes<Layers>{kernel, here, before, above, before_above}, nx, j, k);
        before = here;
        before_above = above;
      }
    }
  });
}

}  // namespace

Momentum::Momentum(Backend backend, Extent cells)
    : cells_(cells), kept_fluxes_(backend, bytes_for(backend, cells) / sizeof(float)) {}

std::size_t Momentum::bytes_for(Backend backend, Extent cells) {
  if (backend == Backend::cuda) return 0;
  return sizeof(float) * FluxRings::extent(cells, PlaneBatch::scratch_planes(backend, cells.nz)).count();
}

template <class Layers>
void Momentum::advance(const PlaneBatch& batch, const AdvanceMomentum<Layers>& kernel) const {
  if (batch.backend() == Backend::cuda) return batch.run(cells_.nx, cells_.ny, kernel);
  const KernelTimer::Launch launch(Backend::cpu, typeid(kernel));
  const FluxRings rings(batch.scratch({kept_fluxes_, FluxRings::extent(cells_, 1)}), cells_);
  const int plane = batch.first();
  take_planes(kernel, rings, cells_, batch.continues() ? plane : plane + 1, plane);
}
template void Momentum::advance(const PlaneBatch&, const AdvanceMomentum<CubicLayers>&) const;
template void Momentum::advance(const PlaneBatch&, const AdvanceMomentum<TabledLayers>&) const;

}  // namespace bough
