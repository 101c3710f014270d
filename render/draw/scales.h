#pragma once

// What the colours of a picture stand for.

#include "render/draw/palette.h"
#include "render/draw/staging.h"

namespace bough::render {

struct Scale {
  std::string title, unit;
  Ramp ramp;
  double top = 1;  // it starts at zero
};

// Empty if the view has none.
std::optional<Scale> tree_scale(const Frame& frame, const ViewSection& view, const Staging& staging);
std::optional<Scale> slice_scale(const Frame& frame, const ViewSection& view, const Staging& staging);

// m/s at a height (m): the strongest mean wind that a scene is set to have.
double usual_speed(const WindSection& wind, double height);
// The next number that is short to write, and so is its half.
double rounded_up(double value);

}  // namespace bough::render
