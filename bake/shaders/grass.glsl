// A blade of grass bends from its own base, on an arc that keeps its length.

#include "turns.glsl"

// rad, by which the arc has turned at that ramp. The rest are as below.
float blade_angle(float ramp, vec2 bend, float most, float curving) {
  float at_tip = most * tanh(min(length(bend) / most, 10.0)) / (1.0 - 0.5 * curving);
  return max(at_tip * min(ramp / curving, 1.0), 1e-6);
}

vec3 blade_axis(vec3 arm, vec2 bend) { return sign(arm.z) * unit_or_zero(vec3(-bend.y, bend.x, 0.0)); }

// The offset of a vertex at rest, to which `arm` leads from the base; downward, on a blade that hangs. `ramp` runs
// from 0 at the base to 1 at the tip. `bend` points downwind, and is as long as the angle (rad) that the tip would
// reach if it did not level off toward `most`.
// The arc ends where the ramp is `curving`, so that a crown above that turns whole. What is at one height turns
// by `tilt` times the arc's own turn there: 1 keeps a blade's thickness, and less spares what spreads wide.
vec3 blade_offset(vec3 arm, float ramp, vec2 bend, float most, float curving, float tilt, inout vec3 normal) {
  float angle = blade_angle(ramp, bend, most, curving);
  vec3 axis = blade_axis(arm, bend);
  float curved = arm.z * curving / max(ramp, curving);
  vec3 chord = vec3(0.0, 0.0, curved * sin(0.5 * angle) / (0.5 * angle));
  vec3 offset = chord - vec3(0.0, 0.0, curved);
  vec3 unused = normal;
  add_turn(chord, axis, 0.5 * angle, offset, unused);
  add_turn(vec3(0.0, 0.0, arm.z - curved), axis, angle, offset, unused);
  add_turn(vec3(arm.xy, 0.0), axis, tilt * angle, offset, unused);
  add_turn(vec3(0.0, 0.0, 0.0), axis, 0.5 * (1.0 + tilt) * angle, offset, normal);
  return offset;
}
