#include "inputs.glsl"

// A column for each rigid piece, and a row for each frame. The last row is the rest pose.
uniform sampler2D offset_texture;    // of the pivot; in the last row, the pivot itself
uniform sampler2D rotation_texture;  // a quaternion, with w in alpha
// The same loop in a gale.
uniform sampler2D gale_offset_texture;
uniform sampler2D gale_rotation_texture;

#include "turns.glsl"
#include "strength.glsl"

vec4 between_frames(sampler2D frames, int piece) {
  float frame = fract(time * RATE / FRAMES) * FRAMES;
  int before = min(int(frame), int(FRAMES) - 1);
  int after = before + 1 < int(FRAMES) ? before + 1 : 0;
  return mix(texelFetch(frames, ivec2(piece, before), 0), texelFetch(frames, ivec2(piece, after), 0),
             frame - float(before));
}

vec3 plant_pivot(vec2 lookup, vec3 colour) {
  return texelFetch(offset_texture, ivec2(index_at(lookup), int(FRAMES)), 0).rgb;
}

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  int piece = index_at(lookup);
  float strength = at_speed(length(wind_velocity), BEND_0, BEND_1, BEND_2);
  vec4 turn = normalize(between_frames(rotation_texture, piece));
  vec4 gale_turn = normalize(between_frames(gale_rotation_texture, piece));
  normal += blend_time * between_winds(strength, GALE_STRENGTH, added_by(turn, normal), added_by(gale_turn, normal));
  vec3 arm = position - plant_pivot(lookup, colour);
  return blend_time * between_winds(strength, GALE_STRENGTH, between_frames(offset_texture, piece).rgb + added_by(turn, arm),
                                    between_frames(gale_offset_texture, piece).rgb + added_by(gale_turn, arm));
}
