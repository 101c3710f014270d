#include "inputs.glsl"

#define shape_segments int(SEGMENTS)
#define shape_term_count 20
#include "modal.glsl"

vec3 plant_pivot(vec2 lookup, vec3 colour) { return read_segment(-1, index_at(lookup)).start; }

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  vec3 turned = normal;
  vec3 offset = modal_offset(index_at(lookup), position, turned);
  normal = mix(normal, turned, blend_time);
  return blend_time * offset;
}
