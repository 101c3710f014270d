#pragma once

#include "sim/dynamics/tree_dynamics.h"
#include "sim/tree/stem.h"

namespace bough {

// A pair of gauges along the grain, on the sides of the stem that face +x and +y. They read zero at rest,
// and tension is positive.
class StrainGauge {
 public:
  StrainGauge(const Tree& tree, StemPoint point);

  std::array<double, 2> read(const TreeDynamics& dynamics) const;

 private:
  // The elastic moment varies linearly between the joints at a segment's two ends.
  struct Joint {
    int link = 0;
    double weight = 0;
  };

  std::array<Joint, 2> joints_;
  std::array<Vec3, 2> strain_per_moment_;  // 1/(N m)
};

}  // namespace bough
