#pragma once

// Points meet the grid through one kernel, the quadratic B-spline three cells wide, in both directions.
// Sampling is then the adjoint of spreading, so the work that a point does is the work that the air gets.

#include <array>
#include <cmath>
#include <cstdint>

#include "core/launch.h"
#include "fluid/field.h"
#include "fluid/grid.h"

namespace bough {

// Three components on their faces, and one scalar at the cell centres.
inline constexpr int point_channels = 4;
using PointValues = std::array<float, point_channels>;

// A point's three nodes and weights along one axis. A node beyond either end gives its weight to the end.
struct Spline {
  std::array<int, 3> node;
  std::array<float, 3> weight;

  // `place` is in cells from the low face of cell 0.
  BOUGH_KERNEL Spline(float place, bool on_faces, int last) : node{}, weight{} {
    // In this order a NaN becomes 0, so that a tree that has blown up cannot index outside the grid.
    const float shifted = lesser(greater(0.0F, place + (on_faces ? 0.5F : 0)), static_cast<float>(last + 1));
    const auto nearest = static_cast<int>(shifted);
    const float t = shifted - static_cast<float>(nearest);
    node = {greater(nearest - 1, 0), lesser(nearest, last), lesser(nearest + 1, last)};
    weight = {0.5F * square(1 - t), 0.5F + t * (1 - t), 0.5F * square(t)};
  }
};

// Calls visit(i, j, k, weight) for the 27 nodes of a channel round a place.
template <class Visit>
BOUGH_KERNEL void for_spline_nodes(const Vec3f& place, int channel, const Index3& last, Visit& visit) {
  const Spline x(place.x, channel == 0, last.x);
  const Spline y(place.y, channel == 1, last.y);
  const Spline z(place.z, channel == 2, last.z);
  BOUGH_UNROLL
  for (int c = 0; c < 3; ++c) {
    BOUGH_UNROLL
    for (int b = 0; b < 3; ++b) {
      BOUGH_UNROLL
      for (int a = 0; a < 3; ++a)
        visit(x.node[a], y.node[b], z.node[c], x.weight[a] * (y.weight[b] * z.weight[c]));
    }
  }
}

struct SampleAtPoints {
  struct Channel {
    View<float> values;
    Vec3f first;  // the grid cell that is the view's (0, 0, 0)
    Index3 last;  // the view's last node
  };
  struct WeightedSum {
    const View<float>& values;
    float sum = 0;
    BOUGH_KERNEL void operator()(int i, int j, int k, float weight) { sum += weight * values(i, j, k); }
  };

  std::array<Channel, point_channels> channels;
  const Vec3f* places;
  PointValues* samples;

  BOUGH_KERNEL void operator()(int point, int channel, int /*k*/) const {
    const Channel& source = channels[channel];
    WeightedSum total{source.values};
    for_spline_nodes(places[point] - source.first, channel, source.last, total);
    samples[point][channel] = total.sum;
  }
};

// Spread values are summed in fixed point, in steps of 1e-12 up to 8e6.
inline constexpr float fixed_point_scale = 0x1p40F;

struct SpreadFromPoints {
  struct Deposit {
    const View<std::int64_t>& sums;
    float amount;
    BOUGH_KERNEL void operator()(int i, int j, int k, float weight) const {
      accumulate(sums(i, j, k), std::llrint(weight * amount));
    }
  };

  std::array<View<std::int64_t>, point_channels> sums;
  Vec3f first;
  Index3 last;
  const Vec3f* places;
  const PointValues* values;

  BOUGH_KERNEL void operator()(int point, int channel, int /*k*/) const {
    const Deposit deposit{sums[channel], fixed_point_scale * values[point][channel]};
    for_spline_nodes(places[point] - first, channel, last, deposit);
  }
};

// Turns the sums into floats, and clears them for the next spreading.
struct CollectSums {
  View<std::int64_t> sums;
  View<float> values;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    values(i, j, k) = static_cast<float>(sums(i, j, k)) * (1 / fixed_point_scale);
    sums(i, j, k) = 0;
  }
};

}  // namespace bough
