#pragma once

// A slice of the gusts across the wind, in three steps: each mode's phase, the sum over the modes that
// share a ky, and the sum over ky. A "level" is one height of one component.

#include <cmath>

#include "core/complex.h"
#include "core/view.h"

namespace bough {

struct PhaseModes {
  const double* wavenumbers;  // kx, rad/m
  Complex* phases;
  double x;  // m; in double because it grows without bound

  BOUGH_KERNEL void operator()(int mode, int /*j*/, int /*k*/) const {
    const double turns = wavenumbers[mode] * x / (2 * pi);
    const auto angle = static_cast<float>(2 * pi * (turns - std::floor(turns)));
    phases[mode] = {std::cos(angle), std::sin(angle)};
  }
};

// Tables keep real parts in plane 0 and imaginary parts in plane 1.
struct SumModesInGroups {
  View<float> profiles;  // (level, mode)
  View<float> sums;      // (level, group)
  const Complex* phases;
  const int* group_starts;

  BOUGH_KERNEL void operator()(int level, int group, int /*k*/) const {
    Complex sum;
    int mode = group_starts[group];
    do {  // No group is empty, and a loop that need not test for that can be vectorised across levels.
      sum = sum + phases[mode] * Complex{profiles(level, mode, 0), profiles(level, mode, 1)};
    } while (++mode < group_starts[group + 1]);
    sums(level, group, 0) = sum.re;
    sums(level, group, 1) = sum.im;
  }
};

struct SumGroups {
  View<float> sums;     // (level, group)
  View<float> lateral;  // (j, group + groups * component)
  View<float> slice;    // (j, level)
  int groups, heights;

  BOUGH_KERNEL void operator()(int j, int k, int component) const {
    const int level = k + heights * component;
    float real_products = 0;
    float imaginary_products = 0;
    int group = 0;
    do {
      real_products += sums(level, group, 0) * lateral(j, group + groups * component, 0);
      imaginary_products += sums(level, group, 1) * lateral(j, group + groups * component, 1);
    } while (++group < groups);
    slice(j, level, 0) = real_products - imaginary_products;
  }
};

// The gusts in a box, as a ring of slices across the wind.
struct GustRing {
  View<float> slices;  // (j, level, slot)
  int slots = 0, heights = 0;
  int first_slot = 0;  // of the slice one before the last that is upwind of node 0
  float fraction = 0;  // of a spacing from that last one to node 0

  // `slice` counts from first_slot.
  BOUGH_KERNEL float stored(int component, int slice, int j, int k) const {
    const int slot = first_slot + slice;
    return slices(j, k + heights * component, slot < slots ? slot : slot - slots);
  }

  // At node (j, k) of a component, `x` spacings downwind of node 0: cubic along x.
  BOUGH_KERNEL float along_line(int component, float x, int j, int k) const {
    const float place = x + fraction;
    const auto i = static_cast<int>(place);
    const float t = place - static_cast<float>(i);
    const float inner = (2 - t) * (t + 1) / 2;
    const float outer = t * (t - 1) / 6;
    return inner * ((1 - t) * stored(component, i + 1, j, k) + t * stored(component, i + 2, j, k)) +
           outer * ((2 - t) * stored(component, i, j, k) + (t + 1) * stored(component, i + 3, j, k));
  }

  // Trilinear, at a position in spacings from node 0 that lies inside the box.
  BOUGH_KERNEL Vec3f at(const Vec3f& position) const {
    const Vec3f place{position.x + fraction, position.y, position.z};
    const Index3 node = place.as<int>();
    const Vec3f t = place - node.as<float>();
    const Vec3f upwind = in_slice(node.x + 1, node, t);
    return upwind + t.x * (in_slice(node.x + 2, node, t) - upwind);
  }

 private:
  BOUGH_KERNEL Vec3f node_velocity(int slice, int j, int k) const {
    return {stored(0, slice, j, k), stored(1, slice, j, k), stored(2, slice, j, k)};
  }

  BOUGH_KERNEL Vec3f in_slice(int slice, const Index3& n, const Vec3f& t) const {
    return (1 - t.z) *
               ((1 - t.y) * node_velocity(slice, n.y, n.z) + t.y * node_velocity(slice, n.y + 1, n.z)) +
           t.z * ((1 - t.y) * node_velocity(slice, n.y, n.z + 1) +
                  t.y * node_velocity(slice, n.y + 1, n.z + 1));
  }
};

}  // namespace bough
