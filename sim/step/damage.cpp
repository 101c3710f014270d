#include "sim/step/damage.h"

#include <algorithm>
#include <map>

#include "core/cpu.h"

namespace bough {
namespace {

// m/N: how far each node of a tree of this size gives way to a force that is held for some steps. In a small
// tree the nodes move together, so each is then raised by how far it goes when all are pushed alike.
std::vector<double> node_responses(const Tree& tree, const CrownShape& shape, double scale, double dt,
                                   int steps) {
  const auto moved_by = [&](std::span<const Pull> pulls) {
    StandDynamics dynamics(tree, std::array{Placement{.scale = scale}}, {dt, 0});
    for (const Pull& pull : pulls) dynamics.set_pull(0, pull);
    dynamics.step(steps);
    return dynamics.pose();
  };
  std::vector<double> responses;
  for (const int segment : shape.nodes) {
    const Cylinder& wood = tree.skeleton[segment];
    // It would bend the segment by a ten-thousandth of a radian over the tree's size.
    const double force =
        1e-4 * tree.wood.youngs_modulus * wood.second_moment() / square(norm(wood.end) + wood.length());
    responses.push_back(
        scale *
        norm(moved_by(std::array{Pull{segment, force * perpendicular(wood.direction())}})[segment].end) /
        force);
  }
  const double nudge = 1e-5 * scale * bounds_of(tree.skeleton).longest_side();  // m
  std::vector<double> raised = responses;
  for (const Vec3& way : {Vec3{1, 0, 0}, Vec3{0, 1, 0}}) {
    std::vector<Pull> pulls;
    pulls.reserve(shape.nodes.size());
    for (const int segment : shape.nodes) pulls.push_back({segment, nudge / responses[pulls.size()] * way});
    const Pose pose = moved_by(pulls);
    for (std::size_t n = 0; n < raised.size(); ++n)
      raised[n] = max(raised[n], responses[n] * scale * norm(pose[shape.nodes[n]].end) / nudge);
  }
  return raised;
}

// The worst of the segments that are past their strength, and then each that neither carries nor hangs on one
// that was taken. The rest may yet be saved by those.
std::vector<int> first_to_break(const Skeleton& skeleton, const std::vector<StressRatios>& ratios) {
  std::vector<int> overloaded;
  for (int n = 0; n < std::ssize(ratios); ++n) {
    if (ratios[n].largest() >= 1) overloaded.push_back(n);
  }
  std::ranges::stable_sort(overloaded, std::greater{}, [&](int n) { return ratios[n].largest(); });
  std::vector<int> taken;
  std::vector<bool> is_taken(skeleton.size());
  std::vector<bool> carries_one(skeleton.size());
  for (const int segment : overloaded) {
    int below = segment;
    while (below >= 0 && !is_taken[below]) below = skeleton[below].parent;
    if (below >= 0 || carries_one[segment]) continue;
    taken.push_back(segment);
    is_taken[segment] = true;
    for (below = segment; below >= 0; below = skeleton[below].parent) carries_one[below] = true;
  }
  return taken;
}

LooseSegment loose_segment(const Tree& tree, const Placement& copy, int segment, const SegmentPose& pose,
                           const SegmentMotion& motion, double air_density) {
  const Cylinder& wood = tree.skeleton[segment];
  const Link& link = tree.linkage.links[tree.linkage.link_of_segment[segment]];
  const Vec3 start = copy.placed(wood.start + pose.start.as<double>());
  const Vec3 end = copy.placed(wood.end + pose.end.as<double>());
  const DragFactors drag = drag_factors(wood, tree.leaf_area[segment], tree.wood, tree.foliage, air_density);
  const auto area = static_cast<float>(square(copy.scale * copy.girth));
  return {copy.base + start,
          copy.base + end,
          wood.radius,
          copy.bulk() * link.mass,
          copy.bulk() * square(copy.scale) *
              axial_tensor(normalized(end - start), link.inertia_along, link.inertia_across),
          motion,
          {area / static_cast<float>(copy.girth) * drag.wood, area * drag.leaves}};
}

}  // namespace

std::vector<bool> Damage::Losses::gone() const {
  std::vector<bool> flags(failure.size());
  for (std::size_t n = 0; n < flags.size(); ++n) flags[n] = failure[n] >= 0;
  return flags;
}

Debris* Damage::Losses::debris_of(int piece) {
  const auto found = std::ranges::find(falling, piece, &Falling::failure);
  return found != falling.end() ? &found->debris : nullptr;
}

Damage::Damage(const DamageSection& wanted, Stands stands, Trees& trees, const Landscape& land,
               double air_density, double dt, std::int64_t most_steps)
    : wanted_(wanted),
      stands_(stands),
      trees_(trees),
      surroundings_{stands.front().tree.linkage.gravity,
                    [&land](const Vec3& at) {
                      return land.terrain ? land.terrain->surface_below(at + Vec3{0, 0, 1}) : 0;
                    }},
      air_density_(air_density),
      dt_(dt),
      interval_(most_steps),
      has_lost_wood_(stands.size()),
      contact_(trees.ranks()) {
  std::size_t bare_stems = 0;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    if (wanted.contact && !trees.crown(n).has_branches()) bare_stems += stands[n].copies.size();
    own_trees_.push_back({n == 0 ? 0 : own_trees_.back().end(), trees.own(n).count});
  }
  conditions_.resize(own_trees_.back().end());
  losses_.resize(conditions_.size());
  // Crowns are soft, but wood on wood is only as hard as the interval allows.
  if (2 * bare_stems > tree_count(stands)) interval_ = 1;
  if (wanted.contact) shape_crowns();
}

