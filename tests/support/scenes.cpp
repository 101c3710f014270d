#include "tests/support/scenes.h"

#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"

namespace bough::test {

Scene scene_of(std::string_view experiment, const std::vector<std::string>& settings) {
  return make_scene(parse_experiment(experiment, "test.toml", settings));
}

Observation every_step_of(const Scene& scene) {
  return {1 / scene.timing.dt, std::vector<Tracking>(scene.stands.size()), false};
}

std::vector<Vec3> drags_of(Simulation& simulation, const Scene& scene) {
  std::vector<Vec3> drags;
  simulation.flush({});
  while (simulation.step() < scene.timing.last_step) {
    simulation.advance(scene.timing.last_step, [&](const Observed& observed) {
      Vec3& sum = drags.emplace_back();
      for (const StandReading& stand : observed.stands) {
        for (const Vec3f& drag : stand.drag) sum += drag.as<double>();
      }
    });
  }
  return drags;
}

double relative_error(const std::vector<Vec3>& values, const std::vector<Vec3>& reference) {
  double difference = 0;
  double size = 0;
  for (std::size_t n = 0; n < reference.size(); ++n) {
    difference += square(norm(values.at(n) - reference[n]));
    size += square(norm(reference[n]));
  }
  return std::sqrt(difference / size);
}

}  // namespace bough::test
