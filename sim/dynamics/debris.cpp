#include "sim/dynamics/debris.h"

#include <algorithm>
#include <utility>

namespace bough {
namespace {

constexpr double ground_friction = 0.8;
constexpr int ground_sweeps = 12;

double trace_of(const Sym3& matrix) { return matrix.xx + matrix.yy + matrix.zz; }

}  // namespace

Debris::Debris(std::span<const LooseSegment> segments, const Mat3& turn, const LeafResponse& leaves,
               bool is_hinged)
    : turn_(turn), hinge_(segments.front().start), leaves_(leaves), is_hinged_(is_hinged) {
  const auto middle = [&](const LooseSegment& segment) {
    return 0.5 * (segment.start + segment.end) - hinge_;
  };
  Vec3 centre;
  for (const LooseSegment& segment : segments) {
    mass_ += segment.mass;
    centre += segment.mass * middle(segment);
    velocity_ += segment.mass * segment.motion.velocity;
    // Wood that lies every way shows the wind about half its drag.
    drag_.wood += segment.drag.wood / 2;
    drag_.leaves += segment.drag.leaves;
    wind_ += segment.motion.wind / static_cast<double>(segments.size());
  }
  centre = centre / mass_;
  centre_ = hinge_ + centre;
  velocity_ = velocity_ / mass_;
  start_ = -centre * turn_;

  Sym3 inertia;
  for (const LooseSegment& segment : segments) {
    const Vec3 lever = middle(segment) - centre;
    inertia = inertia + segment.inertia + segment.mass * (Sym3::diagonal(dot(lever, lever)) - outer(lever));
    momentum_ += segment.motion.momentum + segment.mass * cross(lever, segment.motion.velocity - velocity_);
  }
  // A straight stick could spin about its axis faster than the steps can follow.
  inertia = inertia + Sym3::diagonal(1e-3 * trace_of(inertia));
  inverse_inertia_ = inverse(Sym3::from(transpose(turn_) * inertia.full() * turn_));
  choose_feet(segments);
}

// The ends of its stout wood that are farthest apart. Thinner wood is crushed.
void Debris::choose_feet(std::span<const LooseSegment> segments) {
  const double thinnest = std::ranges::max(segments, {}, &LooseSegment::radius).radius / 4;
  std::vector<Vec3> ends;
  for (const LooseSegment& segment : segments) {
    if (segment.radius >= thinnest) ends.push_back((segment.end - centre_) * turn_);
  }
  std::vector<double> gaps(ends.size(), Bounds::far);
  Vec3 next = start_;
  for (Vec3& foot : feet_) {
    foot = next;
    reach_ = max(reach_, norm(foot));
    for (std::size_t n = 0; n < ends.size(); ++n) gaps[n] = min(gaps[n], norm(ends[n] - foot));
    next = ends[std::ranges::max_element(gaps) - gaps.begin()];
  }
}

double Debris::mobility_of(const Vec3& point) const {
  const Mat3 lever = skew(start_ + point);
  return 1 / mass_ + trace_of(Sym3::from(lever * inverse_inertia_.full() * transpose(lever)));
}

void Debris::push(const Vec3& point, const Vec3& force) {
  force_ += force;
  torque_ += cross(turn_ * (start_ + point), force);
}

// Implicitly, since a leafy twig takes the wind's speed within a step. That wind fades toward the ground.
void Debris::feel_air(double dt, double height) {
  if (wind_height_ == 0) wind_height_ = max(height, 1e-3);
  const Vec3 wind = std::sqrt(clamp(height / wind_height_, 0.0, 1.0)) * Vec3{wind_.x, wind_.y, 0};
  const double kept =
      1 / (1 + dt / mass_ * drag_on(drag_, leaves_, {}, (wind - velocity_).as<float>()).resistance);
  velocity_ = wind + kept * (velocity_ - wind);
  momentum_ = kept * momentum_;
}

// Sequential impulses, with Coulomb's friction and no bounce. A foot may close its gap within the step, and
// one that is under the ground is never pushed out, so no energy is added.
bool Debris::meet_ground(double dt, const Surroundings& surroundings) {
  const Sym3 inverse_inertia = this->inverse_inertia();
  const auto velocity_at = [&](const Vec3& lever) {
    return velocity_ + cross(inverse_inertia * momentum_, lever);
  };
  const auto mobility_at = [&](const Vec3& lever) {
    return Sym3::diagonal(1 / mass_) +
           Sym3::from(skew(lever) * inverse_inertia.full() * transpose(skew(lever)));
  };
  const auto strike = [&](const Vec3& lever, const Vec3& impulse) {
    velocity_ += impulse / mass_;
    momentum_ += cross(lever, impulse);
  };
  struct Foothold {
    Vec3 lever, impulse;
    Sym3 mobility;
    double gap;
  };
  std::array<Foothold, most_feet> room;
  std::size_t count = 0;
  const double fastest = norm(velocity_) + norm(angular_velocity()) * reach_;
  for (const Vec3& foot : std::span(feet_).subspan(is_hinged_ ? 1 : 0)) {
    const Vec3 lever = turn_ * foot;
    const double gap = centre_.z + lever.z - surroundings.ground_under(centre_ + lever);
    if (gap < 3 * fastest * dt) room[count++] = {lever, {}, mobility_at(lever), max(gap, 0.0)};
  }
  const Vec3 to_hinge = turn_ * start_;
  const Sym3 hinge_mass = inverse(mobility_at(to_hinge));
  for (int sweep = 0; sweep < (count > 0 ? ground_sweeps : 1); ++sweep) {
    for (auto& [lever, impulse, mobility, gap] : std::span(room).first(count)) {
      const Vec3 velocity = velocity_at(lever);
      const double pressing = max(impulse.z - (velocity.z + gap / dt) / mobility.zz, 0.0);
      Vec3 next =
          Vec3{impulse.x, impulse.y, 0} - Vec3{velocity.x, velocity.y, 0} / (mobility.xx + mobility.yy);
      next = min(norm(next), ground_friction * pressing) * normalized(next) + Vec3{0, 0, pressing};
      strike(lever, next - std::exchange(impulse, next));
    }
    if (is_hinged_) strike(to_hinge, -(hinge_mass * velocity_at(to_hinge)));
  }
  return std::ranges::any_of(std::span(room).first(count),
                             [](const Foothold& own) { return own.impulse.z > 0; });
}

void Debris::step(double dt, const Surroundings& surroundings) {
  const Vec3 earlier = velocity_;
  const double weight = mass_ * norm(surroundings.gravity);
  const bool is_propped = force_.z > 0.1 * weight;
  velocity_ += dt * (surroundings.gravity + std::exchange(force_, {}) / mass_);
  momentum_ += dt * std::exchange(torque_, {});
  feel_air(dt, centre_.z - surroundings.ground_under(centre_));
  const bool is_down = meet_ground(dt, surroundings);
  if (is_down) {
    // It snags, and its crushed twigs keep it from rolling.
    constexpr double snagging = 3;  // 1/s
    wind_ = {};
    momentum_ = momentum_ / (1 + snagging * dt);
  }

  // A stick may be set spinning faster than the steps can follow, and would then gain energy from them.
  constexpr double most_turn = 0.5;  // rad a step
  momentum_ = momentum_ / max(dt * norm(angular_velocity()) / most_turn, 1.0);

  // In free flight the mean velocity is exact under gravity, and the spin half way keeps the energy.
  const Mat3 start = turn_;
  turn_ = rotation_matrix(dt / 2 * angular_velocity()) * start;
  turn_ = rotation_matrix(dt * angular_velocity()) * start;
  centre_ = is_hinged_ ? hinge_ - turn_ * start_
                       : centre_ + dt * (is_down ? velocity_ : 0.5 * (earlier + velocity_));

  constexpr double creeping = 0.1;  // m/s
  const auto creeps = [&](const Vec3& foot) {
    return norm(velocity_ + cross(angular_velocity(), turn_ * foot)) < creeping;
  };
  const bool is_still = is_down && !is_propped && std::ranges::all_of(feet_, creeps);
  still_for_ = is_still ? still_for_ + dt : 0;
}

}  // namespace bough
