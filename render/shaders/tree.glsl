// Wood or leaves, as posed.glsl gives them. Without SHADOWS they are lit at their vertices, which is quicker.

#include "daylight.glsl"

const int natural = 0, by_scalar = 1, by_level = 2, by_element = 3, as_ghost = 4;
uniform int colouring;
uniform bool is_leaf;

VARYING vec3 colour;
#if defined(TEXTURED) || defined(SHADOWS)
VARYING vec2 uv;
#endif
#ifdef SHADOWS
VARYING vec3 position;
VARYING vec4 normal_and_openness;
#endif

vec3 lit(vec3 albedo, vec3 place, vec3 normal, float openness, float sun) {
  vec3 to_eye = normalize(eye - place);
  normal = normalize(normal);
  if (is_leaf && dot(normal, to_eye) < 0.0) normal = -normal;
  float direct = dot(normal, to_sun);
  // A colour that stands for a number is only shaded enough to show the shape.
  if (colouring != natural) return albedo * (0.62 + 0.2 * openness + 0.25 * (is_leaf ? abs(direct) : direct));
  vec3 ambient = mix(ground_light, sky_light, is_leaf ? 0.75 + 0.25 * normal.z : 0.5 + 0.5 * normal.z);
  vec3 light = albedo * (openness * ambient + sun * max(direct, 0.0) * sun_colour);
  if (is_leaf) {
    vec3 let_through = albedo * vec3(0.95, 0.9, 0.3) * (sun * max(-direct, 0.0) * sun_colour + 0.45 * openness);
    float gloss = 0.14 * pow(max(dot(normal, normalize(to_eye + to_sun)), 0.0), 24.0);
    light += let_through + sun * gloss * sun_colour;
  }
  // A pale surface in full sun must not burn out.
  return 1.08 * light / (1.0 + 0.6 * light);
}

#ifdef VERTEX

#include "posed.glsl"
#include "ramp.glsl"

uniform vec3 base_colour;
uniform float variety;  // from leaf to leaf
uniform float scale_top;

vec3 own_colour() {
  if (colouring == natural) {
    vec2 chance = fract(look.z * vec2(17.0, 131.0)) - 0.5;
    return base_colour * (1.0 + variety * (chance.x * vec3(0.9, 0.35, 0.0) + 0.5 * chance.y + look.w * vec3(0.9, 0.55, 0.3)));
  }
  if (colouring == by_scalar) return from_display(on_ramp(place.w / scale_top));
  if (colouring == by_level) return from_display(ramp[int(place.w + 0.5)]);
  if (colouring == as_ghost) return from_display(ramp[0]);
  vec2 chance = fract(place.w * vec2(0.618034, 0.414214));
  return from_display((0.5 + 0.2 * chance.y) + 0.33 * cos(6.283185 * (chance.x + vec3(0.0, 0.333, 0.667))));
}

void main() {
  pose();
  gl_Position = view_projection * vec4(place.xyz, 1.0);
#if defined(TEXTURED) || defined(SHADOWS)
  uv = look.xy;
#endif
#ifdef SHADOWS
  colour = own_colour();
  position = place.xyz;
  normal_and_openness = facing;
#else
  colour = for_display(lit(own_colour(), place.xyz, facing.xyz, facing.w, facing.w * facing.w));
#endif
}

#else

#include "cut_out.glsl"

uniform sampler2D grain;
uniform bool is_grained;
uniform float opacity;
out vec4 fragment;

void main() {
  vec3 painted = vec3(1.0);
#ifdef TEXTURED
  painted = cut_out(uv);
  if (colouring != natural) painted = vec3(1.0);
#endif
#ifdef SHADOWS
  vec3 albedo = colour * from_display(painted);
#ifndef TEXTURED
  // Bark is furrowed along the limb, and a leaf's midrib is paler than its blade.
  float furrows = 0.25 + 1.5 * texture(grain, uv * vec2(2.0, 0.3)).g;
  float midrib = 1.0 + 0.5 * (1.0 - smoothstep(0.0, 0.025, abs(uv.y)));
  if (colouring == natural && is_grained) albedo *= is_leaf ? midrib : furrows;
#endif
  // Some light scatters through the leaves above.
  float sun = mix(0.16 * normal_and_openness.w, 1.0, sunlit(position, 1.0));
  fragment = vec4(for_display(lit(albedo, position, normal_and_openness.xyz, normal_and_openness.w, sun)), opacity);
#else
  fragment = vec4(colour * painted, opacity);
#endif
}

#endif
