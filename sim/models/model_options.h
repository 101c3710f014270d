#pragma once

#include <cstdint>

namespace bough {

enum class XVector : std::uint8_t { pivot_to_tip, bounding_box };
enum class ModelWind : std::uint8_t { ambient, local, empty_tunnel };
enum class Levels : std::uint8_t { four, all };
enum class Rotations : std::uint8_t { added, composed };
enum class TurnAxis : std::uint8_t { cross, moment };
enum class Moment : std::uint8_t { drag, textbook };

// The choices that change a model's form, where its parameters only change its numbers. The keys in
// sim/config/keys.cpp explain each member.
struct ModelOptions {
  XVector xvector = XVector::pivot_to_tip;
  ModelWind wind = ModelWind::ambient;
  // Of cross_product.
  Levels levels = Levels::four;
  Rotations rotations = Rotations::added;
  TurnAxis axis = TurnAxis::cross;
  bool inertia = false;
  // Of quasi_static.
  Moment moment = Moment::drag;
};

}  // namespace bough
