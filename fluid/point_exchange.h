#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "core/lanes.h"
#include "fluid/field.h"
#include "fluid/flow.h"
#include "fluid/grid.h"

namespace bough {

// Points meet the grid through one kernel, the quadratic B-spline three cells wide, in both directions.
// Sampling is then the adjoint of spreading, so the work that a point does is the work that the air gets.

// Three components on their faces, and one scalar at the cell centres.
inline constexpr int point_channels = 4;
using PointValues = std::array<float, point_channels>;

// A point's three nodes and weights along one axis.
struct Spline {
  Index3 node;
  Vec3f weight;
};

// One channel's nodes along one axis. A node beyond either end gives its weight to the end, unless the axis
// wraps.
class NodeLine {
 public:
  NodeLine() = default;
  // `first` is the grid's cell that is node 0.
  NodeLine(int first, int last, bool on_faces, bool wraps)
      : stagger_(on_faces ? 0.5F : 0),
        first_(static_cast<float>(first)),
        length_(static_cast<float>(last + 1)),
        per_period_(wraps ? 1 / length_ : 0),
        last_(last),
        before_first_(wraps ? last : 0),
        after_last_(wraps ? 0 : last) {}

  // `place` is in cells from the grid's low face.
  BOUGH_KERNEL Spline at(float place) const {
    place = (place + stagger_) - first_;  // so that its rounding does not depend on the first node
    // In this order a NaN becomes 0, so that a tree that has blown up cannot index outside the grid.
    const float inside = min(max(0.0F, place - length_ * std::floor(place * per_period_)), length_);
    const auto nearest = static_cast<int>(inside);
    const float t = inside - static_cast<float>(nearest);
    // Products in place of branches, with which the loop over points would not vectorise.
    const int middle = nearest + (nearest > last_ ? 1 : 0) * (after_last_ - nearest);
    return {{nearest - 1 + (nearest == 0 ? 1 : 0) * (before_first_ + 1), middle,
             middle + 1 + (middle == last_ ? 1 : 0) * (after_last_ - middle - 1)},
            {0.5F * square(1 - t), 0.5F + t * (1 - t), 0.5F * square(t)}};
  }

 private:
  float stagger_ = 0, first_ = 0, length_ = 1, per_period_ = 0;
  int last_ = 0, before_first_ = 0, after_last_ = 0;
};

// The 27 nodes of a point. Finding them vectorises across points, and using them within one.
struct Footprint {
  // Away from the ends of x, the CPU takes three nodes and one more as a vector. That one's memory must
  // exist.
  static constexpr int row_width = 4;
  Spline x, y, z;

  BOUGH_KERNEL bool has_rows() const { return x.node.z == x.node.x + 2; }
  BOUGH_KERNEL std::array<float, row_width> row_weights() const {
    return {x.weight.x, x.weight.y, x.weight.z, 0};
  }

  // Calls body(the row's node 0, its weight).
  template <class T, class Body>
  BOUGH_KERNEL void for_rows(const View<T>& values, const Body& body) const {
    BOUGH_UNROLL
    for (int n = 0; n < 9; ++n)
      body(&values(0, y.node[n % 3], z.node[n / 3]), y.weight[n % 3] * z.weight[n / 3]);
  }
};

// Points, sixteen to a batch, among the nodes of each channel.
struct PointsOnGrid {
  struct Nodes {
    NodeLine x, y, z;
  };

  std::array<Nodes, point_channels> nodes;
  const Vec3f* places;
  int count;

  BOUGH_KERNEL int batches() const { return (count + lane_count - 1) / lane_count; }

  // Calls body(point, channel, Footprint) for the channels from `first_channel` up to `end_channel`.
  template <class Team, class Body>
  BOUGH_KERNEL void each(Team team, int batch, int first_channel, int end_channel, const Body& body) const {
    const int first = batch * lane_count;
    const int used = min(lane_count, count - first);
    typename Team::template Local<Vec3f> own;
    typename Team::template Local<Footprint> footprints;
    team.first(used, [&](int lane) BOUGH_LANE { own.set(lane, places[first + lane]); });
    for (int channel = first_channel; channel < end_channel; ++channel) {
      Nodes grid = nodes[channel];
      team.each([&](int lane) BOUGH_LANE {
        Vec3f place = own.get(lane);
        footprints.set(lane, {grid.x.at(place.x), grid.y.at(place.y), grid.z.at(place.z)});
      });
      team.first(used, [&](int lane) BOUGH_LANE { body(first + lane, channel, footprints.get(lane)); });
    }
  }
};

struct SampleAtPoints {
  PointsOnGrid points;
  std::array<View<float>, point_channels> values;
  PointValues* samples;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    points.each(team, batch, 0, point_channels, [&](int point, int channel, const Footprint& at) BOUGH_LANE {
      std::array<float, Footprint::row_width> sums{};
      if (at.has_rows()) {
        at.for_rows(values[channel], [&](const float* row, float weight) BOUGH_LANE {
          BOUGH_SIMD
          for (int a = 0; a < Footprint::row_width; ++a) sums[a] += weight * row[at.x.node.x + a];
        });
      } else {
        at.for_rows(values[channel], [&](const float* row, float weight) BOUGH_LANE {
          BOUGH_UNROLL
          for (int a = 0; a < 3; ++a) sums[a] += weight * row[at.x.node[a]];
        });
      }
      samples[point][channel] = dot(at.x.weight, {sums[0], sums[1], sums[2]});
    });
  }
};

