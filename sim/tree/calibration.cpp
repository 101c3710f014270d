#include "sim/tree/calibration.h"

namespace bough {

// Newton's method on the squared frequency, which gravity shifts but leaves nearly linear in the factor.
// Where a step would leave the bracket, as it may near buckling, the bracket is halved instead.
std::optional<Tree> calibrated(Tree tree, double frequency) {
  const Wood given = tree.wood;
  double too_soft = 1e-3;
  double too_stiff = 1e3;
  double factor = 1;
  for (int iteration = 0; iteration < 60 && too_stiff > too_soft * (1 + 1e-9); ++iteration) {
    const double shortfall = square(frequency / tree.sway.frequency) - 1;
    // A huge tree's frequency is found less finely.
    if (tree.is_stable() && std::abs(shortfall) < (iteration < 10 ? 1e-6 : 1e-4)) return tree;
    (!tree.is_stable() || shortfall > 0 ? too_soft : too_stiff) = factor;
    factor *= tree.is_stable() ? 1 + shortfall / tree.sway.wood_share : 1.1 / tree.buckling_factor;
    if (factor <= too_soft || factor >= too_stiff) factor = std::sqrt(too_soft * too_stiff);

    Wood wood = given;
    wood.youngs_modulus *= factor;
    wood.shear_modulus *= factor;
    tree = make_tree(tree.name, tree.skeleton, wood, tree.foliage, -tree.linkage.gravity.z);
  }
  return std::nullopt;
}

}  // namespace bough
