#pragma once

#include "fluid/field.h"

namespace bough {

// Changes the horizontal wind, at each height in proportion to the mean profile.
struct DriveAir {
  VelocityView next;
  const float* profile;  // of each layer of cells from the ground up; 1 at the reference height
  float along, across;   // m/s at the reference height

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const float scale = profile[k];
    next[0](i, j, k) += scale * along;
    next[1](i, j, k) += scale * across;
  }
};

}  // namespace bough
