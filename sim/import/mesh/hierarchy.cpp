#include "sim/import/mesh/hierarchy.h"

#include <algorithm>
#include <map>
#include <queue>

#include "sim/tree/nearest.h"

namespace bough {
namespace {

constexpr double ground_layer = 0.01;  // of the mesh's height
constexpr double ground_band = 0.2;    // the same, within which a stick that touches nothing may stand
constexpr double touching = 3;         // radii of a stick's end, from its middle to other bark
constexpr double stoutest_trunk = 8;   // its length over its radius; what is stouter may be a crown
constexpr double clearly_thicker = 1.2;
constexpr std::size_t most_offers = 32;  // of an end, so that a heap of sticks does not fill the memory

// A stick takes the cheapest way to the ground. Each joint costs 1, so that twigs which start in one place
// hang from their branch and not from each other.
constexpr double cost_of_gap = 2;  // for each radius
constexpr double cost_of_thinner_parent = 2;
constexpr double cost_of_hanging_by_tip = 8;
// Lengths laid end to end are one limb, and cost next to nothing, or the way would skip the short ones.
constexpr double cost_of_misfit = 0.01;  // for each radius between the middles that are joined
constexpr double cost_of_ignoring_a_fit = 0.5;

// The cylinders of all sticks. Each one's `source` is its stick.
WoodIndex index_of(std::span<const Stick> sticks) {
  Skeleton all;
  for (int stick = 0; stick < std::ssize(sticks); ++stick) {
    for (const Cylinder& cylinder : sticks[stick].limb.cylinders) all.emplace_back(cylinder).source = stick;
  }
  return WoodIndex(std::move(all));
}

int lower_end(const Stick& stick) { return stick.ends[1].centre.z < stick.ends[0].centre.z ? 1 : 0; }

// Artists leave open the end that is hidden in the parent, and wood tapers away from it.
std::optional<int> evident_base(const Stick& stick) {
  for (const int end : {0, 1}) {
    if (stick.radius_at(end) > clearly_thicker * stick.radius_at(1 - end)) return end;
  }
  if (stick.ends[0].is_open != stick.ends[1].is_open) return stick.ends[0].is_open ? 0 : 1;
  return std::nullopt;
}

bool rises_from(const Stick& stick, int end) {
  return normalized(stick.ends[1 - end].centre - stick.ends[end].centre).z > 0.5;
}

// The end of `other` that an end of a stick fits against, if any.
std::optional<int> end_met(const Stick& stick, int end, const Stick& other) {
  const auto length_of = [](const Stick& one) { return norm(one.ends[1].centre - one.ends[0].centre); };
  const double slack = min(0.5 * stick.radius_at(end), 0.3 * min(length_of(stick), length_of(other)));
  for (const int met : {0, 1}) {
    if (norm(other.ends[met].centre - stick.ends[end].centre) < slack) return met;
  }
  return std::nullopt;
}

// The cylinder of thicker wood that holds an end of a stick, or -1. Blades in a tuft overlap at their feet,
// but all rise from there. Only wood that reaches down to `floor` (m) counts.
int bearer_at(std::span<const Stick> sticks, int index, int end, const WoodIndex& wood, double layer,
              double floor) {
  const Stick& stick = sticks[index];
  const Vec3& place = stick.ends[end].centre;
  const double radius = stick.radius_at(end);
  const auto bears_it = [&](int cylinder) {
    const int other = wood[cylinder].source;
    const bool is_at_foot = place.z - sticks[other].bounds.low.z < radius + layer;
    return other != index && wood[cylinder].radius > clearly_thicker * radius &&
           sticks[other].bounds.low.z <= floor && !(is_at_foot && rises_from(stick, end));
  };
  return wood.nearest(place, bears_it, radius / 2).cylinder;
}

// The stick from whose side another hangs by its upper end, or -1. A trunk runs on into its crown instead.
int holder_above(std::span<const Stick> sticks, int index, const WoodIndex& wood, double layer,
                 double floor) {
  const Stick& stick = sticks[index];
  const int top = 1 - lower_end(stick);
  const int bearer = bearer_at(sticks, index, top, wood, layer, floor);
  if (bearer < 0) return -1;
  const Cylinder& own = stick.limb.cylinders[stick.limb.cylinder_of_point[stick.ends[top].points.front()]];
  return std::abs(dot(own.direction(), wood[bearer].direction())) < 0.95 ? wood[bearer].source : -1;
}

bool grows_from_another(std::span<const Stick> sticks, int index, const WoodIndex& wood, double layer,
                        double floor) {
  constexpr double slenderest_prop = 150;  // its length over its radius
  const Stick& stick = sticks[index];
  if (stick.is_ruled || (stick.named_parent >= 0 && !std::isfinite(floor))) return true;
  const std::optional<int> base = evident_base(stick);
  if (bearer_at(sticks, index, base.value_or(lower_end(stick)), wood, layer, floor) >= 0) return true;
  // A strand of one thickness does not show which end is held.
  if (base || stick.slenderness() < slenderest_prop) return false;
  const int holder = holder_above(sticks, index, wood, layer, floor);
  return holder >= 0 && sticks[holder].is_pole();
}

// For each stick: the trunk that it is a stilt of, as a mangrove's root is, or -1. Three or more leave the
// lower third of an upright trunk that nothing else holds, and reach below it to the ground.
std::vector<int> trunks_on_stilts(std::span<const Stick> sticks, const WoodIndex& wood, double layer,
                                  double ground) {
  std::vector<int> trunks(sticks.size(), -1);
  std::map<int, int> counts;
  for (int n = 0; n < std::ssize(sticks); ++n) {
    const Bounds& own = sticks[n].bounds;
    const int holder =
        own.low.z < ground + 5 * layer ? holder_above(sticks, n, wood, layer, Bounds::far) : -1;
    if (holder < 0 || sticks[holder].slenderness() < stoutest_trunk) continue;
    const Stick& trunk = sticks[holder];
    const double held = sticks[n].ends[1 - lower_end(sticks[n])].centre.z;
    if (own.low.z < trunk.bounds.low.z - layer && held < trunk.bounds.low.z + trunk.bounds.size().z / 3 &&
        rises_from(trunk, lower_end(trunk)) && !grows_from_another(sticks, holder, wood, layer, Bounds::far))
      ++counts[trunks[n] = holder];
  }
  for (int& trunk : trunks) trunk = trunk >= 0 && counts[trunk] >= 3 ? trunk : -1;
  return trunks;
}

// Dijkstra's algorithm from the ground.
class JointFinder {
 public:
  JointFinder(std::span<const Stick> sticks, const Bounds& all)
      : sticks_(sticks),
        all_(all),
        wood_(index_of(sticks)),
        offers_to_(sticks.size()),
        cost_(sticks.size(), Bounds::far) {}