// A copy answers as one of the model's own girth does whose scale is its scale over its girth. Those are
// rounded down to classes, which errs toward softer contact.
void Damage::shape_crowns() {
  constexpr double class_ratio = 1.25;
  const auto class_of = [&](const Placement& copy) {
    return std::pow(class_ratio, std::floor(std::log(copy.scale / copy.girth) / std::log(class_ratio)));
  };
  std::vector<std::map<double, std::vector<double>>> responses(stands_.size());
  in_parallel(stands_.size(), [&](std::size_t n) {
    for (const Placement& copy : trees_[n].copies()) {
      std::vector<double>& own = responses[n][class_of(copy)];
      if (own.empty())
        own = node_responses(stands_[n].tree, trees_.crown(n), class_of(copy), dt_,
                             static_cast<int>(interval_));
    }
  });
  for (std::size_t n = 0, before = 0; n < stands_.size(); before += stands_[n++].copies.size()) {
    const CrownShape& shape = trees_.crown(n);
    for (std::size_t number = before + trees_.own(n).first; const Placement& copy : trees_[n].copies()) {
      const double stiffness = copy.scale * square(square(copy.girth));
      const int first = contact_.add_node(copy.base, 0) + 1;
      for (std::size_t node = 0; node < shape.nodes.size(); ++node) {
        contact_.add_node(copy.base + copy.placed(stands_[n].tree.skeleton[shape.nodes[node]].end),
                          responses[n][class_of(copy)][node] * class_of(copy) / stiffness);
      }
      std::vector<Contact::Capsule> capsules;
      capsules.reserve(shape.capsules.size());
      for (const auto& [from, to, wood_radius, reach, compliance] : shape.capsules)
        capsules.push_back({first + from, first + to, copy.scale * max(copy.girth * wood_radius, reach),
                            compliance / stiffness});
      contact_.add_tree(number++, capsules);
    }
  }
}

