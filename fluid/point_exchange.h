#pragma once

#include <span>

#include "fluid/flow.h"
#include "fluid/point_kernels.h"

namespace bough {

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
