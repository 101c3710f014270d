#include "sim/fit/modal_fit.h"

#include <algorithm>

#include "core/random.h"
#include "sim/fit/filter_fit.h"
#include "sim/fit/sway_shapes.h"
#include "sim/models/branch_shape.h"
#include "sim/models/mean_pose.h"
#include "sim/models/motion_model.h"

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

// Up to `most` stations that stand for the tree's load: those nearest the centres of a k-means clustering of
// its segments, weighted by drag area times height.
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

}  // namespace

using algebra::Floats;
using Eigen::Index;

struct ModalFitter::Anchor {
  BankData training;  // its amounts are of this wind's own shapes
  SwayShapes shapes;
  Pose mean;
  double square_sway = 0;  // m^2, the tips' mean
  double farthest = 0;     // m, their greatest rms displacement
};

ModalFitter::ModalFitter(const ModelContext& context, int shapes, int probes)
    : context_(context), shapes_(shapes), probes_(place_probes(context, probes)) {}
ModalFitter::ModalFitter(ModalFitter&& other) noexcept = default;
ModalFitter::~ModalFitter() = default;

void ModalFitter::learn(const TrainingData& training) {
  // The shared shapes are drawn from these, so a few more are kept than will be used.
  constexpr int spare_shapes = 8;
  Anchor anchor{{training.dt, static_cast<Index>(training.lead_in()), context_.tree.frequency},
                shapes_of(training, shapes_ + spare_shapes),
                training.bend.pose};
  for (std::size_t episode = 0; episode < training.episodes.size(); ++episode) {
    Floats& winds = anchor.training.winds.emplace_back(3 * std::ssize(probes_), training.frames());
    for (Index frame = 0; frame < winds.cols(); ++frame) {
      for (Index n = 0; n < winds.rows(); ++n)
        winds(n, frame) = training.input(episode, frame).wind[probes_[n / 3]][static_cast<int>(n % 3)];
    }
    const Floats sway = tip_sway(training, episode);
    anchor.training.amounts.push_back(algebra::times(anchor.shapes.at_tips.transpose(), sway));
    anchor.square_sway += sway.colwise().squaredNorm().mean() / static_cast<double>(training.episodes.size());
    anchor.farthest = max<double>(anchor.farthest, sway.colwise().norm().maxCoeff());
  }
  double square_bend = 0;
  for (const int tip : training.bend.tips) square_bend += square(norm(anchor.mean[tip].end));
  anchor.farthest += std::sqrt(square_bend / static_cast<double>(training.bend.tips.size()));
  for (const Episode& episode : training.episodes) {
    for (const Vec3f& weather : episode.weather) calm_speed_ = min<double>(calm_speed_, norm(weather));
  }
  anchors_.push_back(std::move(anchor));
}

Fitted ModalFitter::finish(const WeatherGrid& grid, const std::function<void()>& after_anchor) const {
  std::vector<SwayShapes> sets;
  sets.reserve(anchors_.size());
  for (const Anchor& anchor : anchors_) sets.push_back(anchor.shapes);
  const SwayShapes shared = shared_shapes(sets, shapes_);
  const std::size_t segments = context_.tree.skeleton.size();

  Fitted fitted;
  Parameter probes{"probes", "m", {}, {probes_.size(), 3}};
  for (const int probe : probes_) {
    const auto [x, y, z] = context_.stations.places()[probe];
    probes.values.insert(probes.values.end(), {x, y, z});
  }
  fitted.parameters.set({"speeds", "m/s", grid.speeds});
  fitted.parameters.set({"headings_deg", "degrees", grid.headings_deg});
  fitted.parameters.set({"yaw_deg", "degrees", {0}});
  fitted.parameters.set({"calm_speed", "m/s", {calm_speed_}});
  fitted.parameters.set(std::move(probes));
  Parameter rest{"rest", "m", {}, {segments, 2, 3}};
  for (const Cylinder& cylinder : context_.tree.skeleton) {
    for (const auto& [x, y, z] : {cylinder.start, cylinder.end})
      rest.values.insert(rest.values.end(), {x, y, z});
  }
  fitted.parameters.set(std::move(rest));
  fitted.parameters.set({"shapes",
                         "1",
                         {shared.whole.data(), shared.whole.data() + shared.whole.size()},
                         {static_cast<std::size_t>(shared.whole.cols()), segments, 2, 3}});

  for (const Anchor& anchor : anchors_) {
    BankData training = anchor.training;
    const Floats to_shared = algebra::times(shared.at_tips.transpose(), anchor.shapes.at_tips);
    double square_miss = anchor.square_sway;
    for (Floats& amounts : training.amounts) {
      amounts = algebra::times(to_shared, amounts);
      square_miss -=
          amounts.squaredNorm() / static_cast<double>(amounts.cols() * std::ssize(training.amounts));
    }
    FittedBank bank = fit_bank(training);
    Parameter mean{"mean", "m", {}, {segments, 2, 3}};
    append_pose(anchor.mean, mean.values);
    bank.parameters.set(std::move(mean));
    bank.parameters.set({"reach", "m", {2 * anchor.farthest}});
    append_row(bank.parameters, fitted.parameters);

    Parameters scores;
    const double miss = max(square_miss, 0.0) + bank.square_error;
    scores.set({"dynamic_error", "1", {std::sqrt(miss / max(anchor.square_sway, 1e-30))}});
    append_row(scores, fitted.scores);
    after_anchor();
  }
  return fitted;
}

}  // namespace bough
