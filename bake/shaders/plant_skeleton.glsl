#include "inputs.glsl"

// The bones move the plant, and only its leaves' flutter is left to a shader.
vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) { return vec3(0.0, 0.0, 0.0); }
