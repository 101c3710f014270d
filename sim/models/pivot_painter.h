#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// Unreal's shader, told the run's own gusts and the wind's direction at each frame.
extern const ModelKind pivot_painter_kind;
// Its companion: the shader as a game runs it, with gusts from the noise texture and a steady direction.
extern const ModelKind own_noise_kind;

// What to set in a material instance.
struct UnrealValue {
  std::string name;  // exactly as Unreal spells it, spaces at the end included
  double value = 0;
  bool is_switch = false;
};

std::vector<UnrealValue> unreal_values(const Parameters& parameters);

}  // namespace bough
