#include "tests/support/scenes.h"

#include "sim/config/read_experiment.h"

namespace bough::test {

Scene scene_of(std::string_view experiment, const std::vector<std::string>& settings) {
  return make_scene(parse_experiment(experiment, "test.toml", settings));
}

void run_to_end(Simulation& simulation, const std::function<void()>& after_tree_step) {
  const std::int64_t last_step = simulation.scene().timing.last_step();
  while (simulation.step() < last_step) simulation.advance(last_step, after_tree_step);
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
