#pragma once

#include "core/vec3.h"

namespace bough {

struct Pull {
  int segment = 0;
  Vec3 force;        // N
  double along = 1;  // from 0 at its start to 1 at its end

  Pull times(double factor) const { return {segment, factor * force, along}; }
};

}  // namespace bough
