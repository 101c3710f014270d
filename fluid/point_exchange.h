#pragma once

#include <span>

#include "fluid/flow.h"
#include "fluid/point_kernels.h"

namespace bough {

// Samples a flow at points and spreads their forces on it. Only the points' data cross to and from
// the back end. Places are in cell widths from the grid's low corner.
class PointExchange {
 public:
  // Forces act within `region`; a point that strays outside it acts at its edge. Along a periodic axis the
  // region is the whole box.
  PointExchange(const Flow& flow, const Region& region, std::size_t most_points);

  static std::size_t bytes_for(const Region& region);

  // The velocity (m/s), and in the last channel the scalar of the last spread().
  void sample(std::span<const Vec3f> places, std::span<PointValues> samples);

  // Replaces force() by the points' forces, each over the mass of air in one cell (m/s^2), and spreads
  // the last channel likewise.
  void spread(std::span<const Vec3f> places, std::span<const PointValues> values);
  const BodyForce& force() const { return force_; }

 private:
  template <class T>
  View<T> channel_of(const Buffer<T>& buffer, int channel) const;

  const Flow& flow_;
  Wrapping wraps_;
  BodyForce force_;
  Buffer<Vec3f> places_;
  Buffer<PointValues> values_;
  Buffer<std::int64_t> sums_;
  Buffer<float> spread_;
};

}  // namespace bough
