#pragma once

// Everything here is in cell units: "pressure" is the potential whose difference across a face is the
// velocity to take away there.

#include "fluid/field.h"

namespace bough {

BOUGH_KERNEL float outflow(const VelocityView& u, int i, int j, int k) {
  return (u[0](i + 1, j, k) - u[0](i, j, k)) + (u[1](i, j + 1, k) - u[1](i, j, k)) +
         (u[2](i, j, k + 1) - u[2](i, j, k));
}

struct MeasureOutflow {
  VelocityView velocity;
  View<float> result;

  BOUGH_KERNEL void operator()(int i, int j, int k) const { result(i, j, k) = outflow(velocity, i, j, k); }
};

// One over the pivots of the tridiagonal systems. Most reach their limit a few planes up, so each distinct
// row is stored once.
struct InversePivots {
  View<float> rows;
  View<int> row_of;

  BOUGH_KERNEL float operator()(int i, int j, int k) const { return rows(i, row_of(k, j, 0), 0); }
};

// Each plane of a column waits for the last, so memory is read this many planes ahead.
inline constexpr int planes_ahead = 4;

// Thomas's algorithm along z for each horizontal mode. The planes beyond both ends hold zero.
struct EliminateUpward {
  View<float> modes;
  InversePivots inverse_pivot;
  float scale;
  int top;

  BOUGH_KERNEL void read_ahead(int i, int j, int k) const {
    prefetch(&modes(i, j, min(k + planes_ahead, top)));
  }

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    modes(i, j, k) = (scale * modes(i, j, k) - modes(i, j, k - 1)) * inverse_pivot(i, j, k);
  }
};

struct SubstituteDownward {
  View<float> modes;
  InversePivots inverse_pivot;
  int top;

  BOUGH_KERNEL void read_ahead(int i, int j, int step) const {
    prefetch(&modes(i, j, max(top - step - planes_ahead, 0)));
  }

  BOUGH_KERNEL void operator()(int i, int j, int step) const {
    const int k = top - step;
    modes(i, j, k) -= modes(i, j, k + 1) * inverse_pivot(i, j, k);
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
    u(i, j, k) -= here - pressure(i - 1, j, k);
    v(i, j, k) -= here - pressure(i, j > 0 ? j - 1 : before_first_row, k);
    kept(i, j, k) = here;
  }
};

struct CorrectVertical {
  View<float> w, pressure;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    w(i, j, k + 1) -= pressure(i, j, k + 1) - pressure(i, j, k);
  }
};

}  // namespace bough
