#include "sim/models/cost.h"

#include "core/stopwatch.h"

namespace bough {
namespace {

template <class Work>
double quickest(const Work& work) {
  constexpr double patience = 0.01;  // s
  const Stopwatch whole;
  double least = Bounds::far;
  for (int round = 0; round < 3 || (round < 30 && whole.seconds() < patience); ++round) {
    const Stopwatch watch;
    work();
    least = min(least, watch.seconds());
  }
  return least;
}

}  // namespace

ModelCost measure_cost(MotionModel& model, std::span<const MotionInput> inputs, std::size_t segments) {
  const double round = quickest([&] {
    for (const MotionInput& input : inputs) model.advance(input);
  });
  Pose pose(segments);
  return {round / static_cast<double>(inputs.size()), quickest([&] { model.pose(pose); }),
          model.state_bytes()};
}

}  // namespace bough
