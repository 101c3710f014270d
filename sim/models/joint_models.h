#pragma once

// The models that turn every joint of the physical tree, without its dynamics.

#include "sim/models/motion_model.h"

namespace bough {

// Each joint takes its static angle at once.
extern const ModelKind quasi_static_kind;
// Each joint is a damped oscillator of its own, drawn toward that angle at its branch's frequency.
extern const ModelKind spring_kind;

}  // namespace bough
