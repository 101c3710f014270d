#include "sim/fit/parameter_fit.h"

namespace bough {
namespace {

// The frames that a model is played through, and those among them at which it is judged.
class Audition {
 public:
  Audition(const TrainingData& training, bool has_state)
      : training_(training), tips_(training.bend.tips.size()) {
    constexpr std::size_t most_judged_tips = 150'000;
    const auto most_played = static_cast<std::size_t>(max(3'600.0, 120 / training.dt));
    // One with a state must be played without a break, so it gets the start of each of a few episodes.
    const std::size_t episodes =
        has_state ? min<std::size_t>(training.episodes.size(), 3) : training.episodes.size();
    const std::size_t length =
        has_state ? min(training.counted_frames(), most_played / episodes) : training.counted_frames();
    const std::size_t stride =
        1 + episodes * length / clamp<std::size_t>(most_judged_tips / tips_, 50, 2'000);
    for (std::size_t episode = 0; episode < episodes; ++episode) {
      for (std::size_t frame = 0; frame < training.lead_in() + length; ++frame) {
        const bool judged = frame >= training.lead_in() && (frame - training.lead_in()) % stride == 0;
        if (judged || has_state) cues_.push_back({episode, frame, judged});
        if (!judged) continue;
        const std::span<const Vec3f> tips = training.tips(episode, frame);
        wanted_.insert(wanted_.end(), tips.begin(), tips.end());
      }
    }
    wanted_mean_ = remove_means(wanted_);
    for (const Vec3f& sway : wanted_) scale_ += dot(sway, sway);
    // In a steady wind, only the bend is left to fit.
    for (const Vec3& mean : wanted_mean_) scale_ += 1e-8 * frames() * dot(mean, mean);
    scale_ = scale_ > 0 ? 1 / std::sqrt(scale_) : 1;
  }

  std::size_t dynamic_residuals() const { return 3 * wanted_.size(); }
  std::size_t residuals() const { return dynamic_residuals() + 3 * tips_; }

  // The squares of the dynamic ones add up to dynamic_error^2.
  void misfit(MotionModel& model, double mean_weight, std::span<double> residuals) const {
    std::vector<Vec3f> ends(wanted_.size());
    std::size_t filled = 0;
    for (const auto [episode, frame, judged] : cues_) {
      MotionInput input = training_.input(episode, frame);
      // Long enough for any swing of the last episode to die away.
      if (frame == 0) input.dt = 1e6;
      for (int n = 0; n < (frame == 0 ? 20 : 1); ++n) model.advance(input);
      if (judged) model.ends(training_.bend.tips, std::span(ends).subspan(tips_ * filled++, tips_));
    }
    const std::vector<Vec3> means = remove_means(ends);
    auto next = residuals.begin();
    const auto put = [&](const Vec3& miss) {
      for (int axis = 0; axis < 3; ++axis) *next++ = scale_ * miss[axis];
    };
    for (std::size_t n = 0; n < ends.size(); ++n) put((ends[n] - wanted_[n]).as<double>());
    for (std::size_t n = 0; n < tips_; ++n)
      put(std::sqrt(mean_weight * frames()) * (means[n] - wanted_mean_[n]));
  }

 private:
  struct Cue {
    std::size_t episode, frame;
    bool judged;
  };

  double frames() const { return static_cast<double>(wanted_.size()) / static_cast<double>(tips_); }

  std::vector<Vec3> remove_means(std::vector<Vec3f>& ends) const {
    std::vector<Vec3> means(tips_);
    const double share = 1 / frames();
    for (std::size_t first = 0; first < ends.size(); first += tips_) {
      for (std::size_t n = 0; n < tips_; ++n) means[n] += share * ends[first + n].as<double>();
    }
    for (std::size_t first = 0; first < ends.size(); first += tips_) {
      for (std::size_t n = 0; n < tips_; ++n) ends[first + n] -= means[n].as<float>();
    }
    return means;
  }

  const TrainingData& training_;
  std::size_t tips_;
  std::vector<Cue> cues_;
  std::vector<Vec3f> wanted_;  // without the means
  std::vector<Vec3> wanted_mean_;
  double scale_ = 0;
};

// An oscillator with less rings through a whole lesson, so that its misfit has no slope to follow.
void start_well_damped(const Candidate& candidate, Parameters& parameters) {
  constexpr double least = 0.02;
  if (!parameters.has("damping_ratio") || candidate.is_given("damping_ratio")) return;
  for (double& ratio : parameters["damping_ratio"]) ratio = max(ratio, least);
}

}  // namespace

Fitted fit_to_frames(const Candidate& candidate, const TrainingData& training, double mean_weight) {
  Fitted fitted{first_parameters(candidate, training.bend)};
  start_well_damped(candidate, fitted.parameters);
  match_bend(candidate, training.bend, fitted.parameters);
  const bool has_state = candidate.make(fitted.parameters)->state_bytes() > 0;
  const Audition audition(training, has_state);
  const Misfit misfit = [&](MotionModel& model, std::span<double> residuals) {
    audition.misfit(model, mean_weight, residuals);
  };
  tune(candidate, misfit, audition.residuals(), has_state ? Effort{2e-3, 10} : Effort{2e-4, 40},
       fitted.parameters);

  std::vector<double> residuals(audition.residuals());
  misfit(*candidate.make(fitted.parameters), residuals);
  double sum = 0;
  for (const double residual : std::span(residuals).first(audition.dynamic_residuals()))
    sum += square(residual);
  fitted.scores.set({"dynamic_error", "1", {std::sqrt(sum)}});
  return fitted;
}

}  // namespace bough
