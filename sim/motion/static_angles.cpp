#include "sim/motion/static_angles.h"

#include <algorithm>

#include "sim/dynamics/damping.h"
#include "sim/motion/branch_shape.h"

namespace bough {
namespace {

// As the physical wood's once it has crept. A tree that cannot stand has no static answer with its weight.
LinkFactors static_stiffness(const Tree& tree) {
  const double relaxed = damping_for(tree.wood.damping_ratio, tree.frequency, tree.elastic_share).relaxed;
  if (auto factors = LinkFactors::of(LinkStiffness(tree.linkage, relaxed, 1))) return std::move(*factors);
  return LinkFactors::of(LinkStiffness(tree.linkage, relaxed, 0)).value();
}

}  // namespace

// clang-format off
std::vector<ParameterSpec> StaticAngles::declare(Moment moment) {
  using enum ParameterSpec::Role;
  // The textbook's acceleration has no natural size.
  const double start = moment == Moment::drag ? 1 : 0;
  return {
    {"gains", "1", std::vector<double>(branch_levels, start), 0, 100, gain,
     "On the angles of each level's joints; 1 is what the physics gives. By default they match the static bend."},
    {"streamlining", "1", {0}, -2, 2, free, "In a strong wind, the load is scaled as the speed to this power."},
  };
}
// clang-format on

StaticAngles::StaticAngles(const ModelContext& context, const Parameters& parameters, Moment moment)
    : moment_(moment),
      leaves_(leaf_response(context.tree.foliage)),
      half_streamlining_(static_cast<float>(parameters.number("streamlining") / 2)),
      stiffness_(static_stiffness(context.tree)),
      air_(context.stations.size()),
      carried_(context.tree.linkage.links.size()),
      couples_(carried_.size()),
      turns_(3 * carried_.size()) {
  const Tree& tree = context.tree;
  const std::span<const double> gains = parameters.list("gains", branch_levels);
  const std::vector<DragFactors> drag = segment_drag_factors(context);
  const Branching whole = find_branches(tree.skeleton, every_level);
  for (const Link& link : tree.linkage.links) {
    const bool massless = link.segment < 0;
    const int segment = massless ? tree.linkage.links[link.parent].segment : link.segment;
    const Branch& branch = whole.branches[whole.branch_of_segment[segment]];
    levers_.push_back({link.parent, massless ? 0 : context.stations.nearest(tree.skeleton[segment].middle()),
                       static_cast<float>(gains[tree.branching.level_of(segment)]),
                       tree.linkage.offset(link).as<float>(), (0.5 * link.span).as<float>(),
                       normalized(link.span).as<float>(), massless ? DragFactors{} : drag[segment],
                       (link.mass * (branch.tip - branch.pivot)).as<float>()});
  }
}

void StaticAngles::read_air(std::span<const Vec3f> wind) {
  constexpr float onset = 2;  // m/s
  for (std::size_t n = 0; n < air_.size(); ++n) {
    air_[n] = {wind[n], drag_on({0, 1}, leaves_, {}, wind[n]).resistance,
               fast_pow(1 + dot(wind[n], wind[n]) / square(onset), half_streamlining_)};
  }
}

void StaticAngles::load_by_drag() {
  std::ranges::fill(carried_, Vec3f{});
  std::ranges::fill(couples_, Vec3f{});
  for (auto n = levers_.size(); n-- > 0;) {
    const Lever& lever = levers_[n];
    const auto& [wind, leaves, streamlining] = air_[lever.station];
    const Vec3f across = wind - dot(wind, lever.axis) * lever.axis;
    const Vec3f force = streamlining * (lever.drag.wood * norm(across) * across + lever.drag.leaves * leaves * wind);
    set_part(turns_, n, (couples_[n] + cross(lever.half_span, force)).as<double>());
    if (lever.parent < 0) continue;
    const Vec3f whole = carried_[n] + force;
    carried_[lever.parent] += whole;
    couples_[lever.parent] += cross(lever.offset, whole);
  }
}

// N = L (M A), where A is the wind over one second.
void StaticAngles::load_by_textbook() {
  for (std::size_t n = 0; n < levers_.size(); ++n) {
    const Air& air = air_[levers_[n].station];
    set_part(turns_, n, cross(levers_[n].textbook, air.streamlining * air.wind).as<double>());
  }
}

// The unknowns are the links' own rotations, so the solve itself passes each couple down to the ground.
void StaticAngles::solve(std::span<const Vec3f> wind, std::span<Vec3f> angles) {
  constexpr float widest = 1.5F;  // rad: a joint that has swung into the wind turns no further
  read_air(wind);
  moment_ == Moment::drag ? load_by_drag() : load_by_textbook();
  stiffness_.solve_lower(turns_);
  stiffness_.solve_upper(turns_);
  for (std::size_t n = 0; n < levers_.size(); ++n) {
    const Lever& lever = levers_[n];
    const Vec3 turn = part_of(turns_, n) - (lever.parent < 0 ? Vec3{} : part_of(turns_, lever.parent));
    const Vec3f angle = lever.gain * turn.as<float>();
    angles[n] = dot(angle, angle) > square(widest) ? widest * normalized(angle) : angle;
  }
}

}  // namespace bough
