// Unreal's Pivot Painter 2 with nothing of Bough's added, which a preview sets beside a bake.

#include "inputs.glsl"

vec3 wind_at(int element) { return wind_velocity; }

#include "pivot_painter.glsl"

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  PivotPainterMaterial material = PivotPainterMaterial(
      ANIMATE_LEVEL, MAX_ROTATION, WIND_ANGLE_OFFSET, DAMPENING_RADIUS_MULTIPLIER, RANDOM_ROTATION_INFLUENCE,
      RANDOM_ROTATION_CHANGE_RATE, SHELTER_DOT_PRODUCT_BIAS, SHELTER_DOT_PRODUCT_MODULATION, LOCAL_WIND_SCALE,
      vec4[3](ANGLE_CONTRIBUTION_0, ANGLE_CONTRIBUTION_1, ANGLE_CONTRIBUTION_2), WIND_SPEED, WIND_HORIZONTAL_SPEED,
      WIND_GUST_WORLD_SCALE, 0.0, 1.0, vec2(0.0), vec4(0.0), 0.0, 0.0, 0.0, vec4(0.0), vec4(0.0));
  return pivot_painter_offset(material, time, unit_or_zero(wind_velocity), element_at(lookup), position, normal);
}