void Damage::update(std::int64_t step, const StepLoad& load) {
  const double time = dt_ * static_cast<double>(step);
  trees_.ranks().agree([&] {
    for (std::size_t stand = 0; stand < stands_.size(); ++stand)
      trees_[stand].read_conditions(own_trees_[stand].of(std::span(conditions_)));
  });
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    for (std::size_t local = 0; local < own_trees_[stand].count; ++local) find_failures({stand, local}, time);
  }
  log_failures(time, load);
  if (wanted_.contact) touch();
  step_debris(dt_ * static_cast<double>(step + interval_));

  trees_.ranks().gather(new_waypoints_);
  std::ranges::sort(new_waypoints_, {}, [](const Waypoint& own) { return std::pair(own.time, own.failure); });
  for (const Waypoint& waypoint : new_waypoints_) log_.add(waypoint);
  new_waypoints_.clear();
}

void Damage::find_failures(const Member& tree, double time) {
  const Condition& condition = conditions_[index_of(tree)];
  const Losses& losses = losses_[index_of(tree)];
  // A plate that is still turning as its stem snaps stops soon after, and leaves the stump standing.
  const auto has_snapped = [&] {
    return std::ranges::any_of(losses.failure,
                               [&](int n) { return n >= 0 && log_.failures()[n].kind == Failure::stem; });
  };
  if (condition.has_given_way && losses.uprooting < 0 && losses.failure_of(0) < 0 &&
      (condition.is_torn_out || !has_snapped()))
    add_failure(tree, 0, Failure::root, false, time);
  if (!condition.is_overloaded) return;
  const Tree& model = stands_[tree.stand].tree;
  const std::vector<StressRatios> ratios = trees_[tree.stand].take_recent_stress_ratios(tree.local);
  for (const int n : first_to_break(model.skeleton, ratios)) {
    if (losses.failure_of(n) >= 0) continue;
    const Failure::Kind kind =
        model.branching.level_of(n) == 0 && n <= top_of_bole(model) ? Failure::stem : Failure::branch;
    add_failure(tree, n, kind, ratios[n].twist > ratios[n].bend, time);
  }
}

void Damage::add_failure(const Member& tree, int segment, Failure::Kind kind, bool is_by_twist, double time) {
  const Tree& model = stands_[tree.stand].tree;
  const Placement& copy = trees_[tree.stand].copies()[tree.local];
  const Losses& losses = losses_[index_of(tree)];
  std::vector<bool> is_beyond(model.skeleton.size());
  double mass = 0;
  for (int n = segment; n < std::ssize(is_beyond); ++n) {
    is_beyond[n] = n == segment || is_beyond[model.skeleton[n].parent];
    if (is_beyond[n] && losses.failure_of(n) < 0)
      mass += model.linkage.links[model.linkage.link_of_segment[n]].mass;
  }
  const Vec3 place = copy.placed(model.skeleton[segment].start);
  new_failures_.push_back({time, copy.base + place, place.z, copy.bulk() * mass, static_cast<int>(tree.stand),
                           static_cast<int>(trees_.copy_of(tree.stand, tree.local)), segment, kind,
                           is_by_twist});
}

// They are numbered tree by tree, whichever rank found them. Then the wood that they free is let go.
void Damage::log_failures(double time, const StepLoad& load) {
  const auto tree_of = [](const Failure& own) { return std::pair(own.stand, own.copy); };
  trees_.ranks().join(new_failures_);
  std::ranges::stable_sort(new_failures_, {}, tree_of);
  std::vector<int> breaks;
  for (std::size_t n = 0; n < new_failures_.size(); ++n) {
    const Failure& failure = new_failures_[n];
    const int number = log_.add(failure);
    const std::optional<std::size_t> local = trees_.local_of(failure.stand, failure.copy);
    if (!local) continue;
    const Member tree{static_cast<std::size_t>(failure.stand), *local};
    if (failure.kind == Failure::root) {
      losses_[index_of(tree)].uprooting = number;
    } else {
      breaks.push_back(number);
    }
    const bool is_last = n + 1 == new_failures_.size() || tree_of(new_failures_[n + 1]) != tree_of(failure);
    if (is_last && !breaks.empty()) set_free(tree, std::exchange(breaks, {}), time, load);
  }
  new_failures_.clear();
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    for (Member tree{stand, 0}; tree.local < own_trees_[stand].count; ++tree.local) {
      const Losses& losses = losses_[index_of(tree)];
      if (conditions_[index_of(tree)].is_torn_out && losses.failure_of(0) < 0)
        set_free(tree, {&losses.uprooting, 1}, time, load);
    }
  }
}

