#include "sim/motion/cross_product.h"

#include "core/error.h"
#include "core/fast_math.h"
#include "sim/dynamics/statics.h"

namespace bough {
namespace {

double inner(const std::vector<Vec3>& a, const std::vector<Vec3>& b) {
  double sum = 0;
  for (std::size_t n = 0; n < a.size(); ++n) sum += dot(a[n], b[n]);
  return sum;
}

// a += scale b
void add_scaled(std::vector<Vec3>& a, double scale, const std::vector<Vec3>& b) {
  for (std::size_t n = 0; n < a.size(); ++n) a[n] += scale * b[n];
}

std::vector<Vec3> tips_of(const Pose& pose, const std::vector<int>& tips) {
  std::vector<Vec3> ends;
  ends.reserve(tips.size());
  for (const int tip : tips) ends.push_back(pose[tip].end.as<double>());
  return ends;
}

Vec3 typical_wind(const StaticBend& bend) {
  Vec3 sum;
  for (const Vec3f& wind : bend.branch_wind) sum += wind.as<double>();
  return sum / static_cast<double>(bend.branch_wind.size());
}

// The power of the wind speed by which the tips' static bend grows.
double bend_exponent(const Tree& tree, const StaticBend& bend) {
  constexpr double rigid_exponent = 2;
  constexpr double ratio = 1.1;
  const auto bend_at = [&](double factor) {
    const std::vector<Vec3> tips =
        tips_of(equilibrium(tree, {.wind = factor * typical_wind(bend)}).pose, bend.tips);
    return std::sqrt(inner(tips, tips));
  };
  try {
    const double exponent = std::log(bend_at(ratio) / bend_at(1 / ratio)) / std::log(square(ratio));
    return std::isfinite(exponent) ? clamped(exponent, 0.1, 3.0) : rigid_exponent;
  } catch (const Divergence&) {
    return rigid_exponent;
  }
}

}  // namespace

CrossProduct::CrossProduct(const Tree& tree, const Gains& gains, double exponent)
    : tree_(tree), gains_(gains), exponent_(exponent) {
  for (const Branch& branch : tree.branching.branches) {
    const Vec3 span = branch.tip - branch.pivot;
    turns_.push_back({branch.pivot.as<float>(), (span / greater(dot(span, span), 1e-12)).as<float>()});
  }
}

CrossProduct::CrossProduct(const Tree& tree, const StaticBend& bend)
    : CrossProduct(tree, {}, bend_exponent(tree, bend)) {
  match(bend);
}

void CrossProduct::advance(const MotionInput& input) {
  for (std::size_t n = 0; n < turns_.size(); ++n) {
    const Vec3f& wind = input.branch_wind[n];
    const auto gain = static_cast<float>(gains_[tree_.branching.branches[n].level]);
    turns_[n].axis = normalized(cross(turns_[n].ramp, wind));
    turns_[n].angle = gain * fast_pow(dot(wind, wind) + 1e-20F, static_cast<float>(exponent_ / 2));
  }
}

Vec3f CrossProduct::offset_of(const Vec3f& point, int branch) const {
  Vec3f offset;
  for (; branch >= 0; branch = tree_.branching.branches[branch].parent) {
    const Turn& turn = turns_[branch];
    const Vec3f arm = point - turn.pivot;
    offset += rotation_offset(arm, turn.axis, turn.angle * clamped(dot(arm, turn.ramp), 0.0F, 1.0F));
  }
  return offset;
}

SegmentPose CrossProduct::pose(int segment) const {
  const Cylinder& cylinder = tree_.skeleton[segment];
  const int branch = tree_.branching.branch_of_segment[segment];
  return {offset_of(cylinder.start.as<float>(), branch), offset_of(cylinder.end.as<float>(), branch)};
}

std::vector<MotionModel::Parameter> CrossProduct::parameters() const {
  return {{"gains", "rad/(m/s)^exponent", {gains_.begin(), gains_.end()}}, {"exponent", "1", {exponent_}}};
}

std::vector<Vec3> CrossProduct::tip_offsets(const Gains& gains, const StaticBend& bend) {
  gains_ = gains;
  advance({.branch_wind = bend.branch_wind});
  std::vector<Vec3> offsets;
  offsets.reserve(bend.tips.size());
  for (const int tip : bend.tips) offsets.push_back(pose(tip).end.as<double>());
  return offsets;
}

// Least squares by Gauss-Newton. Each linear problem is solved by coordinate descent, which keeps the gains
// from going negative: a level that leans into the wind would match the mean and spoil the motion.
void CrossProduct::match(const StaticBend& bend) {
  const double speed = norm(typical_wind(bend));
  if (speed < 1e-6) return;
  const double nudge = 1e-3 / std::pow(speed, exponent_);
  Gains gains{};
  for (int iteration = 0; iteration < 8; ++iteration) {
    const std::vector<Vec3> offsets = tip_offsets(gains, bend);
    std::vector<Vec3> shortfall = tips_of(bend.pose, bend.tips);
    add_scaled(shortfall, -1, offsets);
    std::array<std::vector<Vec3>, branch_levels> effects;
    for (int level = 0; level < branch_levels; ++level) {
      Gains nudged = gains;
      nudged[level] += nudge;
      effects[level] = tip_offsets(nudged, bend);
      add_scaled(effects[level], -1, offsets);
    }
    for (int sweep = 0; sweep < 200 * branch_levels; ++sweep) {
      const int level = sweep % branch_levels;
      const double strength = inner(effects[level], effects[level]);
      if (strength == 0) continue;
      const double nudges = greater(inner(effects[level], shortfall) / strength, -gains[level] / nudge);
      gains[level] = greater(gains[level] + nudges * nudge, 0.0);
      add_scaled(shortfall, -nudges, effects[level]);
    }
  }
  gains_ = gains;
}

}  // namespace bough
