#include "sim/step/summary.h"

namespace bough {
namespace {

void list_segments(const Simulation& simulation, std::size_t stand, const SegmentListener& listener) {
  constexpr std::size_t most_at_once = 1 << 16;  // segments
  const Ranks& ranks = simulation.ranks();
  const StandPartition& partition = simulation.trees().partition(stand);
  const std::size_t each = simulation.stand(stand).tree().skeleton.size();
  const Pose poses = simulation.observer().mean_poses(stand);
  for (Portion some; (some.first = some.end()) < partition.copies.size();) {
    some.count = min(max<std::size_t>(most_at_once / each, 1), partition.copies.size() - some.first);
    // In the line's order, each rank's copies follow the last one's.
    const std::span<const std::size_t> unsorted = some.of(std::span(partition.places));
    std::vector places(unsorted.begin(), unsorted.end());
    std::ranges::sort(places);
    std::vector<SegmentSummary> lined_up;
    for (const std::size_t place : places) {
      const std::optional<std::size_t> own = simulation.trees().index_of(stand, partition.copies[place]);
      if (!own) continue;
      for (std::size_t n = *own * each;
           const StressRatios& peak : simulation.stand(stand).peak_stress_ratios(*own))
        lined_up.push_back({poses[n++], peak});
    }
    ranks.gather(lined_up);
    if (!ranks.is_first()) continue;
    std::vector<SegmentSummary> segments(lined_up.size());
    for (std::size_t n = 0; n < places.size(); ++n)
      std::copy_n(&lined_up[n * each], each, &segments[(partition.copies[places[n]] - some.first) * each]);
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