void Damage::set_free(const Member& tree, std::span<const int> failures, double time, const StepLoad& load) {
  const Tree& model = stands_[tree.stand].tree;
  const Placement& copy = trees_[tree.stand].copies()[tree.local];
  StandDynamics& dynamics = trees_[tree.stand];
  std::vector<Vec3f> angles(model.linkage.links.size());
  dynamics.joint_angles(tree.local, angles);
  Kinematics kinematics(model.linkage);
  const Pose& pose = kinematics.pose(angles, {dynamics.root_tilt(tree.local)});
  const std::vector<SegmentMotion> motions = dynamics.segment_motions(tree.local, load);

  Losses& losses = losses_[index_of(tree)];
  losses.failure.resize(pose.size(), -1);
  losses.end.resize(pose.size());
  for (const int failure : failures) {
    const int first = log_.failures()[failure].segment;
    const Mat3 own_turn =
        kinematics.turn_of(model.linkage.link_of_segment[first]).as<double>() + Mat3::diagonal(1);
    const Mat3 turn = rotation_matrix(copy.axes * rotation_vector(own_turn));
    std::vector<LooseSegment> segments;
    for (int n = first; n < std::ssize(pose); ++n) {
      if (n > first && (losses.failure[n] >= 0 || losses.failure[model.skeleton[n].parent] != failure))
        continue;
      segments.push_back(loose_segment(model, copy, n, pose[n], motions[n], air_density_));
      losses.failure[n] = failure;
      losses.end[n] = ((segments.back().end - segments.front().start) * turn).as<float>();
    }
    losses.falling.push_back(
        {failure, {segments, turn, leaf_response(model.foliage), failure == losses.uprooting}});
    add_waypoint(losses.falling.back(), time);
  }
  dynamics.set_gone(tree.local, losses.gone());
  has_lost_wood_[tree.stand] = true;
}

void Damage::add_waypoint(const Falling& piece, double time) {
  const auto [position, turn] = piece.debris.place();
  new_waypoints_.push_back({time, position, rotation_vector(turn), piece.failure});
}

void Damage::step_debris(double end_time) {
  constexpr std::size_t pieces_in_job = 64;
  in_the_air_.clear();
  for (Losses& losses : losses_) {
    for (Falling& piece : losses.falling) in_the_air_.push_back(&piece);
  }
  if (in_the_air_.empty()) return;
  in_parallel((in_the_air_.size() + pieces_in_job - 1) / pieces_in_job, [&](std::size_t job) {
    for (std::size_t n = job * pieces_in_job; n < min((job + 1) * pieces_in_job, in_the_air_.size()); ++n)
      in_the_air_[n]->debris.step(dt_ * static_cast<double>(interval_), surroundings_);
  });
  for (const Falling* piece : in_the_air_) add_waypoint(*piece, end_time);
  for (Losses& losses : losses_)
    std::erase_if(losses.falling, [](const Falling& piece) { return piece.debris.is_asleep(); });
}

// Calls visit(Contact::Node, Debris, the point of that) for the nodes that are falling. A capsule that is
// broken or lies at rest is no longer solid.
template <class Visit>
void Damage::for_fallen_nodes(const Visit& visit) {
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const CrownShape& shape = trees_.crown(stand);
    for (std::size_t local = 0; has_lost_wood(stand) && local < own_trees_[stand].count; ++local) {
      Losses& losses = losses_[index_of({stand, local})];
      if (losses.failure.empty()) continue;
      const std::span<Contact::Capsule> capsules = contact_.capsules_of(index_of({stand, local}));
      if (Debris* whole = losses.debris_of(losses.failure[0]))
        visit(contact_.nodes()[capsules.front().from], *whole, Vec3{});
      for (std::size_t n = 0; n < capsules.size(); ++n) {
        const int from = shape.capsules[n].from;
        const int segment = shape.nodes[n];
        const int failure = losses.failure[segment];
        Debris* debris = losses.debris_of(failure);
        capsules[n].is_solid =
            failure == losses.failure[from < 0 ? 0 : shape.nodes[from]] && (failure < 0 || debris != nullptr);
        if (debris != nullptr)
          visit(contact_.nodes()[capsules[n].to], *debris, losses.end[segment].as<double>());
      }
    }
  }
}

