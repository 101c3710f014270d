#include "tests/fluid/flow_support.h"

#include "core/random.h"

namespace bough::test {
Wind steady_wind(double speed) { return Wind({.speed = speed}); }

Wind gusty_wind() {
  return Wind({.speed = 10, .profile = Profile::log, .turbulence_intensity = 0.2, .convection_speed = 10});
}

void stir(Flow& flow, double size, const Vec3& mean) {
  Random random(1);
  flow.assign([&](const Vec3&) { return mean + random.uniform(-size, size) * Vec3{1, 1, 1}; });
}

}  // namespace bough::test
