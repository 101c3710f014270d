
// A leaf twists about its midrib, and flaps half as far. It quickens with the wind by a blend of two paces,
// since a pace that changed would jump.

// For each leaf in turn: its stalk, with its full amplitude (rad); and its midrib, with the wind on it over
// wind_velocity. Leaf 0 is all that does not flutter.
uniform sampler2D leaf_texture;

#include "noise.glsl"

vec3 plant_flutter(vec3 position, vec2 leaf, inout vec3 normal) {
  int index = int(leaf.x * 1024.0) + 1024 * int(leaf.y * 1024.0);
  int width = textureSize(leaf_texture, 0).x;  // even
  ivec2 texel = ivec2(2 * index % width, 2 * index / width);
  vec4 stalk = texelFetch(leaf_texture, texel, 0);
  vec4 midrib = texelFetch(leaf_texture, texel + ivec2(1, 0), 0);

  float speed = midrib.w * length(wind_velocity);
  float rate = FLUTTER_PER_METRE * speed * 12.0 / (FLUTTER_PER_METRE * speed + 12.0);
  float quick = clamp((rate - FLUTTER_RATES.x) / (FLUTTER_RATES.y - FLUTTER_RATES.x), 0.0, 1.0);
  float chance = 256.0 * fract(float(index % 4096) * 0.618034);
  vec4 noises = smooth_noises(time * FLUTTER_RATES.xxyy + chance + vec4(0.0, 64.5, 128.25, 192.75));
  vec2 noise = mix(noises.xy, noises.zw, quick) / length(vec2(quick, 1.0 - quick));

  float amplitude = blend_time * stalk.w * speed * speed / (speed * speed + 6.25);
  vec3 half_turn = 0.5 * amplitude * (noise.x * midrib.xyz + 0.5 * noise.y * vec3(-midrib.y, midrib.x, 0.0));
  float scale = 2.0 / (1.0 + dot(half_turn, half_turn));
  vec3 arm = position - stalk.xyz;
  normal += scale * cross(half_turn, normal + cross(half_turn, normal));
  return scale * cross(half_turn, arm + cross(half_turn, arm));
}
