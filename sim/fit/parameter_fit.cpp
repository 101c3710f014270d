#include "sim/fit/parameter_fit.h"

#include "core/random.h"
#include "sim/models/pivot_painter.h"
#include "sim/models/score.h"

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

// An oscillator with less rings through all the training data, so that its misfit has no slope to follow.
void start_well_damped(const Candidate& candidate, Parameters& parameters) {
  constexpr double least = 0.02;
  if (!parameters.has("damping_ratio") || candidate.is_given("damping_ratio")) return;
  for (double& ratio : parameters["damping_ratio"]) ratio = max(ratio, least);
}

// Each tip's mean, and its deviation along the wind, across it and upward.
class TipStatistics {
 public:
  TipStatistics(std::size_t tips, const Vec3f& weather)
      : to_wind_(Yaw<double>::by(-std::atan2(weather.y, weather.x))), sums_(tips), squares_(tips) {}

  void add(std::span<const Vec3f> ends) {
    ++frames_;
    for (std::size_t n = 0; n < ends.size(); ++n) {
      const Vec3 end = to_wind_(ends[n].as<double>());
      sums_[n] += end;
      squares_[n] += {square(end.x), square(end.y), square(end.z)};
    }
  }

  // Three numbers for each tip.
  std::size_t size() const { return 3 * sums_.size(); }
  double mean(std::size_t n) const { return sums_[n / 3][static_cast<int>(n % 3)] / frames_; }
  double deviation(std::size_t n) const {
    return std::sqrt(max(squares_[n / 3][static_cast<int>(n % 3)] / frames_ - square(mean(n)), 0.0));
  }

 private:
  Yaw<double> to_wind_;
  std::vector<Vec3> sums_, squares_;
  double frames_ = 0;
};

TipStatistics statistics_of(const TrainingData& training) {
  TipStatistics statistics(training.bend.tips.size(), training.bend.weather);
  for (std::size_t episode = 0; episode < training.episodes.size(); ++episode) {
    for (std::size_t frame = training.lead_in(); frame < training.frames(); ++frame)
      statistics.add(training.tips(episode, frame));
  }
  return statistics;
}

// The shader has no state, so moments far apart sample its noise best.
TipStatistics statistics_of(MotionModel& model, const StaticBend& bend) {
  constexpr int moments = 400;
  constexpr double span = 1e5;  // s
  TipStatistics statistics(bend.tips.size(), bend.weather);
  std::vector<Vec3f> ends(bend.tips.size());
  Random random(1);
  for (int n = 0; n < moments; ++n) {
    model.advance({.time = random.uniform(0, span), .wind = bend.wind, .weather = bend.weather});
    model.ends(bend.tips, ends);
    statistics.add(ends);
  }
  return statistics;
}

// The errors of the bend and of the amplitude count alike, each over its own size.
void match_statistics(const Candidate& candidate, const StaticBend& bend, const TipStatistics& wanted,
                      Parameters& parameters) {
  double bend_size = 1e-30;
  double sway_size = 0;
  for (std::size_t n = 0; n < wanted.size(); ++n) {
    bend_size += square(wanted.mean(n));
    sway_size += square(wanted.deviation(n));
  }
  sway_size = max(sway_size, 1e-4 * bend_size);
  const Misfit misfit = [&](MotionModel& model, std::span<double> residuals) {
    const TipStatistics got = statistics_of(model, bend);
    for (std::size_t n = 0; n < wanted.size(); ++n) {
      residuals[2 * n] = (got.mean(n) - wanted.mean(n)) / std::sqrt(bend_size);
      residuals[2 * n + 1] = (got.deviation(n) - wanted.deviation(n)) / std::sqrt(sway_size);
    }
  };
  tune(candidate, misfit, 2 * wanted.size(), {3e-3, 15}, parameters);
}