// Spread values are summed in fixed point, in steps of 1e-12 up to 8e6.
inline constexpr float fixed_point_scale = 0x1p40F;

// It goes through all the points' batches for each channel in turn.
struct SpreadFromPoints {
  PointsOnGrid points;
  std::array<View<std::int64_t>, point_channels> sums;
  const PointValues* values;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    const int channel = batch / points.batches();
    points.each(team, batch % points.batches(), channel, channel + 1,
                [&](int point, int /*channel*/, const Footprint& at) BOUGH_LANE {
                  const float amount = fixed_point_scale * values[point][channel];
                  std::array<float, Footprint::row_width> shares = at.row_weights();
                  BOUGH_UNROLL
                  for (float& share : shares) share *= amount;
                  if (at.has_rows()) {
                    at.for_rows(sums[channel], [&](std::int64_t* row, float weight) BOUGH_LANE {
                      BOUGH_SIMD
                      for (int a = 0; a < Footprint::row_width; ++a)
                        accumulate(row[at.x.node.x + a], static_cast<std::int64_t>(weight * shares[a]));
                    });
                  } else {
                    at.for_rows(sums[channel], [&](std::int64_t* row, float weight) BOUGH_LANE {
                      BOUGH_UNROLL
                      for (int a = 0; a < 3; ++a)
                        accumulate(row[at.x.node[a]], static_cast<std::int64_t>(weight * shares[a]));
                    });
                  }
                });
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

// Samples a flow at points and spreads their forces on it. Places are in cells from the grid's low
// corner. Some points are resident on the flow's back end. The others are the host's, and cross each time.
// Each of several ranks has its own points, and exchanges the cells round them with the slabs.
class PointExchange {
 public:
  struct Points {
    Vec3f* places;
    PointValues* values;

    Points from(std::size_t first) const { return {places + first, values + first}; }
  };

  // Forces act within `region`; a point that strays outside it acts at its edge. Along a periodic axis the
  // region is the whole box. Several ranks must each give the cells that its `own` points can reach.
  PointExchange(const Flow& flow, const Region& region, std::size_t resident, std::size_t crossing,
                const Region& own = {});
  static std::size_t bytes_for(const Region& region);

  Points resident() { return {places_.data(), values_.data()}; }
  Points crossing() { return {host_places_.data(), host_values_.data()}; }

  // Sets the values to the velocity (m/s), and in the last channel the scalar of the last spread().
  void sample();
  // Replaces force() by the values, each a force over the mass of air in one cell (m/s^2), and spreads the
  // last channel likewise. The points are where they were last sampled.
  void spread();
  // Each rank's part of a list of points.
  void save_and_load(State& state, const Points& first, std::size_t count, bool are_resident);
  const BodyForce& force() const { return force_; }

 private:
  // Every channel in a region of the whole grid.
  template <class T>
  struct Channels {
    Channels(Backend backend, const Region& cells);

    Region region;
    Buffer<T> values;
    std::array<View<T>, point_channels> views;
  };
  // A rank's copy of the air round its points.
  struct Surroundings {
    Region cells;
    Channels<float> air;  // with the far faces of those
    Channels<std::int64_t> sums;
    BlockTransfer<float> velocity, scalar;
    BlockTransfer<std::int64_t> forces;
  };

  const Flow& flow_;
  std::vector<Vec3f> host_places_;
  std::vector<PointValues> host_values_;
  Buffer<Vec3f> places_;  // the resident ones, and then the others
  Buffer<PointValues> values_;
  Channels<std::int64_t> sums_;  // in the slab
  Channels<float> spread_;
  BodyForce force_;
  std::optional<Surroundings> near_;
};

// Samples a flow at places that stand still. Every rank gets every sample.
class FlowProbes {
 public:
  // In cells from the grid's low corner.
  FlowProbes(const Flow& flow, const std::vector<Vec3f>& places);

  // m/s. Valid until the next call.
  std::span<const Vec3f> sample();

 private:
  const Flow& flow_;
  Buffer<Vec3f> places_;
  Buffer<PointValues> values_;
  std::vector<PointValues> values_on_host_;
  // Each component of each probe is the work of the rank that holds its middle node. They are sent in the
  // order of those ranks.
  std::vector<std::pair<std::size_t, int>> readings_;
  Partition readings_of_ranks_;
  std::vector<float> shared_;
  std::vector<Vec3f> velocities_;
};

}  // namespace bough
