// Moves a vertex of one of a stand's copies from rest onto the stage. If the cheap model is needed, one of
// BY_skeleton, BY_cross_product, BY_pivot_painter and BY_modal is defined; the last three use the shipped shaders.

uniform samplerBuffer segments;  // of SegmentState
uniform bool is_model;
uniform vec3 body_shift;
uniform float magnify, model_height, copies;
uniform vec4 scalar_weights;  // of stress, level, element and sway
uniform float error_weight;

// Offsets are on the stage, and normals in the model's axes. `motion` is an Instance's.
vec3 offset_by_skeleton(Rest rest, mat3x4 onto_stage, vec4 motion, inout vec3 normal) {
  if (motion.w < 0.0) return motion.xyz * rest.position.z * rest.position.z / (model_height * model_height);
  vec3 offset = vec3(0.0), turned = vec3(0.0);
  for (int n = 0; n < 4 && rest.weights[n] > 0.0; ++n) {
    int first = 4 * (int(motion.w) + rest.carriers[n]), owner = 4 * (int(motion.w) + rest.carriers.w);
    if (rest.weights.w < 0.0 && texelFetch(segments, first + 3).w != texelFetch(segments, owner + 3).w) first = owner;
    mat3x4 rows = mat3x4(texelFetch(segments, first), texelFetch(segments, first + 1), texelFetch(segments, first + 2));
    offset += rest.weights[n] * (vec4(rest.position, 1.0) * rows - rest.position);
    turned += rest.weights[n] * (vec4(normal, 0.0) * rows - normal);
  }
  normal += turned;
  return vec4(offset, 0.0) * onto_stage;
}

#if defined(BY_skeleton)

#define HAS_MODEL
vec3 offset_by_model(Rest rest, mat3x4 onto_stage, inout vec3 normal) {
  return offset_by_skeleton(rest, onto_stage, instance(4), normal);
}

#elif defined(BY_modal)

#define HAS_MODEL
uniform int shape_segments, shape_term_count;
#include "modal.glsl"

vec3 offset_by_model(Rest rest, mat3x4 onto_stage, inout vec3 normal) {
  vec3 offset = vec3(0.0), turned = vec3(0.0);
  for (int n = 0; n < 4 && rest.weights[n] > 0.0; ++n) {
    vec3 own = normal;
    offset += rest.weights[n] * modal_offset(rest.carriers[n], rest.position, own);
    turned += rest.weights[n] * (own - normal);
  }
  normal += turned;
  return vec4(offset, 0.0) * onto_stage;
}

#elif defined(BY_cross_product) || defined(BY_pivot_painter)

#define HAS_MODEL
uniform samplerBuffer element_winds;
vec3 wind_at(int element) { return texelFetch(element_winds, element).xyz; }

// Between the winds of a fit, a model is a mixture.
uniform int material_count;
uniform float weights[4];

#ifdef BY_cross_product
#include "cross_product.glsl"
uniform CrossProductMaterial materials[4];
#define SHADER_OFFSET(n, element, position, normal) cross_product_offset(materials[n], element, position, normal)
#else
#include "pivot_painter.glsl"
uniform PivotPainterMaterial materials[4];
uniform float time;
uniform vec3 wind_direction;
#define SHADER_OFFSET(n, element, position, normal) pivot_painter_offset(materials[n], time, wind_direction, element, position, normal)
#endif

vec3 offset_by_model(Rest rest, mat3x4 onto_stage, inout vec3 normal) {
  const vec3 unreal = vec3(1.0, -1.0, 1.0);
  vec3 offset = vec3(0.0), turned = vec3(0.0);
  for (int n = 0; n < material_count; ++n) {
    vec3 own = unreal * normal;
    offset += weights[n] * SHADER_OFFSET(n, int(rest.element), 100.0 * unreal * rest.position, own);
    turned += weights[n] * (unreal * own - normal);
  }
  normal += turned;
  return vec4(0.01 * unreal * offset, 0.0) * onto_stage;
}

#endif

void pose() {
  mat3x4 onto_stage = mat3x4(instance(0), instance(1), instance(2));
  vec4 physics = instance(3);
  vec4 own = instance(5);  // its flutter, its chance, its number and its swelling
  Rest rest = read_rest();
  if (rest.flutter_scale == 0.0) rest.position += own.w * rest.midrib;
  float tint = copies > 1.0 ? own.y - 0.5 : 0.0;
  if (copies > 1.0) rest.chance = fract(rest.chance + own.y);

  // Both trees' leaves flutter alike, since no model has a flutter of its own.
  vec4 state = physics.w < 0.0 ? vec4(0.0, -1.0, 0.0, 0.0) : texelFetch(segments, 4 * (int(physics.w) + rest.carriers.x) + 3);
  rest = state.y < 0.0 ? fluttered(rest, flutter_phase, own.x) : fluttered(rest, state.x, state.y);

  vec3 normal = rest.normal, offset = vec3(0.0);
  float error = 0.0;
  if (!is_model || error_weight > 0.0) offset = offset_by_skeleton(rest, onto_stage, physics, normal);
#ifdef HAS_MODEL
  vec3 model_normal = rest.normal;
  vec3 model_offset = offset_by_model(rest, onto_stage, model_normal);
  error = distance(offset, model_offset);
  if (is_model) {
    offset = model_offset;
    normal = model_normal;
  }
#endif

  vec4 scalars = vec4(state.z, rest.level, copies > 1.0 ? own.z : rest.element, length(offset));
  place = vec4(vec4(rest.position, 1.0) * onto_stage + body_shift + magnify * offset,
               dot(scalar_weights, scalars) + error_weight * error);
  facing = vec4(vec4(normal, 0.0) * onto_stage, rest.openness);
  look = vec4(rest.uv, rest.chance, tint);
}
