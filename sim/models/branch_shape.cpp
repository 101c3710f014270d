#include "sim/models/branch_shape.h"

#include "sim/models/bodies.h"

namespace bough {
namespace {

// The mean of a tensor over the directions at right angles to a unit vector.
double across(const Sym3& a, const Vec3& axis) { return (trace(a) - dot(axis, a * axis)) / 2; }

// Of something that is spread evenly along segments.
struct Moments {
  double sum = 0;
  Vec3 first;
  Sym3 second;

  static Moments of(const Cylinder& cylinder, double amount) {
    const Vec3 middle = cylinder.middle();
    return {amount, amount * middle,
            amount * outer(middle) + amount / 12 * outer(cylinder.end - cylinder.start)};
  }
  void add(const Moments& other) { *this = {sum + other.sum, first + other.first, second + other.second}; }
  Sym3 second_about(const Vec3& point) const {
    if (sum == 0) return {};
    return second - 1 / sum * outer(first) + sum * outer(first / sum - point);
  }
};

// The long axis of the tightest box round a branch's wood is taken as its principal axis.
std::vector<Vec3> box_spans(const Skeleton& skeleton, const Branching& branching, std::vector<Vec3> spans) {
  std::vector<Moments> wood(spans.size());
  for (std::size_t n = 0; n < skeleton.size(); ++n)
    wood[branching.branch_of_segment[n]].add(Moments::of(skeleton[n], skeleton[n].length()));
  std::vector<Vec3> axes;
  for (std::size_t n = 0; n < spans.size(); ++n) {
    const Vec3 centre = wood[n].first / wood[n].sum;
    const Sym3 spread = wood[n].second_about(centre);
    Vec3 axis = normalized(spans[n]);
    for (int iteration = 0; iteration < 50; ++iteration) axis = normalized(spread * axis);
    axes.push_back(dot(axis, centre - branching.branches[n].pivot) < 0 ? -axis : axis);
    spans[n] = {};
  }
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    const int branch = branching.branch_of_segment[n];
    const double extent = dot(skeleton[n].end - branching.branches[branch].pivot, axes[branch]);
    if (extent > norm(spans[branch])) spans[branch] = extent * axes[branch];
  }
  return spans;
}

// Of a link and all beyond it.
struct Carried {
  Moments mass, wood_drag, leaf_drag;
};

std::vector<Carried> carried_by_links(const ModelContext& context) {
  const std::vector<Link>& links = context.tree.linkage.links;
  const std::vector<DragFactors> drag = segment_drag_factors(context);
  std::vector<Carried> carried(links.size());
  const auto add = [](Carried& to, const Carried& more) {
    to.mass.add(more.mass);
    to.wood_drag.add(more.wood_drag);
    to.leaf_drag.add(more.leaf_drag);
  };
  for (auto n = links.size(); n-- > 0;) {
    if (const int segment = links[n].segment; segment >= 0) {
      const Cylinder& cylinder = context.tree.skeleton[segment];
      add(carried[n], {Moments::of(cylinder, links[n].mass), Moments::of(cylinder, drag[segment].wood),
                       Moments::of(cylinder, drag[segment].leaves)});
    }
    if (links[n].parent >= 0) add(carried[links[n].parent], carried[n]);
  }
  return carried;
}

// 1 / omega^2 is the sum of what each joint alone would give, with the rest of the branch rigid.
double dunkerley_frequency(const Tree& tree, const Branch& branch, const std::vector<Carried>& carried) {
  const Linkage& linkage = tree.linkage;
  double sum = 0;
  for (int n = linkage.link_of_segment[branch.last]; n >= linkage.link_of_segment[branch.first];
       n = linkage.links[n].parent) {
    const Link& link = linkage.links[n];
    const Vec3 axis = normalized(link.segment >= 0 ? link.span : linkage.links[link.parent].span);
    const Sym3 second = carried[n].mass.second_about(link.pivot);
    sum += (trace(second) - across(second, axis)) * across(inverse(link.stiffness), axis);
  }
  return 1 / std::sqrt(max(sum, 1e-16));
}

}  // namespace

std::vector<Vec3> branch_spans(const ModelContext& context, const Branching& branching) {
  std::vector<Vec3> spans;
  spans.reserve(branching.branches.size());
  for (const Branch& branch : branching.branches) spans.push_back(branch.tip - branch.pivot);
  if (context.options.xvector == XVector::pivot_to_tip) return spans;
  return box_spans(context.tree.skeleton, branching, std::move(spans));
}

std::vector<BranchBody> branch_bodies(const ModelContext& context, const Branching& branching) {
  const std::vector<Carried> carried = carried_by_links(context);
  std::vector<BranchBody> bodies;
  for (const Branch& branch : branching.branches) {
    const auto& [mass, wood, leaves] = carried[context.tree.linkage.link_of_segment[branch.first]];
    const double inertia = max(trace(mass.second_about(branch.pivot)), 1e-30);
    const auto per_mass = [&](const Moments& drag) {
      return static_cast<float>(max(trace(drag.second_about(branch.pivot)), 0.0) / inertia);
    };
    const double drag = wood.sum + leaves.sum;
    const Vec3 centre = drag > 0 ? (wood.first + leaves.first) / drag : branch.middle();
    bodies.push_back({dunkerley_frequency(context.tree, branch, carried),
                      centre - branch.pivot,
                      {per_mass(wood), per_mass(leaves)}});
  }
  return bodies;
}

std::vector<DragFactors> segment_drag_factors(const ModelContext& context) {
  const Tree& tree = context.tree;
  std::vector<DragFactors> factors;
  factors.reserve(tree.skeleton.size());
  for (std::size_t n = 0; n < tree.skeleton.size(); ++n)
    factors.push_back(
        drag_factors(tree.skeleton[n], tree.leaf_area[n], tree.wood, tree.foliage, context.air_density));
  return factors;
}

}  // namespace bough
