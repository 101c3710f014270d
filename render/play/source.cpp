#include "render/play/source.h"

#include "sim/scene/scene.h"

namespace bough::render {

AirSampler sampler_of_wake(const Scene& scene, Backend backend) {
  const Bounds wake = outline_of(scene.experiment, scene.stands, scene.land).wake;
  return {scene.air, backend, wake, scene.land.floor_in(scene.air.to_tunnel, wake), 1 << 20};
}

}  // namespace bough::render
