#pragma once

#include <optional>

namespace bough {

// Green wood. The keys in sim/config/keys.cpp explain each member.
struct Wood {
  double youngs_modulus = 9e9;   // Pa
  double shear_modulus = 0.7e9;  // Pa
  double density = 800;          // kg/m^3
  double damping_ratio = 0.05;
  double drag_coefficient = 1;
  double rupture_modulus = 60e6;  // Pa
  double knot_factor = 1;
  std::optional<double> shear_strength;  // Pa
  double anchorage = 160;                // N m/kg
  std::optional<double> root_stiffness;  // N m/rad; clamped without it

  double bending_strength() const { return knot_factor * rupture_modulus; }  // Pa
  // The bending moment that is as near to breaking a round section as a unit of twisting moment is.
  double bend_per_twist() const {
    constexpr double usual_shear_share = 0.14;
    return bending_strength() / (2 * shear_strength.value_or(usual_shear_share * rupture_modulus));
  }
};

struct Foliage {
  double area = 0;              // m^2, one-sided
  double mass_per_area = 0.15;  // kg/m^2
  double drag_coefficient = 0.27;
  double vogel_exponent = -0.8;
  double streamlining_speed = 2;  // m/s
  double stirring_depth = 0.08;   // m
  double size = 0.08;             // m
  double flutter_deg = 35;
  double aspect = 1.7;
};

}  // namespace bough
