#include "sim/tree/crown_shape.h"

#include <algorithm>

namespace bough {
namespace {

constexpr double least_limb_share = 0.1;  // of the tree's drag area, that an axis bears
constexpr double capsules_in_size = 6;
constexpr double enclosed_share = 0.85;  // of the drag area of a capsule's branches
constexpr double pushed_share = 0.25;    // of those branches, that one neighbour meets

// The drag area (m^2) that a segment carries, and its first moment (m^3) about the base.
struct Borne {
  double own = 0, area = 0;
  Vec3 moment;
};

std::vector<Borne> borne_by(const Tree& tree) {
  std::vector<Borne> borne(tree.skeleton.size());
  for (auto n = borne.size(); n-- > 0;) {
    const Cylinder& segment = tree.skeleton[n];
    borne[n].own = segment.drag_area() + tree.leaf_area[n] / 4;
    borne[n].area += borne[n].own;
    borne[n].moment += borne[n].own * segment.middle();
    if (n == 0) break;
    borne[segment.parent].area += borne[n].area;
    borne[segment.parent].moment += borne[n].moment;
  }
  return borne;
}

// Which wood the axes follow.
struct Trunk {
  Trunk(const Tree& tree, const std::vector<Borne>& borne)
      : holds(borne.size()), heir(borne.size(), -1), own_children(borne.size()), children(borne.size()) {
    for (int n = 0; n < std::ssize(borne); ++n) {
      holds[n] =
          tree.branching.branch_of_segment[n] == 0 || borne[n].area >= least_limb_share * borne[0].area;
      const int parent = tree.skeleton[n].parent;
      if (parent < 0) continue;
      ++children[parent];
      if (!holds[n]) continue;
      ++own_children[parent];
      if (heir[parent] < 0 || borne[n].area > borne[heir[parent]].area) heir[parent] = n;
    }
  }

  std::vector<bool> holds;
  std::vector<int> heir;  // the child within it that bears the most, or -1
  std::vector<int> own_children, children;
};

// Returns each segment's capsule. One ends at each fork and tip of the trunk, and where the bare bole does.
std::vector<int> lay_capsules(const Skeleton& skeleton, const Trunk& trunk, CrownShape& shape) {
  const double longest = bounds_of(skeleton).longest_side() / capsules_in_size;
  std::vector<int> capsule_of(skeleton.size());
  std::vector<double> lengths;
  bool is_in_bole = true;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    if (!trunk.holds[n]) continue;
    const int parent = skeleton[n].parent;
    const bool ends_bole = parent >= 0 && is_in_bole && trunk.children[parent] > 1;
    is_in_bole = is_in_bole && !ends_bole;
    if (parent < 0 || ends_bole || trunk.own_children[parent] > 1 || lengths[capsule_of[parent]] >= longest) {
      const auto next = static_cast<int>(shape.capsules.size());
      shape.capsules.push_back({parent < 0 ? -1 : capsule_of[parent], next});
      shape.nodes.push_back(n);
      lengths.push_back(0);
      capsule_of[n] = next;
    } else {
      capsule_of[n] = capsule_of[parent];
    }
    const int own = capsule_of[n];
    shape.nodes[own] = n;
    lengths[own] += skeleton[n].length();
    double& radius = shape.capsules[own].wood_radius;
    radius += (skeleton[n].radius - radius) * skeleton[n].length() / lengths[own];
  }
  for (int n = 1; n < std::ssize(skeleton); ++n) {
    const int parent = skeleton[n].parent;
    if (!trunk.holds[n]) capsule_of[n] = capsule_of[trunk.heir[parent] < 0 ? parent : trunk.heir[parent]];
  }
  return capsule_of;
}

double distance_to_axis(const Vec3& point, const Vec3& from, const Vec3& to) {
  const double along = clamp(dot(point - from, to - from) / max(dot(to - from, to - from), 1e-18), 0.0, 1.0);
  return norm(point - from - along * (to - from));
}

}  // namespace

bool CrownShape::has_branches() const {
  return std::ranges::any_of(capsules, [](const Capsule& capsule) { return capsule.reach > 0; });
}

CrownShape crown_shape(const Tree& tree) {
  const Skeleton& skeleton = tree.skeleton;
  const std::vector<Borne> borne = borne_by(tree);
  const Trunk trunk(tree, borne);
  CrownShape shape;
  const std::vector<int> capsule_of = lay_capsules(skeleton, trunk, shape);

  struct Branches {
    std::vector<std::pair<double, double>> distances_and_areas;
    double area = 0, energy = 0;  // twice that of a unit pressure on them
  };
  std::vector<Branches> all(shape.capsules.size());
  const auto place = [&](int node) { return node < 0 ? Vec3{} : skeleton[shape.nodes[node]].end; };
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    if (trunk.holds[n]) continue;
    const Cylinder& segment = skeleton[n];
    const CrownShape::Capsule& capsule = shape.capsules[capsule_of[n]];
    Branches& own = all[capsule_of[n]];
    own.distances_and_areas.emplace_back(
        distance_to_axis(segment.end, place(capsule.from), place(capsule.to)), borne[n].own);
    own.area += borne[n].own;
    const Vec3 lever = borne[n].moment - borne[n].area * segment.start;
    own.energy += dot(lever, lever) * segment.length() /
                  (2 * tree.wood.youngs_modulus * segment.second_moment() * segment.stiffness_factor);
  }
  for (std::size_t n = 0; n < all.size(); ++n) {
    auto& [branches, area, energy] = all[n];
    if (branches.empty()) continue;
    shape.capsules[n].compliance = energy / square(area) / pushed_share;
    std::ranges::sort(branches);
    double outside = area;
    for (const auto& [reach, own_area] : branches) {
      if (outside <= (1 - enclosed_share) * area) break;
      shape.capsules[n].reach = reach;
      outside -= own_area;
    }
  }
  return shape;
}

}  // namespace bough