  std::vector<Joint> find() && {
    for (int stick = 0; stick < size(); ++stick) {
      if (sticks_[stick].named_parent < 0) continue;
      children_of_name_[sticks_[stick].named_parent].push_back(stick);
    }
    for (int stick = 0; stick < size(); ++stick) {
      if (sticks_[stick].is_rooted) {
        queue_.push({0, {stick}});
      } else if (sticks_[stick].named_parent < 0) {
        offer_to_those_touched(stick);
      }
      for (const int name : sticks_[stick].names) offer_named_children_to(stick, name);
    }
    spread();
    stand_on_higher_ground();
    hang_loose_sticks();
    return std::move(joints_);
  }

 private:
  struct Offer {
    double cost;
    Joint joint;
    int parent_end = -1;  // if the stick goes on from there

    bool operator<(const Offer& other) const {
      return std::pair(cost, joint.stick) > std::pair(other.cost, other.joint.stick);
    }
  };

  int size() const { return static_cast<int>(sticks_.size()); }
  bool is_joined(int stick) const { return std::isfinite(cost_[stick]); }

  Offer offer(int index, int end, int parent, const Cylinder& bark) const {
    const Stick& stick = sticks_[index];
    const double radius = max(stick.radius_at(end), 1e-12);
    // Both gaps count in the same radius, or a thick tip would seem nearer than a thin one.
    const double stoutest = max(radius, stick.radius_at(1 - end));
    const double gap = max(gap_to_bark(bark, stick.ends[end].centre), 0.0);
    const double off_axis = min(1 + gap_to_bark(bark, stick.ends[end].centre) / max(bark.radius, 1e-12), 1.0);
    return {1 + cost_of_gap * gap / stoutest + cost_of_misfit * off_axis +
                (radius > clearly_thicker * bark.radius ? cost_of_thinner_parent : 0) +
                (evident_base(stick) == 1 - end ? cost_of_hanging_by_tip : 0),
            {index, parent, end}};
  }

