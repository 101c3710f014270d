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

void Damage::Losses::save_and_load(State& state) {
  state(uprooting);
  state.list(failure);
  state.list(end);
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
      conditions_(tree_count(stands)),
      losses_(conditions_.size()),
      has_lost_wood_(stands.size()) {
  std::size_t count = 0;
  std::size_t bare_stems = 0;
  for (const Stand& stand : stands) {
    if (wanted.contact && !trees.crown(first_trees_.size()).has_branches()) bare_stems += stand.copies.size();
    first_trees_.push_back(std::exchange(count, count + stand.copies.size()));
  }
  // Crowns are soft, but wood on wood is only as hard as the interval allows.
  if (2 * bare_stems > count) interval_ = 1;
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
    for (const Placement& copy : stands_[n].copies) {
      std::vector<double>& own = responses[n][class_of(copy)];
      if (own.empty())
        own = node_responses(stands_[n].tree, trees_.crown(n), class_of(copy), dt_,
                             static_cast<int>(interval_));
    }
  });
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    const CrownShape& shape = trees_.crown(n);
    for (const Placement& copy : stands_[n].copies) {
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
      contact_.add_tree(capsules);
    }
  }
}

void Damage::update(std::int64_t step, const StepLoad& load) {
  const double time = dt_ * static_cast<double>(step);
  const auto conditions_of = [&](std::size_t stand) {
    return std::span(conditions_).subspan(first_trees_[stand], stands_[stand].copies.size());
  };
  trees_.ranks().agree([&] {
    for (std::size_t stand = 0; stand < stands_.size(); ++stand)
      trees_[stand].read_conditions(trees_.own(stand).of(conditions_of(stand)));
  });
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const std::span<Condition> conditions = conditions_of(stand);
    trees_.ranks().share(conditions, trees_.partition(stand));
    for (std::size_t copy = 0; copy < conditions.size(); ++copy)
      inspect({stand, copy}, conditions[copy], time, load);
  }
  if (wanted_.contact) touch();
  constexpr std::size_t pieces_in_job = 64;
  const double interval = dt_ * static_cast<double>(interval_);
  if (falling_.empty()) return;
  in_parallel((falling_.size() + pieces_in_job - 1) / pieces_in_job, [&](std::size_t job) {
    for (std::size_t n = job * pieces_in_job; n < min((job + 1) * pieces_in_job, falling_.size()); ++n)
      falling_[n].debris.step(interval, surroundings_);
  });
  for (const Falling& piece : falling_) log_place(piece, dt_ * static_cast<double>(step + interval_));
  std::erase_if(falling_, [](const Falling& piece) { return piece.debris.is_asleep(); });
}

template <class Read>
auto Damage::ask(const Member& tree, const Read& read) {
  const Portion& own = trees_.own(tree.stand);
  decltype(read(trees_[0], 0)) answer;
  if (own.holds(tree.copy)) answer = read(trees_[tree.stand], tree.copy - own.first);
  trees_.ranks().broadcast_list(answer, owner_of(trees_.partition(tree.stand), tree.copy));
  return answer;
}

void Damage::inspect(const Member& tree, const Condition& condition, double time, const StepLoad& load) {
  Losses& losses = losses_of(tree);
  // A plate that is still turning as its stem snaps stops soon after, and leaves the stump standing.
  const auto has_snapped = [&] {
    return std::ranges::any_of(losses.failure,
                               [&](int n) { return n >= 0 && log_.failures()[n].kind == Failure::stem; });
  };
  if (condition.has_given_way && losses.uprooting < 0 && losses.failure_of(0) < 0 &&
      (condition.is_torn_out || !has_snapped()))
    losses.uprooting = log_failure(tree, 0, Failure::root, false, time);
  if (condition.is_overloaded) {
    const Tree& model = stands_[tree.stand].tree;
    const std::vector<StressRatios> ratios =
        ask(tree, std::mem_fn(&StandDynamics::take_recent_stress_ratios));
    std::vector<int> failures;
    for (const int n : first_to_break(model.skeleton, ratios)) {
      if (losses.failure_of(n) >= 0) continue;
      const Failure::Kind kind =
          model.branching.level_of(n) == 0 && n <= top_of_bole(model) ? Failure::stem : Failure::branch;
      failures.push_back(log_failure(tree, n, kind, ratios[n].twist > ratios[n].bend, time));
    }
    if (!failures.empty()) set_free(tree, failures, time, load);
  }
  if (condition.is_torn_out && losses.failure_of(0) < 0) set_free(tree, {&losses.uprooting, 1}, time, load);
}

int Damage::log_failure(const Member& tree, int segment, Failure::Kind kind, bool is_by_twist, double time) {
  const Tree& model = stands_[tree.stand].tree;
  const Placement& copy = stands_[tree.stand].copies[tree.copy];
  const Losses& losses = losses_of(tree);
  std::vector<bool> is_beyond(model.skeleton.size());
  double mass = 0;
  for (int n = segment; n < std::ssize(is_beyond); ++n) {
    is_beyond[n] = n == segment || is_beyond[model.skeleton[n].parent];
    if (is_beyond[n] && losses.failure_of(n) < 0)
      mass += model.linkage.links[model.linkage.link_of_segment[n]].mass;
  }
  const Vec3 place = copy.placed(model.skeleton[segment].start);
  return log_.add(Failure{time, copy.base + place, place.z, copy.bulk() * mass, static_cast<int>(tree.stand),
                          static_cast<int>(tree.copy), segment, kind, is_by_twist});
}