// Plays the model beside the physics, at every `tip_stride`th tip and about ten frames a second.
Scorer played(MotionModel& model, const Candidate& candidate, const TrainingData& training,
              std::size_t tip_stride, std::size_t most_frames) {
  const auto stride = static_cast<std::size_t>(max(1.0, 0.1 / training.dt + 1e-6));
  std::vector<int> tips;
  for (std::size_t n = 0; n < training.bend.tips.size(); n += tip_stride)
    tips.push_back(training.bend.tips[n]);
  const std::size_t length = min((training.counted_frames() + stride - 1) / stride, most_frames);
  Scorer scorer(levels_of(tips, candidate.context.tree.branching), length,
                static_cast<double>(stride) * training.dt);
  std::vector<Vec3f> wanted(tips.size());
  std::vector<Vec3f> got(tips.size());
  for (std::size_t episode = 0; episode < training.episodes.size() && episode * length < most_frames;
       ++episode) {
    scorer.cut();
    for (std::size_t count = 0; count < length; ++count) {
      const std::size_t frame = training.lead_in() + count * stride;
      model.advance(training.input(episode, frame));
      model.ends(tips, got);
      for (std::size_t n = 0; n < tips.size(); ++n) wanted[n] = training.tips(episode, frame)[n * tip_stride];
      scorer.add_frame(wanted, got);
    }
  }
  return scorer;
}

// x holds the logarithms of the first level's speed through the noise, and of the others' over it.
Parameters at_speeds(const Candidate& candidate, const StaticBend& bend, std::span<const double> x,
                     Parameters parameters) {
  // An irrational slope, so that the path through the tile never closes.
  constexpr double across_over_along = 0.381966;
  const double speed = std::exp(x[0]);
  // A positive speed would carry the gusts upwind.
  parameters["wind_speed"] = {-speed};
  parameters["wind_horizontal_speed"] = {across_over_along * speed};
  parameters["local_wind_scale"] = {1, std::exp(x[1]), std::exp(x[2]), std::exp(x[3])};
  // The pattern crosses the tree as fast as the wind does.
  parameters["wind_gust_world_scale"] = {max(centimetres_per_metre * norm(bend.typical_wind()) / speed, 1.0)};
  override_with(candidate.given, parameters);
  return parameters;
}

// The fit trades the rotation against the shelter's bias. This gives a branch across the wind the shelter
// that it has by default, so that the rotation keeps its usual meaning. The motion stays the same.
void rebalance_shelter(const Candidate& candidate, Parameters& parameters) {
  for (const char* name : {"max_rotation", "shelter_dot_product_modulation", "angle_contribution"}) {
    if (candidate.is_given(name)) return;
  }
  const PainterLevel usual;
  for (int level = 0; level < branch_levels; ++level) {
    const double factor = parameters["shelter_dot_product_bias"][level] / usual.shelter_bias;
    if (factor <= 1) continue;
    parameters["shelter_dot_product_modulation"][level] /= factor;
    parameters["max_rotation"][level] *= factor;
  }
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

Fitted fit_to_statistics(const Candidate& candidate, const TrainingData& training) {
  const StaticBend& bend = training.bend;
  const TipStatistics wanted = statistics_of(training);
  const double octave = std::numbers::ln2;
  const Unknown level{-2 * octave, 5 * octave, octave};
  const std::array<Unknown, branch_levels> unknowns{Unknown{std::log(1e-3), std::numbers::ln10, octave},
                                                    level, level, level};
  std::array<double, branch_levels> speeds{std::log(0.05), 0, 0, 0};

  Parameters parameters = first_parameters(candidate, bend);
  // The jitter is the shader's only sway across the wind, so it must change as fast as the gusts do.
  parameters["random_rotation_change_rate"].assign(branch_levels, 1);
  parameters = at_speeds(candidate, bend, speeds, parameters);
  match_bend(candidate, bend, parameters);
  match_statistics(candidate, bend, wanted, parameters);

  const auto spectrum_misfit = [&](std::span<const double> x) {
    constexpr std::size_t tips = 32;
    const auto model = candidate.make(at_speeds(candidate, bend, x, parameters));
    return played(*model, candidate, training, 1 + bend.tips.size() / tips, 2'000)
        .spectra()
        .shape_distance()
        .value_or(0);
  };
  search(spectrum_misfit, unknowns, speeds, 40);
  Fitted fitted{at_speeds(candidate, bend, speeds, parameters)};
  match_statistics(candidate, bend, wanted, fitted.parameters);
  rebalance_shelter(candidate, fitted.parameters);

  const Score score = played(*candidate.make(fitted.parameters), candidate, training, 1, 6'000).score();
  fitted.scores.set({"bend_error", "1", {score.bend_error.value_or(0)}});
  fitted.scores.set({"amplitude_ratio", "1", {score.amplitude_ratio.value_or(0)}});
  fitted.scores.set({"spectral_distance", "1", {score.spectral_distance.value_or(0)}});
  return fitted;
}

}  // namespace bough
