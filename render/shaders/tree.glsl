// Wood or leaves, as posed.glsl gives them. Without SHADOWS they are lit at their vertices, which is quicker.
// A CROWN is closed lobes that stand for a mass of leaves.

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
#ifdef CROWN
VARYING vec3 at_rest;  // m
#endif

vec3 lit(vec3 albedo, vec3 place, vec3 normal, float openness, float sun) {
  vec3 to_eye = normalize(eye - place);
  normal = normalize(normal);
#ifndef CROWN
  if (is_leaf && dot(normal, to_eye) < 0.0) normal = -normal;
#endif
  float direct = dot(normal, to_sun);
  // A colour that stands for a number is only shaded enough to show the shape.
  if (colouring != natural) return albedo * (0.62 + 0.2 * openness + 0.25 * (is_leaf ? abs(direct) : direct));
#ifdef CROWN
  // Its leaves face every way, so the sun wraps round it, and some comes through them.
  float sunny = sun * max(0.85 * direct + 0.3, 0.0);
  vec3 light = albedo * (openness * mix(ground_light, sky_light, 0.7 + 0.3 * normal.z) + sunny * sun_colour +
                         vec3(0.95, 0.9, 0.3) * (0.45 * openness + 0.15 * sun));
#else
  vec3 ambient = mix(ground_light, sky_light, is_leaf ? 0.75 + 0.25 * normal.z : 0.5 + 0.5 * normal.z);
  vec3 light = albedo * (openness * ambient + sun * max(direct, 0.0) * sun_colour);
  if (is_leaf) {
    vec3 let_through = albedo * vec3(0.95, 0.9, 0.3) * (sun * max(-direct, 0.0) * sun_colour + 0.45 * openness);
    float gloss = 0.14 * pow(max(dot(normal, normalize(to_eye + to_sun)), 0.0), 24.0);
    light += let_through + sun * gloss * sun_colour;
  }
#endif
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
#ifdef CROWN
  // Askew, or the dapples would line up with the stem.
  const mat3 askew = mat3(0.36, 0.48, -0.8, -0.8, 0.6, 0.0, 0.48, 0.64, 0.6);
  at_rest = askew * position_and_openness.xyz;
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
#ifdef CROWN
  // Dapples are fixed to the crown, and halve as it nears so as to stay a few pixels wide. The mask rounds down to
  // a power of two.
  float per_metre = intBitsToFloat(floatBitsToInt(480.0 * gl_FragCoord.w) & 0x7f800000);
  vec3 cell = fract(floor(per_metre * at_rest) * vec3(0.1031, 0.1137, 0.0973));
  float dapple = fract(dot(cell, cell.yzx + 19.19) * (cell.x + cell.y + cell.z + 7.7));
  if (colouring == natural) painted = vec3(0.84 + 0.28 * dapple);
#endif
#ifdef SHADOWS
  vec3 albedo = colour * from_display(painted);
  vec3 shaded = position;
#ifdef CROWN
  // Only here, where neighbours with leaves are as small, are gaps worth their cost.
  if (fract(7.0 * dapple) < uv.y) discard;
  // The sun gets some way into leaves, so a lobe's facets cast no hard edges.
  shaded += (0.3 + 1.2 * dapple) * uv.x * to_sun;
#elif !defined(TEXTURED)
  // Bark is furrowed along the limb, and a leaf's midrib is paler than its blade.
  float furrows = 0.25 + 1.5 * texture(grain, uv * vec2(2.0, 0.3)).g;
  float midrib = 1.0 + 0.5 * (1.0 - smoothstep(0.0, 0.025, abs(uv.y)));
  if (colouring == natural && is_grained) albedo *= is_leaf ? midrib : furrows;
#endif
  // Some light scatters through the leaves above.
  float sun = mix(0.16 * normal_and_openness.w, 1.0, sunlit(shaded, 1.0));
#ifdef CROWN
  sun *= 0.5 + 0.45 * dapple;  // leaves shade each other
#endif
  fragment = vec4(for_display(lit(albedo, position, normal_and_openness.xyz, normal_and_openness.w, sun)), opacity);
#else
  fragment = vec4(colour * painted, opacity);
#endif
}

#endif
