#include "sim/step/decomposition.h"

#include <algorithm>
#include <numeric>

#include "sim/dynamics/stand_dynamics.h"

namespace bough {
namespace {

constexpr std::uint32_t curve_side = 1 << 16;  // cells

// How far along the curve that cell is. Each pass finds its quadrant, and turns that to face as the whole.
std::uint32_t hilbert_distance(std::uint32_t x, std::uint32_t y) {
  std::uint32_t distance = 0;
  for (std::uint32_t half = curve_side / 2; half > 0; half /= 2) {
    const bool is_right = (x & half) != 0;
    const bool is_upper = (y & half) != 0;
    distance += half * half * (is_upper ? (is_right ? 2 : 1) : (is_right ? 3 : 0));
    if (!is_upper) std::tie(x, y) = is_right ? std::pair(~y, ~x) : std::pair(y, x);
  }
  return distance;
}

// It covers the trees in world axes, so that a run can go on in a wind that has turned.
std::vector<std::uint32_t> distances_of(const Stand& stand, const Bounds& land) {
  const double per_metre = (curve_side - 1) / max(max(land.size().x, land.size().y), 1.0);
  std::vector<std::uint32_t> distances;
  distances.reserve(stand.copies.size());
  for (const Placement& copy : stand.copies) {
    const Vec3 cell = per_metre * (copy.base - land.low);
    distances.push_back(
        hilbert_distance(static_cast<std::uint32_t>(cell.x), static_cast<std::uint32_t>(cell.y)));
  }
  return distances;
}

struct Batch {
  std::uint32_t distance;  // of its middle copy
  std::size_t stand, copies;
  double work;  // rows
};

}  // namespace

std::vector<Placement> StandPartition::placements(const Stand& stand, const Portion& some) const {
  std::vector<Placement> ordered;
  ordered.reserve(some.count);
  for (const std::size_t copy : some.of(std::span(order))) ordered.push_back(stand.copies[copy]);
  return ordered;
}

std::vector<StandPartition> decompose(Stands stands, Backend backend, const Ranks& ranks) {
  // Of a kind that is spread evenly, a batch then spans the land of no more than about 4,096 trees.
  constexpr std::size_t rarest_in_batches = 256;
  Bounds land;
  for (const Stand& stand : stands) {
    for (const Placement& copy : stand.copies) land.include(copy.base);
  }
  const std::size_t trees = tree_count(stands);
  std::vector<StandPartition> all(stands.size());
  std::vector<Batch> batches;
  double work = 0;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    const std::size_t count = stands[n].copies.size();
    const std::vector<std::uint32_t> distances = distances_of(stands[n], land);
    auto& [order, inverse_order, parts, batches_singly] = all[n];
    order.resize(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t copy) { return distances[copy]; });
    inverse_order.resize(count);
    for (std::size_t m = 0; m < count; ++m) inverse_order[order[m]] = m;
    parts.resize(ranks.count());
    batches_singly = count * rarest_in_batches < trees;

    const Schedule schedule =
        StandDynamics::schedule_for(stands[n].tree, count, backend_for(stands[n], backend), batches_singly);
    const std::size_t in_batch = lane_count / schedule.width;
    for (std::size_t first = 0; first < count; first += in_batch) {
      const std::size_t copies = min(in_batch, count - first);
      batches.push_back({distances[order[first + copies / 2]], n, copies, 1.0 * schedule.row_count()});
      work += batches.back().work;
    }
  }

  std::ranges::stable_sort(batches, {}, &Batch::distance);
  for (double done = 0; const Batch& batch : batches) {
    const double share = (std::exchange(done, done + batch.work) + batch.work / 2) / work;
    all[batch.stand].parts[std::lround(std::ceil(share * ranks.count())) - 1].count += batch.copies;
  }
  for (StandPartition& stand : all) {
    for (std::size_t rank = 1; rank < stand.parts.size(); ++rank)
      stand.parts[rank].first = stand.parts[rank - 1].end();
  }
  return all;
}

}  // namespace bough
