#include <optional>

#include "core/error.h"
#include "core/fast_math.h"
#include "sim/dynamics/statics.h"
#include "sim/models/branch_shape.h"
#include "sim/models/branch_swing.h"
#include "sim/models/motion_model.h"

namespace bough {
namespace {

// Deeper levels share the last.
std::size_t gain_count(const ModelOptions& options) {
  return options.levels == Levels::four ? branch_levels : 8;
}

class CrossProduct : public VertexModel {
 public:
  CrossProduct(const ModelContext& context, const Parameters& parameters)
      : VertexModel(context.tree.skeleton, context.options.levels == Levels::four
                                               ? context.tree.branching
                                               : find_branches(context.tree.skeleton, every_level)),
        composed_(context.options.rotations == Rotations::composed),
        half_exponent_(static_cast<float>(parameters.number("exponent") / 2)),
        per_square_speed_(static_cast<float>(1 / square(parameters.number("reference_speed")))) {
    const std::span<const double> gains = parameters.list("gains", gain_count(context.options));
    const std::vector<Vec3> spans = branch_spans(context, branching());
    const bool by_moment = context.options.axis == TurnAxis::moment;
    const std::vector<BranchBody> bodies =
        by_moment ? branch_bodies(context, branching()) : std::vector<BranchBody>();
    for (std::size_t n = 0; n < spans.size(); ++n) {
      const Branch& branch = branching().branches[n];
      turns_.push_back({branch.parent, context.stations.nearest(branch.middle()),
                        static_cast<float>(gains[min<std::size_t>(branch.level, gains.size() - 1)]),
                        branch.pivot.as<float>(),
                        (spans[n] / max(dot(spans[n], spans[n]), 1e-12)).as<float>(),
                        normalized(by_moment ? bodies[n].centre_of_drag : spans[n]).as<float>()});
    }
    if (!context.options.inertia) return;
    swing_.emplace(context, branching(), parameters);
    oscillators_.resize(turns_.size());
  }

  void advance(const MotionInput& input) override {
    for (Turn& turn : turns_) {
      if (!is_wanted(&turn - turns_.data())) continue;
      const Vec3f& wind = input.wind[turn.station];
      turn.axis = normalized(cross(turn.lever, wind));
      turn.angle = turn.gain * fast_pow(dot(wind, wind) * per_square_speed_ + 1e-12F, half_exponent_);
    }
    if (!swing_) return;
    swing_->advance(input);
    for (int n = 0; n < std::ssize(turns_); ++n) {
      swing_->follow(n, turns_[n].angle * turns_[n].axis, oscillators_[n]);
      turns_[n].axis = normalized(oscillators_[n].position());
      turns_[n].angle = norm(oscillators_[n].position());
    }
  }

  std::size_t state_bytes() const override { return std::span(oscillators_).size_bytes(); }

 private:
  struct Turn {
    int parent, station;
    float gain;
    Vec3f pivot;
    Vec3f ramp;   // XVector over the branch's length
    Vec3f lever;  // what is crossed with the wind
    Vec3f axis;
    float angle = 0;
  };

  Vec3f offset_of(const Vec3f& point, int branch) const override {
    Vec3f offset;
    for (; branch >= 0; branch = turns_[branch].parent) {
      const Turn& turn = turns_[branch];
      const Vec3f arm = point - turn.pivot;
      offset += rotation_offset(composed_ ? arm + offset : arm, turn.axis,
                                turn.angle * clamp(dot(arm, turn.ramp), 0.0F, 1.0F));
    }
    return offset;
  }

  bool composed_;
  float half_exponent_, per_square_speed_;
  std::vector<Turn> turns_;
  std::optional<BranchSwing> swing_;
  std::vector<Oscillator<Vec3f>> oscillators_;
};

// clang-format off
std::vector<ParameterSpec> declare(const ModelOptions& options) {
  using enum ParameterSpec::Role;
  std::vector<ParameterSpec> specs{
    {"gains", "rad", std::vector<double>(gain_count(options)), -pi, pi, gain,
     "Each level's angle at the reference speed. By default they match the static bend."},
    {"exponent", "1", {2}, 0.05, 4, free, "Of the speed. By default, the power by which the static bend grows."},
    {"reference_speed", "m/s", {1}, 1e-3, 500, held, "By default, the mean over the tree."},
  };
  if (options.inertia) BranchSwing::declare(specs);
  return specs;
}
// clang-format on

// The power of the wind speed by which the tips' static bend grows.
double bend_exponent(const ModelContext& context, const StaticBend& bend) {
  constexpr double rigid_exponent = 2;
  constexpr double ratio = 1.1;
  SteadyLoading loading(context.tree, {bend.typical_wind(), context.air_density});
  const auto log_bend_at = [&](double factor) {
    const Pose pose = loading.settle(factor).pose();
    double sum = 0;
    for (const int tip : bend.tips) sum += square<double>(norm(pose[tip].end));
    return std::log(sum) / 2;
  };
  try {
    const double lighter = log_bend_at(1 / ratio);
    const double exponent = (log_bend_at(ratio) - lighter) / std::log(square(ratio));
    return std::isfinite(exponent) ? clamp(exponent, 0.1, 3.0) : rigid_exponent;
  } catch (const Divergence&) {
    return rigid_exponent;
  }
}

void guess(const ModelContext& context, const StaticBend& bend, Parameters& parameters) {
  parameters["exponent"] = {bend_exponent(context, bend)};
  parameters["reference_speed"] = {max(norm(bend.typical_wind()), 1e-3)};
  if (context.options.inertia) BranchSwing::guess(context, parameters);
}

}  // namespace

const ModelKind cross_product_kind{"cross_product", make_as<CrossProduct>, ModelKind::Fitting::frames,
                                   declare, guess};

}  // namespace bough
