#pragma once

// The kernel that steps a stand.

#include "sim/dynamics/stand_view.h"

namespace bough {

// One batch on its way through its rows. `Team` is AllLanes or OneLane.
template <int Width, class Team>
class BatchWalk {
 public:
  template <class T>
  using Local = Team::template Local<T>;

  BOUGH_KERNEL BatchWalk(const StandView& stand, Team team, int batch)
      : stand_(stand),
        team_(team),
        copy_(pinned(stand.copy_rows[batch])),
        joints_(stand.joints_of(batch)),
        segments_(stand.segments_of(batch)),
        tugs_(stand.tugs == nullptr ? nullptr : stand.tugs + std::ptrdiff_t{batch} * stand.segment_rows),
        damage_(stand.damage_of(batch)),
        first_node_row_(std::ptrdiff_t{batch} * stand.node_rows),
        plates_(stand.anchorage.moment > 0 ? stand.copies_in(batch) : 0),
        scratch_(stand.scratch_of(batch)),
        bodies_(reinterpret_cast<Place<ArticulatedBody>*>(scratch_ + stand.row_count)),
        inherited_(reinterpret_cast<Inheritance<lane_count / Width>*>(bodies_ + stand.places)) {}

  // Corrects the step that `ending` is of, and solves the next while each part is in the cache. Either may be
  // null.
  BOUGH_KERNEL void sweep(const StepLoad* ending, const StepLoad* starting) const {
    Parents parents;
    Local<ArticulatedBody> children;
    Local<Vec3f> drag;
    Local<Vec3f> mean_wind;
    if (starting != nullptr) {
      team_.each([&](int lane)
                     BOUGH_LANE { mean_wind.set(lane, starting->mean_wind * copy_.siting.get(lane).axes); });
    }
    move_roots(ending != nullptr, parents);
    // The trunk is part 0. It goes outward first, and back last. One call of each pass halves the code.
    for (int part = 0; part <= stand_.parts; ++part) {
      if (part < stand_.parts) outward(part, ending, starting, mean_wind, parents, drag);
      if (part > 0 && starting != nullptr) inward(part % stand_.parts, *starting, children);
    }
    if (starting != nullptr) solve_roots(children);
    if (ending != nullptr) team_.each([&](int lane) BOUGH_LANE { copy_.drag.set(lane, drag.get(lane)); });
  }

  // Calls take(segment row, lane, SegmentPose) for the joints' present angles.
  template <class Take>
  BOUGH_KERNEL void pose(const Take& take) const {
    Parents parents;
    team_.first(plates_, [&](int lane) BOUGH_LANE {
      parents.frame.set(lane, {JointTurn(copy_.roots.get(lane).angle).turn()});
    });
    for (int r = 0; r < stand_.row_count; ++r) {
      const auto& links = links_of(r);
      const JointRow& joints = pinned(joints_[r]);
      inherit(r, parents);
      team_.each([&](int lane) BOUGH_LANE {
        Frame frame =
            predict(parents.frame.get(lane), links.get(lane).offset, joints.now.get(lane).angle, {}).frame;
        parents.frame.set(lane, {frame.turn, frame.shift});
      });
      if (const int row = stand_.rows[r].segment_row; row >= 0) {
        team_.each([&](int lane) BOUGH_LANE {
          LinkConstants link = links.get(lane);
          Frame frame = parents.frame.get(lane);
          take(row, lane, {frame.shift, frame.shift + 2 * link.half_length * (frame.turn * link.axis)});
        });
      }
      bequeath(r, parents);
      end_row();
    }
  }

  BOUGH_KERNEL const Lanes<LinkConstants, Width>& links_of(int r) const {
    return pinned(static_cast<const Lanes<LinkConstants, Width>*>(stand_.links)[r]);
  }

 private:
  static constexpr bool shares_tree = Width > 1 && !Team::has_all;  // with other threads
  using Parents = Inheritance<Team::has_all ? lane_count : 1>;
  template <class T>
  using Place = Lanes<T, lane_count / Width>;

