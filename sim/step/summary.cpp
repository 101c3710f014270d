#include "sim/step/summary.h"

namespace bough {
namespace {

void list_segments(const Simulation& simulation, std::size_t stand, const SegmentListener& listener) {
  constexpr std::size_t most_segments = 1 << 16;
  const Ranks& ranks = simulation.ranks();
  const auto& [order, inverse_order, parts, batches_singly] = simulation.partition(stand);
  const Portion& own = parts[ranks.own()];
  const std::size_t each = simulation.stand(stand).tree().skeleton.size();
  const auto most_copies = max<std::size_t>(most_segments / each, 1);
  const Pose poses = simulation.observer().mean_poses(stand);
  for (std::size_t first = 0; first < order.size(); first += most_copies) {
    const Portion some{first, min(most_copies, order.size() - first)};
    // Along the curve, each rank's copies follow the last one's.
    std::vector<std::size_t> sorted;
    std::ranges::copy(some.of(std::span(inverse_order)), std::back_inserter(sorted));
    std::ranges::sort(sorted);
    std::vector<SegmentSummary> gathered;
    for (const std::size_t in_order : sorted) {
      if (!own.holds(in_order)) continue;
      const std::size_t local = in_order - own.first;
      const std::vector<StressRatios> peaks = simulation.stand(stand).peak_stress_ratios(local);
      for (std::size_t n = 0; n < each; ++n) gathered.push_back({poses[local * each + n], peaks[n]});
    }
    ranks.gather(gathered);
    if (!ranks.is_first()) continue;
    std::vector<SegmentSummary> segments(gathered.size());
    for (std::size_t n = 0; n < sorted.size(); ++n)
      std::copy_n(&gathered[n * each], each, &segments[(order[sorted[n]] - first) * each]);
    listener(stand, some, segments);
  }
}

}  // namespace

std::vector<StandSummary> summarise(Simulation& simulation, const Scene& scene, bool has_frames,
                                    const SegmentListener& listener) {
  const Ranks& ranks = simulation.ranks();
  for (std::size_t n = 0; n < scene.stands.size(); ++n) list_segments(simulation, n, listener);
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
