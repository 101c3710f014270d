// Moves a bake's vertices onto the stage, with the outputs of pose.glsl. The bake's own shader comes before this
// one, unless it is SKINNED with neither leaves nor twigs.

layout(location = 0) in vec3 rest_position;
layout(location = 1) in vec3 rest_normal;
layout(location = 2) in vec4 uv_and_lookup;
layout(location = 3) in vec4 colour_and_openness;
layout(location = 4) in ivec4 carriers;
layout(location = 5) in vec4 carrier_weights;
layout(location = 6) in vec3 leaf_and_moves;

uniform vec2 stage_yaw;  // its cosine and sine
uniform vec3 stage_shift;
uniform float magnify;

out vec4 place;
out vec4 facing;
out vec4 look;

const vec3 unreal = vec3(1.0, -1.0, 1.0);

vec3 on_stage(vec3 v) {
  return vec3(stage_yaw.x * v.x - stage_yaw.y * v.y, stage_yaw.y * v.x + stage_yaw.x * v.y, v.z);
}

#ifdef SKINNED

uniform samplerBuffer joints;
#if !defined(WITH_LEAVES) && !defined(WITH_TWIGS)
uniform float blend_time;
#endif

// Returns a number for its pivot.
float move_baked(inout vec3 position, inout vec3 normal) {
#ifdef WITH_TWIGS
  position += magnify * 0.01 * unreal * plant_offset(100.0 * unreal * position, uv_and_lookup.zw, vec3(0.0), normal);
#endif
  vec3 offset = vec3(0.0), turned = vec3(0.0);
  for (int n = 0; n < 4; ++n) {
    vec4 turn = texelFetch(joints, 2 * carriers[n]);
    vec3 shift = texelFetch(joints, 2 * carriers[n] + 1).xyz;
    offset += carrier_weights[n] * (shift + 2.0 * cross(turn.xyz, cross(turn.xyz, position) + turn.w * position));
    turned += carrier_weights[n] * 2.0 * cross(turn.xyz, cross(turn.xyz, normal) + turn.w * normal);
  }
  position += magnify * blend_time * offset;
  normal += blend_time * turned;
  return float(carriers.x);
}

#else

float move_baked(inout vec3 position, inout vec3 normal) {
  vec3 turned = unreal * normal;
#ifdef WITH_FRONDS
  vec3 offset = plant_frond_offset(100.0 * unreal * position, uv_and_lookup.zw, colour_and_openness.rgb, leaf_and_moves.xy, turned);
#else
  vec3 offset = plant_offset(100.0 * unreal * position, uv_and_lookup.zw, colour_and_openness.rgb, turned);
#endif
  position += magnify * 0.01 * unreal * offset;
  normal = unreal * turned;
  return dot(plant_pivot(uv_and_lookup.zw, colour_and_openness.rgb), vec3(0.731, 1.137, 0.419));
}

#endif

void main() {
  vec3 position = rest_position;
  vec3 normal = rest_normal;
#ifdef WITH_LEAVES
  normal *= unreal;
  position += 0.01 * unreal * plant_flutter(100.0 * unreal * position, leaf_and_moves.xy, normal);
  normal *= unreal;
#endif
  float pivot = move_baked(position, normal);
  if (leaf_and_moves.z == 0.0) {
    position = rest_position;
    normal = rest_normal;
  }
  place = vec4(on_stage(position) + stage_shift, pivot);
  facing = vec4(on_stage(normal), colour_and_openness.w);
  look = vec4(uv_and_lookup.xy, 0.5, 0.0);
}