  BOUGH_KERNEL void move_roots(bool corrects, Parents& parents) const {
    team_.first(plates_, [&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      RootPlate roots = copy_.roots.get(lane);
      parents.change.set(lane, roots.change(k));
      if (corrects) roots = roots.corrected(k);
      copy_.roots.set(lane, roots);
      parents.frame.set(lane, roots.predicted(k));
    });
  }

  BOUGH_KERNEL void solve_roots(const Local<ArticulatedBody>& trees) const {
    team_.first(plates_, [&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      RootPlate roots = copy_.roots.get(lane);
      roots.solved =
          roots.rate_under(trees.get(lane), k, stand_.anchorage, holding_torque(k, links_of(0).get(lane)));
      copy_.roots.set(lane, roots);
    });
  }

  BOUGH_KERNEL void outward(int part, const StepLoad* ending, const StepLoad* starting,
                            const Local<Vec3f>& mean_wind, Parents& parents, Local<Vec3f>& drag) const {
    const int first = stand_.part_starts[part];
    const int end = stand_.part_starts[part + 1];
    const bool outgrows_cache = stand_.parts > 1;
    // While a cluster is at work, the next is on its way.
    const int ahead = part == 0 ? 2 : end - first;
    for (int r = first; r < end; ++r, end_row()) {
      const int next = min(r + ahead, stand_.row_count - 1);
      if (ending == nullptr || outgrows_cache) read_ahead(joints_ + next);
      inherit(r, parents);
      if (ending != nullptr) correct_row(r, *ending, parents, drag);
      if (ending == nullptr || outgrows_cache) read_ahead(segments_ + max(stand_.rows[next].segment_row, 0));
      if (starting != nullptr) predict_row(r, *starting, mean_wind, parents);
      if (starting != nullptr && has_losses(r)) lighten_row(r, parents);
      if (outgrows_cache && (part == 0 || starting == nullptr)) {
        read_ahead(scratch_ + next);
        read_ahead(&links_of(next));
      }
      bequeath(r, parents);
    }
  }

  BOUGH_KERNEL void inward(int part, const StepLoad& load, Local<ArticulatedBody>& children) const {
    const int first = stand_.part_starts[part];
    const int end = stand_.part_starts[part + 1];
    const bool outgrows_cache = stand_.parts > 1;
    for (int r = end; r-- > first; end_row()) {
      const int next = part == 0 ? max(r - 2, 0) : min(2 * end - 1 - r, stand_.row_count - 1);
      if (outgrows_cache) read_ahead(scratch_ + next);
      for_forks(r, [&](int lane, int place)
                       BOUGH_LANE { children.set(lane, children.get(lane) + bodies_[place].get(lane)); });
      push_row(r, load, children);
      eliminate_row(r, children);
      if (has_losses(r)) sever_row(r, children);
      if (outgrows_cache) read_ahead(&links_of(next));
      for_starts(r, [&](int lane, int place) BOUGH_LANE {
        bodies_[place].set(lane, children.get(lane));
        children.set(lane, {});
      });
    }
  }

  // These call body(lane, place) for row r's joins.
  template <class Body>
  BOUGH_KERNEL void for_starts(int r, const Body& body) const {
    for_joins(stand_.starts, joins_from(r, 0).first_start, joins_from(r, 1).first_start, body);
  }
  template <class Body>
  BOUGH_KERNEL void for_forks(int r, const Body& body) const {
    for_joins(stand_.forks, joins_from(r, 0).first_fork, joins_from(r, 1).first_fork, body);
  }

  // Where this thread's joins in row r begin, or with an `end` of one, where they end.
  BOUGH_KERNEL Schedule::Cell joins_from(int r, int end) const {
    if constexpr (shares_tree) {
      return stand_.cells[r * Width + team_.lane + end];
    } else {
      return {stand_.rows[r + end].first_start, stand_.rows[r + end].first_fork};
    }
  }

  // Copies join in all their lanes at once, and a tree's branches one lane at a time.
  template <class Body>
  BOUGH_KERNEL void for_joins(const Schedule::Join* joins, int first, int end, const Body& body) const {
    for (int n = first; n < end; ++n) {
      const int place = joins[n].place;
      if constexpr (Width == 1) {
        team_.each([&](int lane) BOUGH_LANE { body(lane, place); });
      } else {
        body(joins[n].lane, place);
      }
    }
  }

