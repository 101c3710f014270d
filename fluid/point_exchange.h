#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "core/launch.h"
#include "fluid/field.h"
#include "fluid/flow.h"
#include "fluid/grid.h"

namespace bough {

// Points meet the grid through one kernel, the quadratic B-spline three cells wide, in both directions.
// Sampling is then the adjoint of spreading, so the work that a point does is the work that the air gets.

// Three components on their faces, and one scalar at the cell centres.
inline constexpr int point_channels = 4;
using PointValues = std::array<float, point_channels>;

// A point's three nodes and weights along one axis. A node beyond either end gives its weight to the end,
// unless the axis wraps.
struct Spline {
  std::array<int, 3> node{};
  std::array<float, 3> weight{};

  // `place` is in cells from the low face of cell 0.
  BOUGH_KERNEL Spline(float place, bool on_faces, int last, bool wraps) {
    const auto period = static_cast<float>(last + 1);
    place += on_faces ? 0.5F : 0;
    if (wraps) place -= period * std::floor(place / period);
    // In this order a NaN becomes 0, so that a tree that has blown up cannot index outside the grid.
    const float shifted = min(max(0.0F, place), period);
    const auto nearest = static_cast<int>(shifted);
    const float t = shifted - static_cast<float>(nearest);
    node = {max(nearest - 1, 0), min(nearest, last), min(nearest + 1, last)};
    if (wraps) node = {(nearest + last) % (last + 1), nearest % (last + 1), (nearest + 1) % (last + 1)};
    weight = {0.5F * square(1 - t), 0.5F + t * (1 - t), 0.5F * square(t)};
  }

  BOUGH_KERNEL bool is_on_seam() const { return node[2] < node[0]; }
};

// The same weights on four nodes in a row, which the CPU takes as one vector. Nodes beyond the end get
// no weight, but their memory must exist.
struct SplineRow {
  static constexpr int width = 4;
  int first;
  std::array<float, width> weight{};

  BOUGH_KERNEL explicit SplineRow(const Spline& spline) : first(spline.node[0]) {
    const auto [low, middle, high] = spline.weight;
    const int span = spline.node[2] - first;
    weight = {low, middle, high, 0};
    if (span < 2) {
      const float second = span == 0 ? 0 : spline.node[1] == first ? high : middle + high;
      weight = {1 - second, second, 0, 0};
    }
  }
};

// Whether x and y are periodic.
using Wrapping = std::array<bool, 2>;

struct SampleAtPoints {
  struct Channel {
    View<float> values;
    Vec3f first;  // the grid cell that is the view's (0, 0, 0)
    Index3 last;  // the view's last node
  };

  std::array<Channel, point_channels> channels;
  const Vec3f* places;
  PointValues* samples;
  Wrapping wraps;

  BOUGH_KERNEL void operator()(int point, int channel, int /*k*/) const {
    const Channel& source = channels[channel];
    const Vec3f place = places[point] - source.first;
    const Spline along(place.x, channel == 0, source.last.x, wraps[0]);
    const Spline y(place.y, channel == 1, source.last.y, wraps[1]);
    const Spline z(place.z, channel == 2, source.last.z, false);
    if (along.is_on_seam()) {
      float sum = 0;
      for (int n = 0; n < 27; ++n) {
        sum += along.weight[n / 9] * y.weight[n % 3] * z.weight[n / 3 % 3] *
               source.values(along.node[n / 9], y.node[n % 3], z.node[n / 3 % 3]);
      }
      samples[point][channel] = sum;
      return;
    }
    const SplineRow x(along);
    std::array<float, SplineRow::width> sums{};
    BOUGH_UNROLL
    for (int n = 0; n < 9; ++n) {
      const float* row = &source.values(x.first, y.node[n % 3], z.node[n / 3]);
      const float weight = y.weight[n % 3] * z.weight[n / 3];
      BOUGH_SIMD
      for (int a = 0; a < SplineRow::width; ++a) sums[a] += weight * row[a];
    }
    samples[point][channel] = x.weight[0] * sums[0] + x.weight[1] * sums[1] + x.weight[2] * sums[2];
  }
};

// Spread values are summed in fixed point, in steps of 1e-12 up to 8e6.
inline constexpr float fixed_point_scale = 0x1p40F;

struct SpreadFromPoints {
  std::array<View<std::int64_t>, point_channels> sums;
  Vec3f first;
  Index3 last;
  const Vec3f* places;
  const PointValues* values;
  Wrapping wraps;

  BOUGH_KERNEL void operator()(int point, int channel, int /*k*/) const {
    const Vec3f place = places[point] - first;
    const Spline along(place.x, channel == 0, last.x, wraps[0]);
    const Spline y(place.y, channel == 1, last.y, wraps[1]);
    const Spline z(place.z, channel == 2, last.z, false);
    const float amount = fixed_point_scale * values[point][channel];
    const View<std::int64_t> to = sums[channel];
    if (along.is_on_seam()) {
      for (int n = 0; n < 27; ++n) {
        accumulate(
            to(along.node[n / 9], y.node[n % 3], z.node[n / 3 % 3]),
            static_cast<std::int64_t>(amount * along.weight[n / 9] * y.weight[n % 3] * z.weight[n / 3 % 3]));
      }
      return;
    }
    const SplineRow x(along);
    BOUGH_UNROLL
    for (int n = 0; n < 9; ++n) {
      std::int64_t* row = &to(x.first, y.node[n % 3], z.node[n / 3]);
      const float share = amount * z.weight[n / 3] * y.weight[n % 3];
      BOUGH_SIMD
      for (int a = 0; a < SplineRow::width; ++a)
        accumulate(row[a], static_cast<std::int64_t>(share * x.weight[a]));
    }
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

// Samples a flow at points and spreads their forces on it. Places are in cell widths from the grid's low
// corner. Some points are resident on the flow's back end. The others are the host's, and cross each time.
class PointExchange {
 public:
  struct Points {
    Vec3f* places;
    PointValues* values;

    Points from(std::size_t first) const { return {places + first, values + first}; }
  };

  // Forces act within `region`; a point that strays outside it acts at its edge. Along a periodic axis the
  // region is the whole box.
  PointExchange(const Flow& flow, const Region& region, std::size_t resident, std::size_t crossing);
  static std::size_t bytes_for(const Region& region);

  Points resident() { return {places_.data(), values_.data()}; }
  Points crossing() { return {host_places_.data(), host_values_.data()}; }

  // Sets the values to the velocity (m/s), and in the last channel the scalar of the last spread().
  void sample();
  // Replaces force() by the values, each a force over the mass of air in one cell (m/s^2), and spreads the
  // last channel likewise. The points are where they were last sampled, and the last `spare` are left out.
  void spread(std::size_t spare = 0);
  void save_and_load(State& state) { state(places_, values_, host_places_, host_values_); }
  const BodyForce& force() const { return force_; }

 private:
  template <class T>
  View<T> channel_of(const Buffer<T>& buffer, int channel) const;

  const Flow& flow_;
  Wrapping wraps_;
  BodyForce force_;
  std::vector<Vec3f> host_places_;
  std::vector<PointValues> host_values_;
  Buffer<Vec3f> places_;  // the resident ones, and then the others
  Buffer<PointValues> values_;
  Buffer<std::int64_t> sums_;
  Buffer<float> spread_;
};

}  // namespace bough
