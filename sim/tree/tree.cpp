#include "sim/tree/tree.h"

#include "sim/tree/foliage.h"
#include "sim/tree/modes.h"

namespace bough {
namespace {

Sway sway_of(const Tree& tree, const Mode& mode) {
  const std::optional<double>& roots = tree.wood.root_stiffness;
  Sway sway{mode.frequency, mode.elastic_share,
            mode.elastic_share - (roots ? square(mode.base_moment) / *roots : 0)};
  for (std::size_t n = 0; n < tree.skeleton.size() && mode.modal_mass > 0; ++n) {
    const int parent = tree.skeleton[n].parent;
    const Vec3 middle = 0.5 * (mode.displacement[n] + (parent < 0 ? Vec3{} : mode.displacement[parent]));
    sway.wood_area += tree.skeleton[n].drag_area() * dot(middle, middle) / mode.modal_mass;
    sway.leaf_area += tree.leaf_area[n] * dot(middle, middle) / mode.modal_mass;
  }
  return sway;
}

}  // namespace

double Tree::mass() const {
  return wood.density * wood_volume(skeleton) + foliage.mass_per_area * foliage.area;
}

double Tree::drag_area() const {
  double area = foliage.drag_coefficient * foliage.area;
  for (const Cylinder& segment : skeleton) area += wood.drag_coefficient * segment.drag_area();
  return area;
}

Tree make_tree(std::string name, Skeleton skeleton, const Wood& wood, const Foliage& foliage,
               double gravity) {
  Tree tree{std::move(name), std::move(skeleton), wood, foliage};
  tree.leaf_area = spread_leaf_area(tree.skeleton, foliage.area);
  std::vector<double> leaf_mass = tree.leaf_area;
  for (double& mass : leaf_mass) mass *= foliage.mass_per_area;
  tree.linkage = make_linkage(tree.skeleton, wood, leaf_mass, gravity);
  tree.branching = find_branches(tree.skeleton);

  tree.buckling_factor = buckling_factor(tree.linkage);
  const auto [first, sway] = low_modes(tree.linkage, tree.is_stable());
  tree.frequency = first.frequency;
  tree.elastic_share = first.elastic_share;
  tree.sway = sway_of(tree, sway);
  return tree;
}

}  // namespace bough
