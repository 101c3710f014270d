#include "sim/dynamics/damping.h"

#include <algorithm>
#include <complex>

#include "sim/tree/tree.h"

namespace bough {

// In units of the mode's angular frequency, its equation is
//   s^2 + elastic_share * factor(s) + (1 - elastic_share) = 0.
// The wanted root s fixes factor(s), whose imaginary part gives the arms' weight and whose real part then
// gives the relaxed stiffness.
Damping damping_for(double ratio, double frequency, double elastic_share) {
  constexpr std::array<double, 2> arm_times{1 / 0.8, 1 / 5.0};
  constexpr double dashpot_per_weight = 0.032;
  // Arms soften the tree's static bend by about twice their ratio, so a plain dashpot does the rest.
  constexpr double most_from_arms = 0.1;

  const std::complex<double> s(-ratio, std::sqrt(1 - square(ratio)));
  const std::complex<double> factor = (elastic_share - 1 - s * s) / elastic_share;
  std::complex<double> per_weight = dashpot_per_weight * s;
  for (const double time : arm_times) per_weight += s * time / (1.0 + s * time);

  const double from_arms = most_from_arms / std::max(ratio, most_from_arms);
  const double weight = from_arms * factor.imag() / per_weight.imag();
  const double plain_dashpot = (1 - from_arms) * factor.imag() / s.imag();
  const double omega = 2 * pi * frequency;
  return {(factor - weight * per_weight - plain_dashpot * s).real(),
          (weight * dashpot_per_weight + plain_dashpot) / omega,
          {{{weight, arm_times[0] / omega}, {weight, arm_times[1] / omega}}}};
}

Damping damping_of(const Tree& tree) {
  // The wood of a limb that mostly swings by its weight could give the whole ratio only by creeping without
  // end.
  constexpr double least_share = 0.5;
  return damping_for(tree.wood.damping_ratio, tree.frequency, greater(tree.elastic_share, least_share));
}

}  // namespace bough