void Damage::set_free(const Member& tree, std::span<const int> failures, double time, const StepLoad& load) {
  const Tree& model = stands_[tree.stand].tree;
  const Placement& copy = stands_[tree.stand].copies[tree.copy];
  // The joints' angles, and then the root's tilt.
  const std::vector<Vec3f> angles = ask(tree, [&](const StandDynamics& dynamics, std::size_t own) {
    std::vector<Vec3f> all(model.linkage.links.size());
    dynamics.joint_angles(own, all);
    all.push_back(dynamics.root_tilt(own));
    return all;
  });
  Kinematics kinematics(model.linkage);
  const Pose& pose = kinematics.pose(std::span(angles).first(angles.size() - 1), {angles.back()});
  const std::vector<SegmentMotion> motions = ask(tree, [&](const StandDynamics& dynamics, std::size_t own) {
    return dynamics.segment_motions(own, load);
  });

  Losses& losses = losses_of(tree);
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
    const Falling piece{failure, {segments, turn, leaf_response(model.foliage), failure == losses.uprooting}};
    falling_.insert(std::ranges::lower_bound(falling_, failure, {}, &Falling::failure), piece);
    log_place(piece, time);
  }
  if (const Portion& own = trees_.own(tree.stand); own.holds(tree.copy))
    trees_[tree.stand].set_gone(tree.copy - own.first, losses.gone());
  has_lost_wood_[tree.stand] = 1;
}

void Damage::log_place(const Falling& piece, double time) {
  const auto [position, turn] = piece.debris.place();
  log_.add(Waypoint{time, position, rotation_vector(turn), piece.failure});
}

Debris* Damage::debris_of(int failure) {
  const auto found = std::ranges::lower_bound(falling_, failure, {}, &Falling::failure);
  return found != falling_.end() && found->failure == failure ? &found->debris : nullptr;
}

// Calls visit(Contact::Node, Debris, the point of that) for the nodes that are falling. A capsule that is
// broken or lies at rest is no longer solid.
template <class Visit>
void Damage::for_fallen_nodes(const Visit& visit) {
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const CrownShape& shape = trees_.crown(stand);
    for (std::size_t copy = 0; has_lost_wood(stand) && copy < stands_[stand].copies.size(); ++copy) {
      const Losses& losses = losses_of({stand, copy});
      if (losses.failure.empty()) continue;
      const std::span<Contact::Capsule> capsules = contact_.capsules_of(first_trees_[stand] + copy);
      if (Debris* whole = debris_of(losses.failure[0]))
        visit(contact_.nodes()[capsules.front().from], *whole, Vec3{});
      for (std::size_t n = 0; n < capsules.size(); ++n) {
        const int from = shape.capsules[n].from;
        const int segment = shape.nodes[n];
        const int failure = losses.failure[segment];
        Debris* debris = debris_of(failure);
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
  const auto node_of = [&](std::size_t stand, std::size_t copy, std::size_t node) -> Contact::Node& {
    return contact_.nodes()[contact_.capsules_of(first_trees_[stand] + copy)[node].to];
  };
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const std::size_t nodes = trees_[stand].node_count();
    const std::size_t first = trees_.own(stand).first;
    node_motions_.resize(stands_[stand].copies.size() * nodes);
    trees_[stand].read_nodes(
        [&](std::size_t copy, std::size_t node, const Vec3& position, const Vec3& velocity) {
          node_motions_[(first + copy) * nodes + node] = {position, velocity};
        });
    trees_.ranks().share(std::span(node_motions_), trees_.partition(stand), nodes);
    for (std::size_t copy = 0; copy < stands_[stand].copies.size(); ++copy) {
      for (std::size_t node = 0; node < nodes; ++node) {
        Contact::Node& own = node_of(stand, copy, node);
        own.position = node_motions_[copy * nodes + node][0];
        own.velocity = node_motions_[copy * nodes + node][1];
      }
    }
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
    trees_[stand].push_nodes([&](std::size_t copy, std::size_t node) {
      return node_of(stand, trees_.own(stand).first + copy, node).force;
    });
}

void Damage::move_fallen_tips(std::size_t stand, std::span<const int> tips, double time,
                              std::span<Vec3f> displacements) const {
  const Stand& own = stands_[stand];
  for (std::size_t copy = 0; copy < own.copies.size(); ++copy) {
    const Losses& losses = losses_[first_trees_[stand] + copy];
    for (std::size_t n = 0; n < tips.size(); ++n) {
      const int failure = losses.failure_of(tips[n]);
      const std::optional<FailureLog::Place> place =
          failure < 0 ? std::nullopt : log_.place_at(failure, time);
      if (!place) continue;
      const Vec3 rest = own.copies[copy].base + own.copies[copy].placed(own.tree.skeleton[tips[n]].end);
      displacements[copy * tips.size() + n] =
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
  falling_ = other.falling_;
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    for (std::size_t copy = 0; copy < stands_[stand].copies.size(); ++copy) {
      if (const Losses& losses = losses_of({stand, copy}); !losses.failure.empty())
        trees_[stand].set_gone(copy, losses.gone());
    }
  }
}

void Damage::save_and_load(State& state) {
  state(log_, losses_, has_lost_wood_, contact_);
  state.list(falling_);
}

}  // namespace bough