  // No place is both read and written in one row, so threads need meet only between rows.
  BOUGH_KERNEL void end_row() const {
    if constexpr (shares_tree) team_.meet();
  }

  BOUGH_KERNEL void inherit(int r, Parents& parents) const {
    for_starts(r, [&](int lane, int place) BOUGH_LANE {
      parents.change.set(lane, inherited_[place].change.get(lane));
      parents.frame.set(lane, inherited_[place].frame.get(lane));
    });
  }

  BOUGH_KERNEL void bequeath(int r, const Parents& parents) const {
    for_forks(r, [&](int lane, int place) BOUGH_LANE {
      inherited_[place].change.set(lane, parents.change.get(lane));
      inherited_[place].frame.set(lane, parents.frame.get(lane));
    });
  }

  // A pass jumps about within a row, which the processor's own prefetcher cannot follow. Each call asks for a
  // part, since more at once would stall the work in between.
  template <class T>
  BOUGH_KERNEL static void read_ahead(const T* row) {
    if constexpr (Team::has_all) {
      constexpr int to_l2 = 2;
      BOUGH_UNROLL
      for (std::size_t at = 0; at < sizeof(T); at += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(row) + at, 0, to_l2);
    }
  }

  BOUGH_KERNEL void predict_row(int r, const StepLoad& shared, const Local<Vec3f>& mean_wind,
                                Parents& parents) const {
    const auto& links = links_of(r);
    const JointRow& joints = pinned(joints_[r]);
    ScratchRow& scratch = pinned(scratch_[r]);
    team_.each([&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      LinkConstants link = links.get(lane);
      Vec3f rate = joints.rate.get(lane);
      Prediction next =
          predict(parents.frame.get(lane), link.offset, joints.base.get(lane).angle + k.b * rate, rate);
      parents.frame.set(lane, next.frame);
      scratch.hinge.set(lane, next.hinge);
      scratch.couple.set(lane, weight_couple(k, link, next.frame.turn));
    });
    if (stand_.rows[r].segment_row < 0) return;

    SegmentRow& segments = pinned(segments_[stand_.rows[r].segment_row]);
    StepLoad load = shared;
    LeafResponse leaves = stand_.leaves;
    team_.each([&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      LinkConstants link = links.get(lane);
      Frame frame = parents.frame.get(lane);
      Vec3f turned = frame.turn * link.axis;
      Vec3f axis = link.axis + turned;
      Drag drag = drag_on_moving({k.wood_drag * link.drag.wood, link.drag.leaves}, leaves, k.stirring, axis,
                                 load.felt(segments.wind.get(lane), mean_wind.get(lane)),
                                 frame.twist.at(link.half_length * axis));
      scratch.predicted.set(lane, frame.twist);
      scratch.axis.set(lane, axis);
      scratch.drag.set(lane, drag);
      segments.position.set(lane, link.rest_centre + (frame.shift + link.half_length * turned));
    });
  }

  BOUGH_KERNEL bool has_losses(int r) const { return copy_.has_losses && damage_[r].has_losses; }
  BOUGH_KERNEL int node_row(int r) const {
    return stand_.node_row_of == nullptr ? -1 : stand_.node_row_of[r];
  }

  // Takes the weight and the drag of what is gone out of a prediction.
  BOUGH_KERNEL void lighten_row(int r, const Parents& parents) const {
    const DamageRow& damage = pinned(damage_[r]);
    ScratchRow& scratch = pinned(scratch_[r]);
    team_.each([&](int lane) BOUGH_LANE {
      Vec3f lost = damage.relief.get(lane) + parents.frame.get(lane).turn * damage.lost_lever.get(lane);
      scratch.couple.set(lane, scratch.couple.get(lane) - cross(lost, copy_.constants.get(lane).gravity));
    });
    if (stand_.rows[r].segment_row >= 0) clear_gone(damage, scratch.drag);
  }

  BOUGH_KERNEL void sever_row(int r, Local<ArticulatedBody>& children) const {
    clear_gone(pinned(damage_[r]), pinned(scratch_[r].response));
    clear_gone(pinned(damage_[r]), children);
  }

