#pragma once

#include "sim/models/motion_model.h"

namespace bough {

// The idea at the heart of Pivot Painter. Each branch turns about normalize(cross(XVector, wind)) by its
// level's gain times speed^exponent, ramped from its pivot to its tip. A point takes the offsets of its
// branch and of that branch's ancestors, each worked out from rest, and adds them. There is no state.
// Each of ModelOptions' choices for it takes away one of these simplifications, to show what that one costs.
extern const ModelKind cross_product_kind;

}  // namespace bough
