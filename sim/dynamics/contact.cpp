#include "sim/dynamics/contact.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/cpu.h"

namespace bough {
namespace {

constexpr double friction = 0.5;
// Of a touch's stiffness times its ends' response. A force that is held for an interval takes energy out
// below a half, and is unstable above one.
constexpr double stiffest_touch = 0.25;
constexpr std::size_t pairs_in_group = 64;

bool overlap(const Bounds& a, const Bounds& b) {
  return a.low.z <= b.high.z && b.low.z <= a.high.z && a.low.x <= b.high.x && b.low.x <= a.high.x &&
         a.low.y <= b.high.y && b.low.y <= a.high.y;
}

struct Nearest {
  double along_a, along_b;  // from 0 to 1
  Vec3 apart;               // m, from b to a
};

// Of two line segments. Parallel ones meet half way along the first.
Nearest nearest_points(const Vec3& a_from, const Vec3& a_to, const Vec3& b_from, const Vec3& b_to) {
  constexpr double tiny = 1e-18;
  const Vec3 a = a_to - a_from;
  const Vec3 b = b_to - b_from;
  const Vec3 offset = a_from - b_from;
  const double aa = dot(a, a) + tiny;
  const double bb = dot(b, b) + tiny;
  const double ab = dot(a, b);
  const double skewness = aa * bb - square(ab);
  const double first = skewness > 1e-12 * aa * bb
                           ? clamp((ab * dot(b, offset) - bb * dot(a, offset)) / skewness, 0.0, 1.0)
                           : 0.5;
  const double along_b = clamp((first * ab + dot(b, offset)) / bb, 0.0, 1.0);
  const double along_a = clamp((along_b * ab - dot(a, offset)) / aa, 0.0, 1.0);
  return {along_a, along_b, offset + along_a * a - along_b * b};
}

}  // namespace

int Contact::add_node(const Vec3& rest, double response) {
  nodes_.push_back({rest, rest, {}, response});
  excesses_.push_back(1);
  return static_cast<int>(nodes_.size()) - 1;
}

void Contact::add_tree(std::size_t number, std::span<const Capsule> capsules) {
  const std::size_t first_node = trees_.empty() ? 0 : trees_.back().nodes.end();
  trees_.push_back({number, {first_node, nodes_.size() - first_node}, {capsules_.size(), capsules.size()}});
  capsules_.insert(capsules_.end(), capsules.begin(), capsules.end());
  ++own_trees_;
}

void Contact::save_and_load(State& state, const Portion& trees) {
  const std::span<const Crown> some = trees.of(std::span(trees_));
  const std::size_t first = some.empty() ? 0 : some.front().nodes.first;
  const Portion nodes{first, some.empty() ? 0 : some.back().nodes.end() - first};
  state.parts(nodes.of(std::span(excesses_)));
  if (!state.is_loading()) return;
  for (Node& node : nodes.of(std::span(nodes_))) node = {node.rest, node.rest, {}, node.standing_response};
  for (const Crown& tree : some) {
    for (Capsule& capsule : tree.capsules.of(std::span(capsules_))) capsule.is_solid = true;
  }
}

void Contact::find_forces(double interval) {
  const std::size_t own_capsules = capsules_.size();
  bound_trees(0, interval);
  if (!ranks_.is_alone()) {
    find_peers();
    borrow_trees();
    bound_trees(own_trees_, interval);
  }
  find_pairs();
  touches_.resize(max(touches_.size(), (pairs_.size() + pairs_in_group - 1) / pairs_in_group));
  in_parallel(touches_.size(), [&](std::size_t group) {
    touches_[group].clear();
    for (std::size_t n = group * pairs_in_group; n < min((group + 1) * pairs_in_group, pairs_.size()); ++n)
      find_touches(trees_[pairs_[n].first], trees_[pairs_[n].second], interval, touches_[group]);
  });
  measure_crowding();
  apply_touches(interval);
  trees_.resize(own_trees_);
  nodes_.resize(excesses_.size());
  capsules_.resize(own_capsules);
}

void Contact::bound_trees(std::size_t first, double interval) {
  capsule_bounds_.resize(capsules_.size());
  for (Crown& tree : std::span(trees_).subspan(first)) {
    tree.bounds = {};
    for (std::size_t n = tree.capsules.first; n < tree.capsules.end(); ++n) {
      const Capsule& capsule = capsules_[n];
      capsule_bounds_[n] = {};
      if (!capsule.is_solid) continue;
      Bounds axis;
      for (const int node : {capsule.from, capsule.to}) {
        axis.include(nodes_[node].position);
        axis.include(nodes_[node].position + interval * nodes_[node].velocity);
      }
      const Vec3 reach = capsule.radius * Vec3{1, 1, 1};
      tree.bounds.include(capsule_bounds_[n] = {axis.low - reach, axis.high + reach});
    }
  }
}

// Ranks' trees may be mingled, so each offers the bounds of those within another's, before any is lent whole.
void Contact::find_peers() {
  Bounds own;
  for (const Crown& tree : trees_) own.include(tree.bounds);
  peers_.clear();
  std::vector<std::vector<Bounds>> offered;
  const std::vector<Bounds> all = ranks_.all_gather(own);
  for (int rank = 0; rank < ranks_.count(); ++rank) {
    if (rank == ranks_.own() || !overlap(own, all[rank])) continue;
    peers_.push_back(rank);
    offered.emplace_back();
    for (const Crown& tree : trees_) {
      if (overlap(tree.bounds, all[rank])) offered.back().push_back(tree.bounds);
    }
  }
  fill_cells();
  lent_.clear();
  for (const std::vector<Bounds>& theirs : ranks_.trade(peers_, offered)) {
    std::vector<int>& lent = lent_.emplace_back();
    for (const Bounds& bounds : theirs) for_trees_in(bounds, -1, [&](int tree) { lent.push_back(tree); });
    std::ranges::sort(lent);
    lent.erase(std::ranges::unique(lent).begin(), lent.end());
  }
}

template <class Value, class Part>
std::vector<Value> Contact::borrowed(const std::vector<Value>& values, const Part& part_of) const {
  std::vector<std::vector<Value>> sent(lent_.size());
  for (std::size_t peer = 0; peer < sent.size(); ++peer) {
    for (const int tree : lent_[peer])
      std::ranges::copy(part_of(tree).of(std::span(values)), std::back_inserter(sent[peer]));
  }
  std::vector<Value> all;
  for (const std::vector<Value>& theirs : ranks_.trade(peers_, sent))
    all.insert(all.end(), theirs.begin(), theirs.end());
  return all;
}

void Contact::borrow_trees() {
  const auto trees = borrowed(trees_, [](std::size_t tree) { return Portion{tree, 1}; });
  const auto nodes = borrowed(nodes_, [&](int tree) { return trees_[tree].nodes; });
  const auto capsules = borrowed(capsules_, [&](int tree) { return trees_[tree].capsules; });
  std::size_t first_node = nodes_.size();
  nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  for (auto next = capsules.begin(); const Crown& tree : trees) {
    trees_.push_back({tree.number, {first_node, tree.nodes.count}, {capsules_.size(), tree.capsules.count}});
    const int shift = static_cast<int>(first_node) - static_cast<int>(tree.nodes.first);
    for (std::size_t n = 0; n < tree.capsules.count; ++n) {
      Capsule& capsule = capsules_.emplace_back(*next++);
      capsule.from += shift;
      capsule.to += shift;
    }
    first_node += tree.nodes.count;
  }
}

// A hashed grid in plan, whose buckets list the later trees first.
void Contact::fill_cells() {
  double area = 0;
  for (const Crown& tree : trees_)
    area += tree.bounds.empty() ? 0 : square(max(tree.bounds.size().x, tree.bounds.size().y));
  cell_size_ = max(std::sqrt(area / max(static_cast<double>(trees_.size()), 1.0)), 1e-3);
  buckets_.assign(std::bit_ceil(4 * trees_.size()), -1);
  occupants_.clear();
  for (int tree = 0; tree < std::ssize(trees_); ++tree) {
    for_cells(trees_[tree].bounds, [&](const Cell& cell) {
      occupants_.push_back(
          {cell, tree, std::exchange(buckets_[bucket_of(cell)], static_cast<int>(occupants_.size()))});
    });
  }
}

Contact::Cell Contact::cell_of(double x, double y) const {
  return {static_cast<std::int64_t>(std::floor(x / cell_size_)),
          static_cast<std::int64_t>(std::floor(y / cell_size_))};
}

std::size_t Contact::bucket_of(const Cell& cell) const {
  return (static_cast<std::size_t>(cell.x) * 73'856'093 + static_cast<std::size_t>(cell.y) * 19'349'663) &
         (buckets_.size() - 1);
}

template <class Visit>
void Contact::for_cells(const Bounds& bounds, const Visit& visit) const {
  if (bounds.empty()) return;
  const Cell low = cell_of(bounds.low.x, bounds.low.y);
  const Cell high = cell_of(bounds.high.x, bounds.high.y);
  for (std::int64_t y = low.y; y <= high.y; ++y) {
    for (std::int64_t x = low.x; x <= high.x; ++x) visit(Cell{x, y});
  }
}

// Once for each tree later than `after` that overlaps the bounds.
template <class Visit>
void Contact::for_trees_in(const Bounds& bounds, int after, const Visit& visit) const {
  for_cells(bounds, [&](const Cell& cell) {
    for (int n = buckets_[bucket_of(cell)]; n >= 0 && occupants_[n].tree > after; n = occupants_[n].next) {
      const Bounds& other = trees_[occupants_[n].tree].bounds;
      // The two share many cells, and meet in the one that holds the corner of their overlap.
      if (occupants_[n].cell == cell && overlap(bounds, other) &&
          cell_of(max(bounds.low.x, other.low.x), max(bounds.low.y, other.low.y)) == cell)
        visit(occupants_[n].tree);
    }
  });
}

// Those with one of this rank's trees. They go by the trees' numbers, so every rank adds up forces in one
// order.
void Contact::find_pairs() {
  fill_cells();
  pairs_.clear();
  for (int tree = 0; std::cmp_less(tree, own_trees_); ++tree) {
    for_trees_in(trees_[tree].bounds, tree, [&](int other) {
      pairs_.push_back(trees_[tree].number < trees_[other].number ? std::pair(tree, other)
                                                                  : std::pair(other, tree));
    });
  }
  std::ranges::sort(pairs_, {}, [&](const std::pair<int, int>& pair) {
    return std::pair(trees_[pair.first].number, trees_[pair.second].number);
  });
}

void Contact::find_touches(const Crown& tree, const Crown& other, double interval,
                           std::vector<Touch>& touches) const {
  for (std::size_t a = tree.capsules.first; a < tree.capsules.end(); ++a) {
    if (!overlap(capsule_bounds_[a], other.bounds)) continue;
    for (std::size_t b = other.capsules.first; b < other.capsules.end(); ++b) {
      if (overlap(capsule_bounds_[a], capsule_bounds_[b]))
        try_pair(capsules_[a], capsules_[b], interval, touches);
    }
  }
}

void Contact::try_pair(const Capsule& a, const Capsule& b, double interval,
                       std::vector<Touch>& touches) const {
  const Node& a_from = nodes_[a.from];
  const Node& a_to = nodes_[a.to];
  const Node& b_from = nodes_[b.from];
  const Node& b_to = nodes_[b.to];
  const auto [s, t, apart] = nearest_points(a_from.position, a_to.position, b_from.position, b_to.position);
  const Vec3 normal = normalized(apart);
  const Vec3 velocity =
      (1 - s) * a_from.velocity + s * a_to.velocity - (1 - t) * b_from.velocity - t * b_to.velocity;
  const double distance = dot(apart + interval * velocity, normal);
  if (distance >= a.radius + b.radius) return;
  // Crowns that grew into each other push only from where they rest.
  const double reach =
      min(a.radius + b.radius, norm(nearest_points(a_from.rest, a_to.rest, b_from.rest, b_to.rest).apart));
  if (distance >= reach) return;
  const double response = max(a_from.response(), a_to.response()) + max(b_from.response(), b_to.response());
  touches.push_back({{a.from, a.to, b.from, b.to},
                     {1 - s, s, t - 1, -t},
                     normal,
                     velocity - dot(velocity, normal) * normal,
                     1 / (a.compliance + b.compliance + response / stiffest_touch),
                     reach - distance,
                     response});
}

// Many touches on one node could together be too stiff for the interval, so they then share its limit. They
// never stiffen again, which would add energy.
void Contact::measure_crowding() {
  crowding_.assign(nodes_.size(), {});
  for (const std::vector<Touch>& group : touches_) {
    for (const Touch& touch : group) {
      for (std::size_t n = 0; n < touch.nodes.size(); ++n) {
        Crowding& own = crowding_[touch.nodes[n]];
        own.stiffness += std::abs(touch.shares[n]) * touch.stiffness;
        own.touches += std::abs(touch.shares[n]);
      }
    }
  }
  for (std::size_t n = 0; n < excesses_.size(); ++n) {
    excesses_[n] = max(excesses_[n], crowding_[n].stiffness * nodes_[n].response() / (2 * stiffest_touch));
    crowding_[n].excess = excesses_[n];
  }
  // Only a tree's own rank has found all its touches.
  std::ranges::copy(borrowed(crowding_, [&](int tree) { return trees_[tree].nodes; }),
                    crowding_.begin() + std::ssize(excesses_));
}

void Contact::apply_touches(double interval) {
  for (Node& node : nodes_) node.force = {};
  for (const std::vector<Touch>& group : touches_) {
    for (const Touch& touch : group) {
      double excess = 1;
      double sharers = 1;
      for (const int node : touch.nodes) {
        excess = max(excess, crowding_[node].excess);
        sharers = max(sharers, crowding_[node].touches);
      }
      const double pressing = touch.stiffness * touch.depth / excess;
      // Friction never does more than slow the slip within the interval.
      const double viscosity = stiffest_touch * interval / (touch.response * sharers);
      const Vec3 force = pressing * touch.normal -
                         min(friction * pressing, viscosity * norm(touch.slip)) * normalized(touch.slip);
      for (std::size_t n = 0; n < touch.nodes.size(); ++n)
        nodes_[touch.nodes[n]].force += touch.shares[n] * force;
    }
  }
}

}  // namespace bough
