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
constexpr std::size_t trees_in_group = 32;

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

void Contact::add_tree(std::span<const Capsule> capsules) {
  capsules_.insert(capsules_.end(), capsules.begin(), capsules.end());
  first_capsules_.push_back(static_cast<int>(capsules_.size()));
}

void Contact::find_forces(double interval) {
  bound_trees(interval);
  fill_cells();
  touches_.resize((tree_bounds_.size() + trees_in_group - 1) / trees_in_group);
  in_parallel(touches_.size(), [&](std::size_t group) {
    touches_[group].clear();
    const auto end = static_cast<int>(min((group + 1) * trees_in_group, tree_bounds_.size()));
    for (auto tree = static_cast<int>(group * trees_in_group); tree < end; ++tree) {
      const Bounds& own = tree_bounds_[tree];
      for_cells(own, [&](const Cell& cell) {
        for (int n = buckets_[bucket_of(cell)]; n >= 0 && occupants_[n].tree > tree; n = occupants_[n].next) {
          const Bounds& other = tree_bounds_[occupants_[n].tree];
          // Two trees share many cells, and meet in the one that holds the corner of their overlap.
          if (occupants_[n].cell == cell && overlap(own, other) &&
              cell_of(max(own.low.x, other.low.x), max(own.low.y, other.low.y)) == cell)
            find_touches(tree, occupants_[n].tree, interval, touches_[group]);
        }
      });
    }
  });
  apply_touches(interval);
}

void Contact::bound_trees(double interval) {
  capsule_bounds_.assign(capsules_.size(), {});
  tree_bounds_.assign(first_capsules_.size() - 1, {});
  for (std::size_t tree = 0; tree < tree_bounds_.size(); ++tree) {
    for (int n = first_capsules_[tree]; n < first_capsules_[tree + 1]; ++n) {
      const Capsule& capsule = capsules_[n];
      if (!capsule.is_solid) continue;
      Bounds axis;
      for (const int node : {capsule.from, capsule.to}) {
        axis.include(nodes_[node].position);
        axis.include(nodes_[node].position + interval * nodes_[node].velocity);
      }
      const Vec3 reach = capsule.radius * Vec3{1, 1, 1};
      tree_bounds_[tree].include(capsule_bounds_[n] = {axis.low - reach, axis.high + reach});
    }
  }
}

// A hashed grid in plan, whose buckets list the later trees first.
void Contact::fill_cells() {
  double area = 0;
  for (const Bounds& bounds : tree_bounds_)
    area += bounds.empty() ? 0 : square(max(bounds.size().x, bounds.size().y));
  cell_size_ = max(std::sqrt(area / static_cast<double>(tree_bounds_.size())), 1e-3);
  buckets_.assign(std::bit_ceil(4 * tree_bounds_.size()), -1);
  occupants_.clear();
  for (int tree = 0; tree < std::ssize(tree_bounds_); ++tree) {
    for_cells(tree_bounds_[tree], [&](const Cell& cell) {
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

void Contact::find_touches(int tree, int other, double interval, std::vector<Touch>& touches) const {
  for (int a = first_capsules_[tree]; a < first_capsules_[tree + 1]; ++a) {
    if (!overlap(capsule_bounds_[a], tree_bounds_[other])) continue;
    for (int b = first_capsules_[other]; b < first_capsules_[other + 1]; ++b) {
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
void Contact::apply_touches(double interval) {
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
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    nodes_[n].force = {};
    excesses_[n] = max(excesses_[n], crowding_[n].stiffness * nodes_[n].response() / (2 * stiffest_touch));
  }
  for (const std::vector<Touch>& group : touches_) {
    for (const Touch& touch : group) {
      double excess = 1;
      double sharers = 1;
      for (const int node : touch.nodes) {
        excess = max(excess, excesses_[node]);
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
