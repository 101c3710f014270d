#pragma once

#include <vector>

#include "fluid/field.h"
#include "fluid/flow.h"
#include "fluid/grid.h"

namespace bough {

struct SolvedFaces {
  VelocityView velocity;

  BOUGH_KERNEL float operator()(int component, const Index3& cell) const { return velocity[component](cell); }
};

// A height between the middles of two layers.
struct BetweenLayers {
  int below = 0, above = 0;
  float of_below = 1, of_above = 0;  // nothing, for a layer of another slab
};

// Takes the wind in every `stride`-th column from `first`, at each level, and turns it to world axes.
template <class Faces>
struct GatherCentres {
  Faces faces;
  Index3 first;
  int stride;
  const BetweenLayers* levels;
  Yaw<float> to_world;
  View<Vec3f> centres;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const BetweenLayers level = levels[k];
    const Vec3f below = middle(first + Index3{stride * i, stride * j, level.below});
    const Vec3f above = middle(first + Index3{stride * i, stride * j, level.above});
    centres(i, j, k) = to_world(level.of_below * below + level.of_above * above);
  }

  BOUGH_KERNEL Vec3f middle(const Index3& cell) const {
    return {middle(0, cell), middle(1, cell), middle(2, cell)};
  }
  BOUGH_KERNEL float middle(int component, const Index3& cell) const {
    return (faces(component, cell) + faces(component, cell + unit_step(component))) / 2;
  }
};

// A snapshot of the wind on the host, to record or to draw.

struct WindVolume {
  Grid grid;  // of cubes, in the tunnel's axes
  Yaw<double> to_world;
  std::vector<Vec3f> velocity;  // m/s in world axes, at the cells' middles; x runs fastest

  // Trilinear, at a place in the tunnel's axes. Beyond the outermost middles, as at them.
  Vec3f at(const Vec3& place) const;
  // 1/s, the size of the curl, by central differences a cell apart. A volume one cell thick has only the
  // terms that lie in its plane.
  float vorticity_at(const Vec3& place) const;
};

// Takes volumes of one part of a grid.
class VolumeSampler {
 public:
  // Of the cubes, as wide as its cells, whose middles are within `bounds` (m), or else the nearest. If there
  // are more than `most_cells`, it takes every second, or third, and so on.
  VolumeSampler(Backend backend, const Grid& solved, const Bounds& bounds, const Yaw<double>& to_world,
                std::int64_t most_cells);

  const Grid& grid() const { return sampled_; }
  // Only the first rank gets the velocities.
  WindVolume of(const Flow& flow);
  WindVolume of(const InflowView& undisturbed);

 private:
  Portion levels_in(const Portion& planes) const;
  template <class Faces>
  std::vector<Vec3f> gather(const Faces& faces, const Portion& planes);

  Backend backend_;
  Yaw<double> to_world_;
  Index3 first_;
  int stride_ = 1;
  Grid sampled_;
  std::vector<BetweenLayers> levels_;
  Buffer<BetweenLayers> own_levels_;
  Buffer<Vec3f> centres_;
};

}  // namespace bough