  void add_fits(int index, int end, std::vector<Offer>& offers) const {
    const Stick& stick = sticks_[index];
    std::vector<Offer> fits;
    for (const Offer& touch : offers) {
      const Stick& other = sticks_[touch.joint.parent];
      const std::optional<int> met = end_met(stick, end, other);
      if (!met ||
          std::ranges::any_of(fits, [&](const Offer& fit) { return fit.joint.parent == touch.joint.parent; }))
        continue;
      const double misfit = norm(other.ends[*met].centre - stick.ends[end].centre) / stick.radius_at(end);
      fits.push_back({cost_of_misfit * misfit, touch.joint, *met});
      if (fits.size() == most_offers / 2) break;
    }
    if (fits.empty()) return;
    for (Offer& touch : offers) touch.cost += cost_of_ignoring_a_fit;
    offers.insert(offers.end(), fits.begin(), fits.end());
  }

  void offer_to_those_touched(int index) {
    for (const int end : {0, 1}) {
      const Stick& stick = sticks_[index];
      std::vector<Offer> offers;
      for (const auto& hit : wood_.within(stick.ends[end].centre, touching * stick.radius_at(end))) {
        const Cylinder& bark = wood_[hit.cylinder];
        if (bark.source != index) offers.push_back(offer(index, end, bark.source, bark));
      }
      add_fits(index, end, offers);
      if (offers.size() > most_offers) {
        std::ranges::nth_element(offers, offers.begin() + most_offers, {}, [&](const Offer& one) {
          return std::pair(one.cost, -sticks_[one.joint.parent].limb.widest);
        });
        offers.resize(most_offers);
      }
      for (const Offer& one : offers) offers_to_[one.joint.parent].push_back(one);
    }
  }

  // The file's word holds across any gap.
  void offer_named_children_to(int parent, int name) {
    const auto children = children_of_name_.find(name);
    if (children == children_of_name_.end()) return;
    for (const int child : children->second) {
      for (const int end : {0, 1}) {
        const Cylinder& bark = *std::ranges::min_element(
            sticks_[parent].limb.cylinders, {},
            [&](const Cylinder& cylinder) { return gap_to_bark(cylinder, sticks_[child].ends[end].centre); });
        offers_to_[parent].push_back(offer(child, end, parent, bark));
      }
    }
  }

  void spread() {
    while (!queue_.empty()) {
      const auto [cost, joint, parent_end] = queue_.top();
      queue_.pop();
      if (is_joined(joint.stick)) continue;
      cost_[joint.stick] = cost;
      joints_.push_back(joint);
      for (const Offer& next : offers_to_[joint.stick]) {
        // One that meets the end by which this hangs is its sibling.
        if (next.parent_end != joint.end) queue_.push({cost + next.cost, next.joint});
      }
    }
  }

  // An upright stick near the ground that is far from all wood is another plant.
  void stand_on_higher_ground() {
    std::vector<int> loose;
    for (int stick = 0; stick < size(); ++stick) {
      if (!is_joined(stick) && sticks_[stick].named_parent < 0) loose.push_back(stick);
    }
    std::ranges::sort(loose, {}, [&](int stick) { return sticks_[stick].bounds.low.z; });
    for (const int index : loose) {
      const Stick& stick = sticks_[index];
      if (stick.bounds.low.z > all_.low.z + ground_band * all_.size().z) break;
      const int end = lower_end(stick);
      if (is_joined(index) || !rises_from(stick, end) || evident_base(stick) == 1 - end) continue;
      const double clearance = 0.1 * stick.bounds.size().z;
      const auto is_near = [&](int cylinder) { return is_joined(wood_[cylinder].source); };
      if (wood_.nearest(stick.ends[end].centre, is_near, clearance).cylinder >= 0) continue;
      queue_.push({0, {index, -1, end}});
      spread();
    }
  }

