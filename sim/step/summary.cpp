#include "sim/step/summary.h"

namespace bough {

std::vector<StandSummary> summarise(Simulation& simulation, const Scene& scene, bool has_frames) {
  const Ranks& ranks = simulation.ranks();
  std::vector<StandSummary> summaries(scene.stands.size());
  for (std::size_t n = 0; n < summaries.size(); ++n) {
    summaries[n].mean_poses = simulation.observer().mean_poses(n);
    ranks.gather(summaries[n].mean_poses);
  }
  ranks.broadcast(std::span(&has_frames, 1));
  if (!has_frames) return summaries;

  const ExposureMeter& meter = simulation.exposure();
  const bool is_intact = simulation.failures().failures().empty() && scene.rope.knots.empty();
  std::vector<std::vector<CriticalWinds>> winds = meter.critical_winds(is_intact);
  for (std::size_t n = 0; n < summaries.size(); ++n) {
    StandSummary& own = summaries[n];
    for (std::size_t copy = 0; copy < simulation.stand(n).copies().size(); ++copy)
      std::ranges::copy(simulation.stand(n).peak_stress_ratios(copy), std::back_inserter(own.peak_ratios));
    ranks.gather(own.peak_ratios);
    for (std::size_t copy = 0; copy < scene.stands[n].copies.size(); ++copy)
      own.peak_moments.push_back(meter.peak_moment(n, copy));
    own.winds = std::move(winds[n]);
  }
  const CriticalWind pulled{.note = "the tree was pulled"};
  for (const Rope::Knot& knot : scene.rope.knots) {
    if (ranks.is_first()) summaries[knot.stand].winds[knot.copy] = {pulled, pulled};
  }
  return summaries;
}

}  // namespace bough
