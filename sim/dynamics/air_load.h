#pragma once

// What the air does to one segment and its leaves.

#include "core/fast_math.h"
#include "core/mat3.h"
#include "core/random.h"
#include "sim/tree/foliage.h"
#include "sim/tree/tree.h"

namespace bough {

struct DragFactors {
  // Half the air's density times the drag coefficient times the area, in kg/m.
  float wood = 0, leaves = 0;
};

struct LeafResponse {
  float half_vogel_exponent = 0;
  float inverse_square_speed = 0;  // s^2/m^2, of the speed at which streamlining sets in
  float flutter_per_metre = 0;     // swings for each metre of air that passes
  float flutter_amplitude = 0;     // rad, in a strong wind
};

inline DragFactors drag_factors(const Cylinder& segment, double leaf_area, const Wood& wood,
                                const Foliage& leaves, double air_density) {
  return {static_cast<float>(air_density / 2 * wood.drag_coefficient * segment.drag_area()),
          static_cast<float>(air_density / 2 * leaves.drag_coefficient * leaf_area)};
}

inline LeafResponse leaf_response(const Foliage& leaves) {
  // Swings of a leaf for each of its own lengths of air that passes.
  constexpr double strouhal_number = 0.15;
  return {static_cast<float>(leaves.vogel_exponent / 2),
          static_cast<float>(1 / square(leaves.streamlining_speed)),
          static_cast<float>(strouhal_number / leaves.size), static_cast<float>(radians(leaves.flutter_deg))};
}

struct Drag {
  Vec3f force;           // N
  Sym3f slope;           // kg/s, the force's derivative by the relative wind
  float resistance = 0;  // kg/s, roughly the force over the relative wind
};

// Wood feels only the wind across it. Leaves feel all of it, and their drag coefficient falls as
// speed^vogel_exponent once they begin to fold.
BOUGH_KERNEL Drag drag_on(const DragFactors& factors, const LeafResponse& response, const Vec3f& axis,
                          const Vec3f& wind) {
  constexpr float tiny = 1e-18F;
  const Vec3f across = wind - dot(wind, axis) * axis;
  const float square_across = dot(across, across) + tiny;
  const float square_speed = dot(wind, wind) + tiny;
  const float speed = std::sqrt(square_speed);
  const float wood = factors.wood * std::sqrt(square_across);
  const float folding = 1 + square_speed * response.inverse_square_speed;
  const float leaves = factors.leaves * speed * fast_pow(folding, response.half_vogel_exponent);
  // The slope must be exact, or the step falls to first order.
  const float leaves_growth = leaves * (1 + 2 * response.half_vogel_exponent * (1 - 1 / folding));
  return {wood * across + leaves * wind,
          axial_tensor(axis, leaves, wood + leaves) + wood / square_across * outer(across) +
              leaves_growth / square_speed * outer(wind),
          wood + leaves};
}

// A leaf that swings to and fro through its own eddies meets more resistance than its steady drag, and in
// proportion to its speed: the air's density times its area, stirring depth and angular frequency. This is
// that as a speed (m/s) to multiply DragFactors::leaves.
inline float stirring_speed(const Tree& tree) {
  const Foliage& leaves = tree.foliage;
  if (leaves.drag_coefficient == 0) return 0;
  return static_cast<float>(2 * leaves.stirring_depth * tree.sway.rate() / leaves.drag_coefficient);
}

// On a segment that has a velocity of its own. The stirring adds nothing to a steady load.
BOUGH_KERNEL Drag drag_on_moving(const DragFactors& factors, const LeafResponse& response, float stirring,
                                 const Vec3f& axis, const Vec3f& wind, const Vec3f& velocity) {
  Drag drag = drag_on(factors, response, axis, wind - velocity);
  const float stirred = factors.leaves * stirring;
  return {drag.force - stirred * velocity, drag.slope + Sym3f::diagonal(stirred), drag.resistance};
}

// Flutter is drawn, not felt: its mean effect is in the leaves' drag coefficient. It quickens with the wind
// up to a rate that frames can still show, and swells to its full amplitude in a light breeze.
BOUGH_KERNEL float flutter_rate(const LeafResponse& response, float speed) {
  constexpr float fastest = 12;  // swings a second
  const float rate = response.flutter_per_metre * speed;
  return rate * fastest / (rate + fastest);
}

BOUGH_KERNEL float flutter_amplitude(const LeafResponse& response, float speed) {
  constexpr float breeze = 2.5F;  // m/s at half the amplitude
  return response.flutter_amplitude * square(speed) / (square(speed) + square(breeze));
}

BOUGH_KERNEL Flutter fluttered(Flutter flutter, const LeafResponse& response, float speed, float dt) {
  constexpr float settling = 0.3F;  // s
  const float phase = flutter.phase + dt * flutter_rate(response, speed);
  const float amplitude = flutter_amplitude(response, speed);
  return {phase - (phase >= noise_period ? float{noise_period} : 0),
          flutter.amplitude + dt / (dt + settling) * (amplitude - flutter.amplitude)};
}

}  // namespace bough