  template <class Values>
  BOUGH_KERNEL void clear_gone(const DamageRow& damage, Values& values) const {
    team_.each([&](int lane) BOUGH_LANE { values.clear_if(damage.gone.get(lane) > 0, lane); });
  }

  // Ropes and other trees.
  BOUGH_KERNEL void push_row(int r, const StepLoad& load, Local<ArticulatedBody>& children) const {
    const auto push = [&](int lane, const Vec3f& force, float lever) BOUGH_LANE {
      Vec3f impulse = copy_.constants.get(lane).b * force;
      ArticulatedBody body = children.get(lane);
      body.angular_impulse += cross(lever * scratch_[r].axis.get(lane), impulse);
      body.impulse += impulse;
      body.outside_force += force;
      children.set(lane, body);
    };
    if (const int row = stand_.rows[r].segment_row; row >= 0 && tugs_ != nullptr) {
      const float strength = load.pull_strength;
      team_.each([&](int lane) BOUGH_LANE {
        Tug tug = tugs_[row].get(lane);
        push(lane, strength * tug.force, tug.lever);
      });
    }
    if (const int row = node_row(r); row >= 0) {
      const auto& links = links_of(r);
      const Lanes<Vec3f>& forces = pinned(stand_.node_forces[first_node_row_ + row]);
      team_.each([&](int lane) BOUGH_LANE { push(lane, forces.get(lane), 2 * links.get(lane).half_length); });
    }
  }

  BOUGH_KERNEL void eliminate_row(int r, Local<ArticulatedBody>& children) const {
    const auto& links = links_of(r);
    const JointRow& joints = pinned(joints_[r]);
    ScratchRow& scratch = pinned(scratch_[r]);
    const int row = stand_.rows[r].segment_row;
    if (row >= 0) {
      const SegmentRow& segments = pinned(segments_[row]);
      team_.each([&](int lane) BOUGH_LANE {
        ArticulatedBody beyond = children.get(lane);
        LinkConstants link = links.get(lane);
        Drag drag = scratch.drag.get(lane);
        children.set(lane, beyond + free_link(copy_.constants.get(lane), link, scratch.predicted.get(lane),
                                              segments.base.get(lane), scratch.axis.get(lane), drag,
                                              beyond.outside_force));
      });
    }
    team_.each([&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      Hinge hinge = scratch.hinge.get(lane);
      ArticulatedBody body = children.get(lane);
      body.angular_impulse += k.b * scratch.couple.get(lane);
      Elimination done =
          eliminate(body, spring_of(k, links.get(lane), hinge, joints.base.get(lane), joints.rate.get(lane)));
      scratch.response.set(lane, done.response);
      children.set(lane, done.passed.seen_from(hinge.lever));
    });
  }

  BOUGH_KERNEL void correct_row(int r, const StepLoad& load, Parents& parents, Local<Vec3f>& drag) const {
    const auto& links = links_of(r);
    JointRow& joints = pinned(joints_[r]);
    const ScratchRow& scratch = pinned(scratch_[r]);
    team_.each([&](int lane) BOUGH_LANE {
      Hinge hinge = scratch.hinge.get(lane);
      Twist parent = parents.change.get(lane);
      Twist carried{parent.angular, parent.at(hinge.lever)};
      Vec3f own = scratch.response.get(lane).to(carried);
      parents.change.set(lane, {carried.angular + own, carried.linear});

      Vec3f rate = joints.rate.get(lane) + (own + own * hinge.torque_map);
      JointState next = correct(copy_.constants.get(lane), joints.base.get(lane), rate);
      joints.rate.set(lane, rate);
      joints.base.set(lane, next_base(next, joints.now.get(lane)));
      joints.now.set(lane, next);
      copy_.widest_turn.set(lane, Largest::combine(copy_.widest_turn.get(lane), dot(next.angle, next.angle)));
    });
    if (stand_.rows[r].segment_row < 0) return;

    SegmentRow& segments = pinned(segments_[stand_.rows[r].segment_row]);
    const float counts = load.counts_for_peaks ? 1 : 0;
    Local<SquareMoments> moments;
    team_.each([&](int lane) BOUGH_LANE {
      StepConstants k = copy_.constants.get(lane);
      LinkConstants link = links.get(lane);
      Twist change = parents.change.get(lane);
      Twist predicted = scratch.predicted.get(lane);
      Vec3f axis = scratch.axis.get(lane);
      BodyState next =
          correct(link, axis, {predicted.angular + change.angular, predicted.linear + change.linear});
      segments.base.set(lane, next_base(next, segments.now.get(lane)));
      segments.now.set(lane, next);

      // The force that the solve really applied, so that the air can be given exactly its opposite.
      Drag air = scratch.drag.get(lane);
      Vec3f force = air.force - air.slope * change.at(link.half_length * axis);
      DragSum sum = segments.sum.get(lane);
      segments.sum.set(lane, {sum.impulse + k.dt * force, sum.resistance + k.dt * air.resistance});
      drag.set(lane, drag.get(lane) + force);

      SquareMoments own = square_moments(k, link, scratch.hinge.get(lane).torque_map, axis,
                                         effective_angle(k, joints.now.get(lane), joints.rate.get(lane)));
      moments.set(lane, own);
      segments.peak.set(lane, segments.peak.get(lane).raised_to(own, counts));
    });
    if (stand_.square_bend_per_twist > 0) watch_strength(r, moments);
    if (node_row(r) >= 0) follow_nodes(r, segments, parents);
  }

