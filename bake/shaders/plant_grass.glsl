#include "inputs.glsl"
uniform vec3 object_position;     // cm in the world, so that a gust crosses from clump to clump
uniform sampler2D noise_texture;  // bilinear, and it repeats

#include "vertex_colours.glsl"
#include "grass.glsl"

vec3 plant_pivot(vec2 lookup, vec3 colour) { return vec3(lookup, 0.0); }

// Along the wind and across it, each with a deviation of one.
vec2 gusts_at(vec2 place) {
  vec4 texel = textureLod(noise_texture, fract(place), 0.0);
  return vec2((texel.a - 0.505) / 0.107, (texel.r - 0.5) / 0.11);
}

// m/s, from such gusts.
vec2 with_gusts(vec2 gusts) {
  vec2 across = vec2(-wind_velocity.y, wind_velocity.x);
  return wind_velocity.xy + TURBULENCE_INTENSITY * (gusts.x * wind_velocity.xy + 0.75 * gusts.y * across);
}

// As blade_offset() takes it. `weight` is the colour's green.
vec2 stem_bend(vec2 lookup, float weight) {
  vec2 drift = time * GUST_VELOCITY / GUST_TILE;
  // Broad gusts, and fine ones that set one blade apart from the next. The fine ones go with the clump, or it
  // would jitter as it is moved.
  vec2 broad = (object_position.xy + lookup) / GUST_TILE - drift;
  vec2 fine = (object_position.xy + 23.0 * lookup) / GUST_TILE - 2.7 * drift + 0.5;
  vec2 wind = with_gusts(0.8 * gusts_at(broad) + 0.6 * gusts_at(fine));
  float speed = max(length(wind), 1e-6);
  return blend_time * 2.0 * weight * BEND * pow(speed / REFERENCE_SPEED, EXPONENT) * wind / speed;
}

float stem_ramp(float red) { return pow(max(red, 1e-6), RAMP_POWER); }
float stem_most(float weight) { return MOST_BEND * clamp(2.0 * weight, 1e-3, 1.0); }

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  vec3 baked = as_baked(colour);
  return blade_offset(position - vec3(lookup, GROUND), stem_ramp(baked.r), stem_bend(lookup, baked.g), stem_most(baked.g),
                      CURVING, TILT, normal);
}