void Damage::touch() {
  const double interval = dt_ * static_cast<double>(interval_);
  const auto node_of = [&](std::size_t stand, std::size_t local, std::size_t node) -> Contact::Node& {
    return contact_.nodes()[contact_.capsules_of(index_of({stand, local}))[node].to];
  };
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    trees_[stand].read_nodes(
        [&](std::size_t local, std::size_t node, const Vec3& position, const Vec3& velocity) {
          Contact::Node& own = node_of(stand, local, node);
          own.position = position;
          own.velocity = velocity;
        });
  }
  // All of a piece's nodes move it, so each has only a share of its mass.
  constexpr double sharing_nodes = 4;
  for_fallen_nodes([&](Contact::Node& node, const Debris& debris, const Vec3& point) {
    node.position = debris.position_of(point);
    node.velocity = debris.velocity_of(point);
    node.falling_response = sharing_nodes * square(interval) / 2 * debris.mobility_of(point);
  });
  contact_.find_forces(interval);
  for_fallen_nodes(
      [](const Contact::Node& node, Debris& debris, const Vec3& point) { debris.push(point, node.force); });
  for (std::size_t stand = 0; stand < stands_.size(); ++stand)
    trees_[stand].push_nodes(
        [&](std::size_t local, std::size_t node) { return node_of(stand, local, node).force; });
}

void Damage::move_fallen_tips(std::size_t stand, std::span<const int> tips, double time,
                              std::span<Vec3f> displacements) const {
  for (std::size_t local = 0; local < own_trees_[stand].count; ++local) {
    const Placement& own = trees_[stand].copies()[local];
    const Losses& losses = losses_[index_of({stand, local})];
    for (std::size_t n = 0; n < tips.size(); ++n) {
      const int failure = losses.failure_of(tips[n]);
      const std::optional<FailureLog::Place> place =
          failure < 0 ? std::nullopt : log_.place_at(failure, time);
      if (!place) continue;
      const Vec3 rest = own.base + own.placed(stands_[stand].tree.skeleton[tips[n]].end);
      displacements[local * tips.size() + n] =
          (place->position + place->turn * losses.end[tips[n]].as<double>() - rest).as<float>();
    }
  }
}

void Damage::take_state_of(const Damage& other) {
  const auto size_of = [](const Stand& stand) {
    return std::pair(stand.copies.size(), stand.tree.linkage.links.size());
  };
  if (!std::ranges::equal(stands_, other.stands_, {}, size_of, size_of)) return;
  log_ = other.log_;
  losses_ = other.losses_;
  has_lost_wood_ = other.has_lost_wood_;
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    for (std::size_t local = 0; local < stands_[stand].copies.size(); ++local) {
      if (const Losses& losses = losses_[index_of({stand, local})]; !losses.failure.empty())
        trees_[stand].set_gone(local, losses.gone());
    }
  }
}

void Damage::save_and_load(State& state) {
  state(log_);
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const std::span<Losses> own = own_trees_[stand].of(std::span(losses_));
    state.parts_of(own, &Losses::uprooting);
    state.parts_of(own, &Losses::failure);
    state.parts_of(own, &Losses::end);
    state.parts_of(own, &Losses::falling);
    has_lost_wood_[stand] =
        std::ranges::any_of(own, [](const Losses& tree) { return !tree.failure.empty(); });
    if (wanted_.contact) contact_.save_and_load(state, own_trees_[stand]);
  }
}

}  // namespace bough
