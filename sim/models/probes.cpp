#include "sim/models/probes.h"

#include <algorithm>

#include "core/random.h"
#include "sim/models/branch_shape.h"

namespace bough {
namespace {

struct Load {
  Vec3 place;
  double weight;
};

// Gathered at the stations, of which there are few.
std::vector<Load> loads_of(const ModelContext& context) {
  const Skeleton& skeleton = context.tree.skeleton;
  const std::vector<DragFactors> drag = segment_drag_factors(context);
  const Bounds bounds = bounds_of(skeleton);
  std::vector<Load> loads;
  for (const Vec3f& place : context.stations.places()) loads.push_back({place.as<double>(), 1e-30});
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    // Wood that lies level with the base still counts for a little.
    const double height = skeleton[n].middle().z - bounds.low.z + 0.01 * bounds.longest_side();
    loads[context.stations.nearest(skeleton[n].middle())].weight += (drag[n].wood + drag[n].leaves) * height;
  }
  return loads;
}

struct Nearest {
  std::size_t centre;
  double square_distance;
};

Nearest nearest_to(const Vec3& place, const std::vector<Vec3>& centres) {
  const auto distance = [&](const Vec3& centre) { return dot(centre - place, centre - place); };
  const auto found = std::ranges::min_element(centres, {}, distance);
  return {static_cast<std::size_t>(found - centres.begin()), distance(*found)};
}

// Arthur and Vassilvitskii's k-means++.
std::vector<Vec3> first_centres(const std::vector<Load>& loads, int count, Random& random) {
  std::vector<Vec3> centres;
  std::vector<double> chances(loads.size());
  while (std::ssize(centres) < count) {
    double sum = 0;
    for (std::size_t n = 0; n < loads.size(); ++n)
      chances[n] = sum +=
          loads[n].weight * (centres.empty() ? 1 : nearest_to(loads[n].place, centres).square_distance);
    centres.push_back(
        loads[std::ranges::lower_bound(chances, random.uniform(0, sum)) - chances.begin()].place);
  }
  return centres;
}

// Lloyd's iteration. Returns the weighted sum of square distances that is left.
double settle(const std::vector<Load>& loads, std::vector<Vec3>& centres) {
  double scatter = 0;
  for (int iteration = 0; iteration < 30; ++iteration) {
    std::vector<Load> sums(centres.size());
    scatter = 0;
    for (const auto& [place, weight] : loads) {
      const auto [centre, square_distance] = nearest_to(place, centres);
      sums[centre] = {sums[centre].place + weight * place, sums[centre].weight + weight};
      scatter += weight * square_distance;
    }
    for (std::size_t n = 0; n < centres.size(); ++n) {
      if (sums[n].weight > 0) centres[n] = sums[n].place / sums[n].weight;
    }
  }
  return scatter;
}

}  // namespace

std::vector<int> place_probes(const ModelContext& context, int most) {
  constexpr int tries = 10;
  const std::vector<Load> loads = loads_of(context);
  Random random(1);
  std::vector<Vec3> best;
  double least = Bounds::far;
  for (int n = 0; n < tries; ++n) {
    std::vector<Vec3> centres = first_centres(loads, min(most, static_cast<int>(loads.size())), random);
    if (const double scatter = settle(loads, centres); scatter < least) {
      least = scatter;
      best = std::move(centres);
    }
  }
  std::vector<int> probes(best.size());
  std::ranges::transform(best, probes.begin(),
                         [&](const Vec3& centre) { return context.stations.nearest(centre); });
  std::ranges::sort(probes);
  probes.erase(std::ranges::unique(probes).begin(), probes.end());
  return probes;
}

}  // namespace bough
