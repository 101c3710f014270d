#pragma once

#include "fluid/block_transfer.h"
#include "fluid/field.h"
#include "fluid/layers.h"
#include "fluid/line_transform.h"

namespace bough {

// Everything here is in cell widths: "pressure" is the potential whose slope across a face is the
// velocity to take away there.

// Through all of a cell's faces.
template <class Layers>
struct MeasureOutflow {
  VelocityView u;
  View<float> result;
  Layers layers;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    result(i, j, k) =
        layers[k].height * ((u[0](i + 1, j, k) - u[0](i, j, k)) + (u[1](i, j + 1, k) - u[1](i, j, k))) +
        (u[2](i, j, k + 1) - u[2](i, j, k));
  }
};

// One over the pivots of the tridiagonal systems. In even layers most reach their limit a few planes up, so
// each distinct row is stored once.
struct InversePivots {
  View<float> rows;
  View<int> row_of;

  BOUGH_KERNEL float operator()(int i, int j, int k) const { return rows(i, row_of(k, j, 0), 0); }
};

// Each plane of a column waits for the last, so the CPU reads memory this many planes ahead.
inline constexpr int planes_ahead = 4;

struct TridiagonalRow {
  float mode, per_gap, inverse_pivot;
};

// Thomas's algorithm along z for each horizontal mode. The planes beyond both ends hold zero, or the
// next slab's values.
template <class Layers>
struct EliminateUpward {
  View<float> modes;
  InversePivots inverse_pivot;
  float scale;
  int top;
  Layers layers;

  BOUGH_KERNEL void read_ahead(int i, int j, int k) const {
    prefetch(&modes(i, j, min(k + planes_ahead, top)));
  }

  BOUGH_KERNEL float& value(int i, int j, int k) const { return modes(i, j, k); }
  BOUGH_KERNEL TridiagonalRow operands(int i, int j, int k) const {
    return {modes(i, j, k), layers[k].per_gap, inverse_pivot(i, j, k)};
  }
  BOUGH_KERNEL float next(TridiagonalRow row, float below) const {
    return (scale * row.mode - row.per_gap * below) * row.inverse_pivot;
  }
};

template <class Layers>
struct SubstituteDownward {
  View<float> modes;
  InversePivots inverse_pivot;
  int top;
  Layers layers;

  BOUGH_KERNEL void read_ahead(int i, int j, int step) const {
    prefetch(&modes(i, j, max(top - step - planes_ahead, 0)));
  }

  BOUGH_KERNEL float& value(int i, int j, int step) const { return modes(i, j, top - step); }
  BOUGH_KERNEL TridiagonalRow operands(int i, int j, int step) const {
    const int k = top - step;
    return {modes(i, j, k), layers[k + 1].per_gap, inverse_pivot(i, j, k)};
  }
  BOUGH_KERNEL static float next(TridiagonalRow row, float above) {
    return row.mode - row.per_gap * above * row.inverse_pivot;
  }
};

// Gives each row j the neighbour of its first cell: that cell itself at a wall, the last in a period.
struct WrapRows {
  View<float> pressure;
  int before_first;

  BOUGH_KERNEL void operator()(int j, int /*unused*/, int k) const {
    pressure(-1, j, k) = pressure(before_first, j, k);
  }
};

// Corrects u and v while the plane is in the cache, and keeps the pressure for w.
struct CorrectHorizontal {
  View<float> u, v, pressure, kept;
  int before_first_row;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const float here = pressure(i, j, k);
    // A GPU would wait for memory again at any read that followed a write.
    const float new_u = u(i, j, k) - (here - pressure(i - 1, j, k));
    const float new_v = v(i, j, k) - (here - pressure(i, j > 0 ? j - 1 : before_first_row, k));
    u(i, j, k) = new_u;
    v(i, j, k) = new_v;
    kept(i, j, k) = here;
  }
};

template <class Layers>
struct CorrectVertical {
  View<float> w, pressure;
  Layers layers;
  int first;  // plane: 1 over the floor, and 0 over another slab

  BOUGH_KERNEL void operator()(int i, int j, int n) const {
    const int k = first + n;
    w(i, j, k) -= layers[k].per_gap * (pressure(i, j, k) - pressure(i, j, k - 1));
  }
};

// The direct Poisson solver: transforms along x and y, then one tridiagonal system along z for each mode.
// Along x and y the box is periodic or has its normal velocity given; along z it is always given. A rank
// transforms the planes of its own slab, and the tridiagonal sweeps pass from rank to rank as in a pipeline.
class PressureSolver {
 public:
  PressureSolver(Backend backend, const Grid& slab, bool periodic_x, bool periodic_y,
                 const Ranks& ranks = {});

  // At most.
  static std::size_t bytes_for(Backend backend, Extent cells);

  // Removes the divergence, leaving the velocity across the sides as it is. As much must flow in as out.
  // A periodic axis's last face is read, but only its twin, the first, is corrected.
  // To save passes through memory, make(batch) makes the velocity of some planes, from the top down, just
  // before it is read. follow(batch) gets them as soon as they are corrected, and finish(batch) once their
  // neighbours have followed too. Between those two, join() must fill a slab's halo.
  template <class Make, class Follow, class Finish>
  void project(const Velocity& velocity, const Make& make, const Follow& follow, const Finish& finish,
               const std::function<void()>& join = {}) {
    const VelocityView view = velocity.view();
    PlanePass{backend_, shares_, PlanePass::Direction::downward, [&] { fetch(top_faces_, view[2]); }}.run(
        make, [&](const PlaneBatch& batch) { transform_outflow(batch, view); });
    solve_columns();
    PlanePass{backend_, shares_, PlanePass::Direction::upward, [&] { fetch(pressure_below_, pressure()); },
              join}
        .run([&](const PlaneBatch& batch) { correct_horizontal(batch, view); },
             [&](const PlaneBatch& batch) {
               correct_vertical(batch, view);
               follow(batch);
             },
             finish);
    shares_.balance();
  }

 private:
  void factorise(const Grid& grid);
  void transform_outflow(const PlaneBatch& batch, const VelocityView& velocity) const;
  void fetch(BlockTransfer<float>& plane, const View<float>& field) const;
  void solve_columns();
  template <class Sweep>
  void sweep_in_turn(int way, const Sweep& sweep_rows);
  void correct_horizontal(const PlaneBatch& batch, const VelocityView& velocity) const;
  void correct_vertical(const PlaneBatch& batch, const VelocityView& velocity) const;

  // Two uses of the same planes: by horizontal mode (y along a row), and then by cell.
  View<float> modes() const;
  View<float> pressure() const;
  View<float> scratch() const;

  Backend backend_;
  Ranks ranks_;
  Extent cells_;
  int layers_below_;
  Layers layers_;
  bool periodic_x_, periodic_y_;
  LineTransform along_x_, along_y_;
  cpu::PlaneShares shares_;
  Buffer<float> planes_, scratch_, inverse_pivots_;
  Buffer<int> pivot_rows_;
  BlockTransfer<float> top_faces_, pressure_below_;
  std::vector<float> modes_on_host_;
};

}  // namespace bough
