#pragma once

#include <array>

#include "core/portable.h"

namespace bough {

// One stage of Shu and Osher's three-stage Runge-Kutta scheme: an Euler step from the last stage's
// result, blended with the velocity at the start of the step.
struct Stage {
  float weight;    // of the Euler step in the blend
  float end_time;  // that the result stands for, as a fraction of the step

  BOUGH_KERNEL float blend(float start, float current, float change) const {
    return start + weight * ((current - start) + change);
  }
};

inline constexpr std::array<Stage, 3> runge_kutta_stages{{{1.0F, 1.0F}, {0.25F, 0.5F}, {2.0F / 3, 1.0F}}};

}  // namespace bough
