#include "inputs.glsl"
uniform sampler2D gale_texture;  // each vertex's offset in a gale, row by row

#include "morph_colours.glsl"
#include "noise.glsl"
#include "strength.glsl"

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  // Slow gusts, and the sway that they leave ringing.
  vec4 noises = smooth_noises(time * SWAY_FREQUENCY * vec4(0.13, 0.41, 0.23, 0.0) + vec4(0.0, 70.5, 140.25, 0.0));
  float gust = 2.0 * (noises.x + noises.y) + (0.7 + noises.z) * sin(6.283185307 * fract(time * SWAY_FREQUENCY));
  float speed = length(wind_velocity) * max(1.0 + TURBULENCE_INTENSITY * gust, 0.0);

  int index = int(lookup.x * LOOKUP_SIDE) + int(LOOKUP_SIDE) * int(lookup.y * LOOKUP_SIDE);
  int width = textureSize(gale_texture, 0).x;
  vec3 in_gale = texelFetch(gale_texture, ivec2(index % width, index / width), 0).rgb;
  return blend_time * between_winds(at_speed(speed, BEND_0, BEND_1, BEND_2), GALE_STRENGTH, whole_offset(colour), in_gale);
}