  void hang_loose_sticks() {
    if (std::ssize(joints_) == size()) return;
    Skeleton joined;
    for (const Joint& joint : joints_) {
      for (const Cylinder& cylinder : sticks_[joint.stick].limb.cylinders)
        joined.emplace_back(cylinder).source = joint.stick;
    }
    const WoodIndex wood(std::move(joined));
    for (int index = 0; index < size(); ++index) {
      // One that has a named parent follows it.
      if (is_joined(index) || sticks_[index].named_parent >= 0) continue;
      for (const int end : {0, 1}) {
        const Cylinder& bark = wood[wood.nearest(sticks_[index].ends[end].centre).cylinder];
        Offer loose = offer(index, end, bark.source, bark);
        loose.cost += cost_[bark.source];
        loose.joint.is_loose = true;
        queue_.push(loose);
      }
    }
    spread();
  }

  std::span<const Stick> sticks_;
  Bounds all_;
  WoodIndex wood_;
  std::map<int, std::vector<int>> children_of_name_;
  std::vector<std::vector<Offer>> offers_to_;  // each parent
  std::priority_queue<Offer> queue_;
  std::vector<double> cost_;
  std::vector<Joint> joints_;
};

}  // namespace

void find_stems(std::span<Stick> sticks, const Bounds& all) {
  if (sticks.empty()) return;
  const WoodIndex wood = index_of(sticks);
  const double layer = ground_layer * all.size().z;
  std::vector<double> feet;  // m, the z on which each would stand
  feet.reserve(sticks.size());
  for (const Stick& stick : sticks) feet.push_back(stick.bounds.low.z);
  const double lowest = std::ranges::min(feet);
  const std::vector<int> trunks = trunks_on_stilts(sticks, wood, layer, lowest);
  for (std::size_t n = 0; n < trunks.size(); ++n) {
    if (trunks[n] >= 0) feet[trunks[n]] = min(feet[trunks[n]], feet[n]);
  }
  const auto foot_of = [&](int stick) { return feet[stick]; };
  const auto free_sticks = [&](double floor) {
    std::vector<int> found;
    for (int stick = 0; stick < std::ssize(sticks); ++stick) {
      if (trunks[stick] < 0 && !grows_from_another(sticks, stick, wood, layer, floor)) found.push_back(stick);
    }
    return found;
  };
  std::vector<int> free = free_sticks(Bounds::far);
  // A trunk ends within its crown, and may seem to grow from that. But only roots and weeping branches reach
  // below a plant's foot, and not far; and nothing at all hangs below a ball.
  if (!free.empty()) {
    const int index = std::ranges::min(free, {}, foot_of);
    const Stick& foot = sticks[index];
    const bool is_slender = foot.slenderness() > stoutest_trunk && rises_from(foot, lower_end(foot));
    const double floor = lowest + (is_slender ? 0.15 : 0.03) * all.size().z;
    if (foot_of(index) > floor) free = free_sticks(floor);
  }
  if (free.empty()) {
    const auto rank = [](const Stick& stick) {
      return std::pair(stick.named_parent >= 0, stick.bounds.low.z);
    };
    std::ranges::min_element(sticks, {}, rank)->is_rooted = true;
    return;
  }
  const double ground = foot_of(std::ranges::min(free, {}, foot_of));
  for (const int stick : free)
    sticks[stick].is_rooted =
        sticks[stick].is_rooted || foot_of(stick) <= ground + min(layer, 0.1 * sticks[stick].bounds.size().z);
}

std::vector<Joint> find_joints(std::span<const Stick> sticks, const Bounds& all) {
  return JointFinder(sticks, all).find();
}

}  // namespace bough
