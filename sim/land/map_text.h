#pragma once

// Places as text that keeps their centimetres, however far they are from a map's origin.

#include <string>

#include "core/vec3.h"

namespace bough {

// "512000.0" or "332006.52".
std::string map_text(double metres);
// As a key takes it: "[512000, 5403000.25, 0]".
std::string map_text(const Vec3& place);
// "x from 0.0 to 60.0, y from 0.0 to 40.0 and z from 1.5 to 9.25 m".
std::string map_text(const Bounds& box);

}  // namespace bough