  BOUGH_KERNEL void watch_strength(int r, const Local<SquareMoments>& moments) const {
    const auto& links = links_of(r);
    DamageRow& damage = pinned(damage_[r]);
    const float per_twist = stand_.square_bend_per_twist;
    team_.each([&](int lane) BOUGH_LANE {
      SquareMoments recent = damage.recent.get(lane).raised_to(moments.get(lane), 1 - damage.gone.get(lane));
      damage.recent.set(lane, recent);
      const float overload =
          max(recent.bend, per_twist * recent.twist) * square(links.get(lane).per_strength);
      copy_.overload.set(lane, max(copy_.overload.get(lane), overload));
    });
  }

  BOUGH_KERNEL void follow_nodes(int r, const SegmentRow& segments, const Parents& parents) const {
    const auto& links = links_of(r);
    const ScratchRow& scratch = pinned(scratch_[r]);
    Lanes<NodeMotion>& motions = pinned(stand_.node_motions[first_node_row_ + node_row(r)]);
    team_.each([&](int lane) BOUGH_LANE {
      Vec3f half = links.get(lane).half_length * scratch.axis.get(lane);
      Vec3f change = parents.change.get(lane).at(2.0F * half);
      motions.set(lane, {segments.position.get(lane) + half + copy_.constants.get(lane).b * change,
                         scratch.predicted.get(lane).at(2.0F * half) + change});
    });
  }

  const StandView& stand_;
  Team team_;
  CopyRow& copy_;
  JointRow* joints_;
  SegmentRow* segments_;
  const Lanes<Tug>* tugs_;
  DamageRow* damage_;
  std::ptrdiff_t first_node_row_;
  int plates_;  // the lanes whose roots can yield
  ScratchRow* scratch_;
  Place<ArticulatedBody>* bodies_;
  Inheritance<lane_count / Width>* inherited_;
};

// Calls body(BatchWalk).
template <class Team, class Body>
BOUGH_KERNEL void walk(const StandView& stand, Team team, int batch, const Body& body) {
  if (stand.width > 1) return body(BatchWalk<lane_count, Team>(stand, team, batch));
  body(BatchWalk<1, Team>(stand, team, batch));
}

// Takes several steps, through which a batch stays in the cache. How they are grouped changes no bit.
struct StepStand {
  static constexpr int most_steps = 8;

  StandView stand;
  std::array<StepLoad, most_steps> loads;
  int steps;

  template <class Team>
  BOUGH_KERNEL void operator()(Team team, int batch) const {
    walk(stand, team, batch, [&](const auto& rows) BOUGH_LANE {
      for (int step = 0; step <= steps; ++step)
        rows.sweep(step > 0 ? &loads[step - 1] : nullptr, step < steps ? &loads[step] : nullptr);
    });
  }
};

}  // namespace bough
