#pragma once

// Flows for tests to start from. Running and measuring them is shared with the validation cases.

#include "sim/validation/flow_tools.h"

namespace bough::test {

using namespace flows;

Wind steady_wind(double speed);
// A log profile with 10 m/s at 10 m, and 20 % turbulence that travels at that speed.
Wind gusty_wind();

// Adds white noise of up to `size` (m/s) to the velocity `mean`, and keeps the divergence-free part.
void stir(Flow& flow, double size, const Vec3& mean = {});

}  // namespace bough::test
