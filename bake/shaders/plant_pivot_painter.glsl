#include "inputs.glsl"

vec3 wind_at(int element) { return wind_velocity; }

#include "pivot_painter.glsl"
#include "strength.glsl"

vec3 plant_pivot(vec2 lookup, vec3 colour) { return read_element(element_at(lookup)).pivot; }

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  // Of each level, over those in the wind that was baked.
  float speed = length(wind_velocity);
  vec4 bends = vec4(at_speed(speed, BENDS_0, BENDS_1, BENDS_2), at_speed(speed, BENDS_3, BENDS_4, BENDS_5),
                    at_speed(speed, BENDS_6, BENDS_7, BENDS_8), at_speed(speed, BENDS_9, BENDS_10, BENDS_11));
  vec4 sways = vec4(at_speed(speed, SWAYS_0, SWAYS_1, SWAYS_2), at_speed(speed, SWAYS_3, SWAYS_4, SWAYS_5),
                    at_speed(speed, SWAYS_6, SWAYS_7, SWAYS_8), at_speed(speed, SWAYS_9, SWAYS_10, SWAYS_11));

  PivotPainterMaterial material;
  material.animate_level = ANIMATE_LEVEL;
  material.max_rotation = blend_time * sways * MAX_ROTATION;
  material.wind_angle_offset = (WIND_ANGLE_OFFSET + 0.505) * bends / max(sways, 1e-9) - 0.505;
  material.dampening_radius_multiplier = DAMPENING_RADIUS_MULTIPLIER;
  material.random_rotation_influence = RANDOM_ROTATION_INFLUENCE;
  material.random_rotation_change_rate = RANDOM_ROTATION_CHANGE_RATE;
  material.shelter_dot_product_bias = SHELTER_DOT_PRODUCT_BIAS;
  material.shelter_dot_product_modulation = SHELTER_DOT_PRODUCT_MODULATION;
  material.local_wind_scale = LOCAL_WIND_SCALE;
  material.angle_contribution[0] = ANGLE_CONTRIBUTION_0;
  material.angle_contribution[1] = ANGLE_CONTRIBUTION_1;
  material.angle_contribution[2] = ANGLE_CONTRIBUTION_2;
  material.wind_speed = WIND_SPEED;
  material.wind_horizontal_speed = WIND_HORIZONTAL_SPEED;
  material.wind_gust_world_scale = WIND_GUST_WORLD_SCALE;
  material.gust_exponent = 0.0;
  material.reference_speed = 1.0;
  material.gust_heading = BAKED_HEADING;
  material.most_turns = MOST_TURNS;
  material.haste = clamp((speed / BAKED_SPEED - 1.0) / 1.5, 0.0, 1.0);
  material.carrying = clamp(CARRYING + 2.0 * max(speed / BAKED_SPEED - 1.0, 0.0), 0.0, 1.0);
  material.streaming = material.haste;
  material.riding = material.haste * RIDING;
  material.tilting = material.haste * TILTING;
  return pivot_painter_offset(material, time, unit_or_zero(wind_velocity), element_at(lookup), position, normal);
}
