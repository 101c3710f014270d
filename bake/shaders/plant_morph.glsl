uniform float blend_time;  // from 0, at rest, to 1

#include "morph_colours.glsl"

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  return blend_time * whole_offset(colour);
}
