#pragma once

#include "core/vec3.h"

namespace bough {

struct Pull {
  int segment = 0;
  Vec3 force;  // N, on its far end
};

}  // namespace bough
