#include "sim/step/summary.h"

namespace bough {
namespace {

std::vector<SegmentSummary> own_segments(const Simulation& simulation, std::size_t stand) {
  const Pose poses = simulation.observer().mean_poses(stand);
  std::vector<SegmentSummary> segments;
  segments.reserve(poses.size());
  for (std::size_t copy = 0; copy < simulation.stand(stand).copies().size(); ++copy) {
    for (const StressRatios& peak : simulation.stand(stand).peak_stress_ratios(copy))
      segments.push_back({poses[segments.size()], peak});
  }
  return segments;
}

}  // namespace

std::vector<StandSummary> summarise(Simulation& simulation, const Scene& scene, bool has_frames,
                                    const SegmentListener& listener) {
  const Ranks& ranks = simulation.ranks();
  for (std::size_t n = 0; n < scene.stands.size(); ++n) {
    ranks.collect(own_segments(simulation, n), simulation.partition(n), scene.stands[n].tree.skeleton.size(),
                  [&](const Portion& copies, const auto& segments) { listener(n, copies, segments); });
  }
  ranks.broadcast(std::span(&has_frames, 1));
  if (!has_frames) return {};

  std::vector<StandSummary> summaries(scene.stands.size());
  const ExposureMeter& meter = simulation.exposure();
  const bool is_intact = simulation.failures().failures().empty() && scene.rope.knots.empty();
  std::vector<std::vector<CriticalWinds>> winds = meter.critical_winds(is_intact);
  for (std::size_t n = 0; n < summaries.size(); ++n) {
    StandSummary& own = summaries[n];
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
