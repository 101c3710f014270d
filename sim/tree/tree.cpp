#include "sim/tree/tree.h"

#include "sim/tree/foliage.h"
#include "sim/tree/modes.h"

namespace bough {

double Tree::mass() const {
  return wood.density * wood_volume(skeleton) + foliage.mass_per_area * foliage.area;
}

Tree make_tree(std::string name, const Vec3& base, Skeleton skeleton, const Wood& wood,
               const Foliage& foliage, double gravity) {
  Tree tree{std::move(name), base, std::move(skeleton), wood, foliage};
  tree.leaf_area = spread_leaf_area(tree.skeleton, foliage.area);
  std::vector<double> leaf_mass = tree.leaf_area;
  for (double& mass : leaf_mass) mass *= foliage.mass_per_area;
  tree.linkage = make_linkage(tree.skeleton, wood, leaf_mass, gravity);
  tree.branching = find_branches(tree.skeleton);

  tree.buckling_factor = buckling_factor(tree.linkage);
  const Mode first = natural_modes(tree.linkage, 1, tree.stands()).front();
  tree.frequency = first.frequency;
  tree.elastic_share = first.elastic_share;
  tree.wood_share =
      first.elastic_share - (wood.root_stiffness ? square(first.base_moment) / *wood.root_stiffness : 0);
  return tree;
}

}  // namespace bough
