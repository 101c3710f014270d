// A blade of grass bends from its own base, on an arc that keeps its length.

#include "turns.glsl"

// The offset of a vertex at rest, whose height over the base is `height`, which is negative on a blade that
// hangs. `ramp` runs from 0 at the base to 1
// at the tip. `bend` points downwind, and is as long as the angle (rad) that the tip would reach if it did not
// level off toward `most`. All that is at one height moves alike, so that a wide or arching blade does not stretch.
vec3 blade_offset(float height, float ramp, vec2 bend, float most, inout vec3 normal) {
  float angle = max(ramp * most * tanh(min(length(bend) / most, 10.0)), 1e-6);
  vec3 arm = vec3(0.0, 0.0, height * sin(angle) / angle);
  vec3 offset = arm - vec3(0.0, 0.0, height);
  add_turn(arm, unit_or_zero(vec3(-bend.y, bend.x, 0.0)), sign(height) * angle, offset, normal);
  return offset;
}
