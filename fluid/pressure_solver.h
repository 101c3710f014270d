#pragma once

#include "fluid/field.h"
#include "fluid/line_transform.h"

namespace bough {

// The direct Poisson solver: transforms along x and y, then one tridiagonal system along z for each mode.
// Along x and y the box is periodic or has its normal velocity given; along z it is always given.
class PressureSolver {
 public:
  PressureSolver(Backend backend, Extent cells, bool periodic_x, bool periodic_y);

  // At most.
  static std::size_t bytes_for(Backend backend, Extent cells);

  // Removes the divergence, leaving the velocity across the sides as it is. As much must flow in as out.
  // A periodic axis's last face is read, but only its twin, the first, is corrected.
  // To save passes through memory, make(batch) makes the velocity of some planes, from the top down, just
  // before it is read. follow(batch) gets them as soon as they are corrected, and finish(batch) once their
  // neighbours have followed too.
  template <class Make, class Follow, class Finish>
  void project(const Velocity& velocity, const Make& make, const Follow& follow, const Finish& finish) {
    const VelocityView view = velocity.view();
    PlanePass{backend_, shares_, PlanePass::Direction::downward}.run(
        make, [&](const PlaneBatch& batch) { transform_outflow(batch, view); });
    solve_columns();
    PlanePass{backend_, shares_, PlanePass::Direction::upward}.run(
        [&](const PlaneBatch& batch) { correct_horizontal(batch, view); },
        [&](const PlaneBatch& batch) {
          correct_vertical(batch, view);
          follow(batch);
        },
        finish);
    shares_.balance();
  }

 private:
  void factorise();
  void transform_outflow(const PlaneBatch& batch, const VelocityView& velocity) const;
  void solve_columns() const;
  void correct_horizontal(const PlaneBatch& batch, const VelocityView& velocity) const;
  void correct_vertical(const PlaneBatch& batch, const VelocityView& velocity) const;

  // Two uses of the same planes: by horizontal mode (y along a row), and then by cell.
  View<float> modes() const;
  View<float> pressure() const;
  View<float> scratch() const;

  Backend backend_;
  Extent cells_;
  bool periodic_x_, periodic_y_;
  LineTransform along_x_, along_y_;
  cpu::PlaneShares shares_;
  Buffer<float> planes_, scratch_, inverse_pivots_;
  Buffer<int> pivot_rows_;
};

}  // namespace bough
