#include "sim/fit/modal_fit.h"

#include <algorithm>

#include "sim/fit/filter_fit.h"
#include "sim/fit/sway_shapes.h"
#include "sim/models/mean_pose.h"
#include "sim/models/motion_model.h"
#include "sim/models/probes.h"

namespace bough {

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
