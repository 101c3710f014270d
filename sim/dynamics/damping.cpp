#include "sim/dynamics/damping.h"

#include <array>

#include "sim/dynamics/air_load.h"
#include "sim/tree/tree.h"

namespace bough {

// In units of the mode's angular frequency, its equation is s^2 + 1 + elastic_share (factor(s) - 1) = 0. At
// the wanted root s^2 + 1 = -2 ratio s, so that (s / (1 + s))^2 = s / (2 - 2 ratio): both terms act as
// dashpots.
Damping damping_for(double ratio, double frequency, double elastic_share) {
  constexpr double dashpot_share = 0.055;  // which levels the ratio best
  // The weight also stiffens higher modes, so beyond this ratio the dashpot does the rest.
  constexpr double most_levelled = 0.15;

  const double loss = 2 * ratio / elastic_share;
  const double levelled = (1 - dashpot_share) * most_levelled / max(ratio, most_levelled);
  const double time = 1 / (2 * pi * frequency);
  return {(1 - levelled) * loss * time, levelled * loss * (2 - 2 * ratio), time};
}

Damping damping_of(const Tree& tree) {
  // The wood of a whip that mostly swings by its weight could give the whole ratio only by turning rigid.
  constexpr double least_share = 0.5;
  return damping_for(tree.wood.damping_ratio, tree.sway.frequency, max(tree.sway.elastic_share, least_share));
}

double sway_damping_ratio(const Tree& tree, double air_density, double speed) {
  const Sway& sway = tree.sway;
  const DragFactors per_mass{
      static_cast<float>(air_density / 2 * tree.wood.drag_coefficient * sway.wood_area),
      static_cast<float>(air_density / 2 * tree.foliage.drag_coefficient * sway.leaf_area)};
  const Vec3f along{1, 0, 0};
  const Drag drag = drag_on_moving(per_mass, leaf_response(tree.foliage), stirring_speed(tree), {0, 0, 1},
                                   static_cast<float>(speed) * along, {});
  return tree.wood.damping_ratio + dot(along, drag.slope * along) / (2 * sway.rate());
}

}  // namespace bough
