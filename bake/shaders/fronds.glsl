
// A frond, a strand or a whip bends along its own spine, and rides whole on what carries it. Its spine is a cubic
// in the share of its length. It follows plant_grass.glsl.

// First a hold for each number of a leaf: a frond's first texel as r + 2048 g, or 0; and how far along that it is.
// Then five texels for each frond, which are named below.
uniform sampler2D frond_texture;

#include "noise.glsl"

vec4 frond_texel(int index) {
  int width = textureSize(frond_texture, 0).x;
  return texelFetch(frond_texture, ivec2(index % width, index / width), 0);
}

// Slow gusts that the whole plant feels, and a frond's own swings, at its `pace` in Hz.
vec2 wind_on_frond(int first, float pace) {
  float slow = time * FROND_GUST_RATE + (object_position.x + object_position.y) / GUST_TILE;
  float own = time * pace + 256.0 * fract(float(first % 4096) * 0.618034);
  vec4 noises = smooth_noises(vec4(slow, slow + 64.5, own, own + 128.25));
  return with_gusts((0.8 * noises.xy + 0.6 * noises.zw) / 0.29);
}

// In place of plant_offset(), which moves a frond only as its stem bends.
vec3 plant_frond_offset(vec3 position, vec2 lookup, vec3 colour, vec2 leaf, inout vec3 normal) {
  vec4 hold = frond_texel(index_at(leaf));
  if (hold.x + hold.y == 0.0) return plant_offset(position, lookup, colour, normal);
  vec3 baked = as_baked(colour);
  vec4 root = vec4(0.0);  // with the stem's ramp there
  vec3 place = position;
  vec3 unused = normal;
  for (int depth = 0; depth < 3; depth++) {
    int first = int(hold.x) + 2048 * int(hold.y);
    if (first == 0) break;
    float share = hold.z;
    root = frond_texel(first);
    vec4 linear_term = frond_texel(first + 1);  // with its load at FROND_SPEED; 1 bends it half the most
    vec4 square_term = frond_texel(first + 2);  // with the most that its tip turns, in rad
    vec4 cubic_term = frond_texel(first + 3);   // with the most of that which the ground leaves room for
    hold = frond_texel(first + 4);              // on another frond; with its pace

    // The drag acts at the middle of its length, and turns that toward the wind.
    vec3 reach = unit_or_zero(linear_term.xyz / 2.0 + square_term.xyz / 3.0 + cubic_term.xyz / 4.0);
    vec3 wind = vec3(wind_on_frond(first, hold.w), 0.0);
    float load = blend_time * 2.0 * baked.g * linear_term.w * dot(wind, wind) / (FROND_SPEED * FROND_SPEED);
    vec3 turn = square_term.w * load / (1.0 + load) * cross(reach, unit_or_zero(wind));
    vec3 lowering = unit_or_zero(vec3(-reach.y, reach.x, 0.0));
    float lowered = dot(turn, lowering);
    // Near the ground an arch sweeps sideways, where it would otherwise roll its tip under.
    if (cubic_term.w < square_term.w && reach.z > 0.0) turn = lowered * lowering + vec3(0.0, 0.0, turn.z);
    turn -= max(lowered - cubic_term.w, 0.0) * lowering;

    // It curves evenly. Gauss's two points sum what that adds to its tangent, and the cross-section turns whole.
    vec3 axis = unit_or_zero(turn);
    float angle = length(turn);
    vec3 on_spine = root.xyz + share * (linear_term.xyz + share * (square_term.xyz + share * cubic_term.xyz));
    add_turn(place - on_spine, axis, share * angle, place, normal);
    for (int node = 0; node < 2; node++) {
      float along = share * (0.211325 + 0.57735 * float(node));
      vec3 tangent = linear_term.xyz + along * (2.0 * square_term.xyz + 3.0 * along * cubic_term.xyz);
      add_turn(0.5 * share * tangent, axis, along * angle, place, unused);
    }
  }

  // It turns about its root as the stem's boughs do.
  vec2 bend = stem_bend(lookup, baked.g);
  vec3 arm = root.xyz - vec3(lookup, GROUND);
  float ramp = stem_ramp(root.w);
  float most = stem_most(baked.g);
  add_turn(place - root.xyz, blade_axis(arm, bend), TILT * blade_angle(ramp, bend, most, CURVING), place, normal);
  return place - position + blade_offset(arm, ramp, bend, most, CURVING, TILT, unused);
}
