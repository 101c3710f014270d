// Gives a vertex its place, facing and look on the stage: from its Instance for TREES and for TUFTS of grass, or else
// as a bake's shader left them. With FED_BACK it is a whole shader, whose outputs they are.

#if defined(TREES) || defined(TUFTS)

#include "rest.glsl"

uniform samplerBuffer instances;
uniform int first_instance;
uniform float flutter_phase;

#ifdef FED_BACK
out vec4 place, facing, look;
#else
vec4 place;   // w: the scalar that colours it
vec4 facing;  // w: openness
vec4 look;    // uv, and two tints
#endif

vec4 instance(int row) { return texelFetch(instances, 6 * (first_instance + gl_InstanceID) + row); }

#ifdef TREES
#include "pose.glsl"
#else

#include "grass.glsl"

void pose() {
  mat3x4 onto_stage = mat3x4(instance(0), instance(1), instance(2));
  vec2 bend = instance(3).xy;
  float chance = instance(5).y;
  Rest rest = read_rest();
  rest.chance = fract(rest.chance + chance);
  // Gusts too fine for the solver set one blade apart from the next.
  vec2 gusts = textureLod(flutter_noise, vec2(flutter_phase / noise_period + rest.chance, 0.5), 0.0).xy;
  bend += 0.3 * (gusts.x * bend + gusts.y * vec2(-bend.y, bend.x));
  vec3 position = vec4(rest.position, 1.0) * onto_stage;
  vec3 normal = vec4(rest.normal, 0.0) * onto_stage;
  position += blade_offset(position - vec4(rest.pivot, 1.0) * onto_stage, rest.uv.x, bend, 1.0, 1.0, 0.0, normal);
  place = vec4(position, 0.0);
  facing = vec4(normal, rest.openness);
  look = vec4(rest.uv, rest.chance, chance - 0.5);
}

#endif

#else

layout(location = 0) in vec4 place;
layout(location = 1) in vec4 facing;
layout(location = 2) in vec4 look;

void pose() {}

#endif

#ifdef FED_BACK
void main() { pose(); }
#endif
