// Pivot Painter 2's foliage motion, in Unreal's axes. Each vec4 has a value for each level.
// It needs vec3 wind_at(int element): m/s in the mesh's axes, as a constant or from a wind field.

#include "turns.glsl"
#include "pivots.glsl"

uniform sampler2D noise_texture;  // rgb: jitter; a: gusts. Bilinear, and it repeats

struct PivotPainterMaterial {
  vec4 animate_level;
  vec4 max_rotation;  // turns
  vec4 wind_angle_offset;
  vec4 dampening_radius_multiplier;
  vec4 random_rotation_influence;
  vec4 random_rotation_change_rate;
  vec4 shelter_dot_product_bias;
  vec4 shelter_dot_product_modulation;
  vec4 local_wind_scale;
  vec4 angle_contribution[3];  // of each level's angle to those below it
  float wind_speed;            // tiles of noise a second
  float wind_horizontal_speed;
  float wind_gust_world_scale;  // cm
  // Not Unreal's. Above zero, gusts come from wind_at() instead of the noise.
  float gust_exponent;
  float reference_speed;  // m/s
  // Not Unreal's either, and all zero for what Unreal's does.
  vec2 gust_heading;  // along which the noise lies, so that it keeps its place when the plant or the wind turns
  vec4 most_turns;    // toward which each level's turn levels off
  float haste;        // from 0 to 1: how far the gusts are blended toward some that are 2.5 times as quick
  float carrying;     // from 0 to 1: how far each level carries the next and keeps its length, as large turns need
  float streaming;    // from 0 to 1: how far what hangs is a strand, which swings from its top and is not tilted with it
  vec4 riding;        // from 0 to 1: how far what a level carries rides on it whole, and is not bent with it
  vec4 tilting;       // from 0 to 1: how far a level's cross-sections turn with its tangent, and are not sheared
};

float gust_of(PivotPainterMaterial material, int element, vec2 place, vec2 drifted) {
  if (material.gust_exponent <= 0.0) {
    float gust = textureLod(noise_texture, fract(place), 0.0).a;
    if (material.haste <= 0.0) return gust;
    float quick = textureLod(noise_texture, fract(place + 1.5 * drifted), 0.0).a;
    return 0.505 + (mix(gust, quick, material.haste) - 0.505) / length(vec2(material.haste, 1.0 - material.haste));
  }
  vec3 wind = wind_at(element) / material.reference_speed;
  return 0.505 * pow(dot(wind, wind) + 1e-12, 0.5 * material.gust_exponent);
}

float hang_of(Element element) { return smoothstep(0.8, 0.95, -element.xvector.z); }

// The offset (cm) of a vertex at rest, at `time` (s). `wind` is a unit vector.
vec3 pivot_painter_offset(PivotPainterMaterial material, float time, vec3 wind, int own_element, vec3 position,
                          inout vec3 normal) {
  ivec4 lineage = lineage_of(own_element);
  vec3 along = dot(material.gust_heading, material.gust_heading) > 0.0 ? vec3(material.gust_heading, 0.0) : wind;
  vec3 side = unit_or_zero(cross(vec3(0.0, 0.0, 1.0), along));
  vec4 carried = vec4(0.0, 0.0, 0.0, 1.0);    // the turn of the levels so far
  vec4 inherited = vec4(0.0, 0.0, 0.0, 0.0);  // turns
  vec3 offset = vec3(0.0, 0.0, 0.0);
  int strand = 0;  // the first level that hangs
  float hang = 0.0;
  vec3 dangle = vec3(0.0, 0.0, 0.0);  // from its pivot
  for (int depth = 1; depth < 4; ++depth) {
    if (material.streaming <= 0.0 || lineage[depth] < 0 || hang > 0.0) break;
    Element below = read_element(lineage[depth]);
    strand = depth;
    hang = material.streaming * hang_of(below);
    dangle = position - below.pivot;
  }
  for (int level = 0; level < 4; ++level) {
    if (lineage[level] < 0) break;
    if (level == strand) {
      // What half hangs has been moved half way to where the whole turn takes it, which would shorten it. It
      // takes half the turn instead.
      vec4 eased = normalize(mix(carried, vec4(0.0, 0.0, 0.0, 1.0), hang));
      offset += material.carrying * (added_by(eased, dangle) - (1.0 - hang) * added_by(carried, dangle));
      carried = eased;
    }
    if (material.animate_level[level] == 0.0) continue;
    Element element = read_element(lineage[level]);
    vec3 tip = element.pivot + element.extent * element.xvector;
    vec2 drift = vec2(material.wind_speed * material.local_wind_scale[level], material.wind_horizontal_speed);
    vec2 place = time * drift + vec2(dot(along, tip), dot(side, tip)) / material.wind_gust_world_scale;
    vec3 noise = textureLod(noise_texture, fract(place / material.random_rotation_change_rate[level]), 0.0).rgb;

    float downwind = dot(wind, element.xvector);
    float trailing = max(downwind, 0.0);
    vec3 droop = vec3(0.0, 0.0, -0.2 * trailing * trailing * trailing * trailing * trailing);
    vec3 axis = cross(element.xvector, wind + droop) + material.random_rotation_influence[level] * (noise - 0.5);
    float shelter = (downwind + material.shelter_dot_product_bias[level]) *
                    material.shelter_dot_product_modulation[level];
    float gust = material.wind_angle_offset[level] + gust_of(material, lineage[level], place, time * drift);
    float turns = (inherited[level] + material.max_rotation[level] * gust) * shelter;
    float room = material.most_turns[level] / 3.0;
    if (room > 0.0 && abs(turns) > 2.0 * room) turns = sign(turns) * room * (2.0 + tanh(min(abs(turns) / room - 2.0, 10.0)));
    if (level < 3) inherited += turns * material.angle_contribution[min(level, 2)];

    vec3 held = level < strand ? position - hang * dangle : position;
    int next = level < 3 ? lineage[min(level + 1, 3)] : -1;
    float riding = next >= 0 ? material.riding[level] : 0.0;
    vec3 joint = held;
    if (riding > 0.0) {
      Element rider = read_element(next);
      joint = mix(held, rider.pivot, riding);
    }
    vec3 arm = joint - element.pivot;
    float reach = max(material.dampening_radius_multiplier[level] * element.extent, 1e-6);
    float ramp = clamp(dot(arm, element.xvector) / reach, 0.0, 1.0);
    float power = level == strand ? 1.0 - 0.5 * hang : 1.0;
    // A strand's tip turns as far as before, but it curves nearer its top.
    if (power < 1.0) ramp *= pow(max(dot(arm, element.xvector) / max(element.extent, 1e-6), 1e-6), power - 1.0);
    float angle = 6.283185307 * turns * ramp;
    axis = unit_or_zero(axis);
    // An arc's tangent leans further than its chord, by this. A twist makes no arc.
    vec3 lean = power * angle * (axis - dot(axis, element.xvector) * element.xvector);
    // And the chord is shorter than the arc.
    float shortening = material.carrying * dot(lean, lean) / (2.0 + 4.0 * power + 0.7 * dot(lean, lean));
    if (ramp >= 1.0) lean = vec3(0.0, 0.0, 0.0);
    vec3 ahead = dot(arm, element.xvector) * element.xvector;
    vec3 own = -shortening * ahead;
    vec3 tilted = normal;
    add_turn(ahead + own, axis, angle, own, tilted);
    vec3 section = angle * axis + material.tilting[level] * lean;
    add_turn(arm - ahead, unit_or_zero(section), length(section), own, tilted);
    // A rider turns with the tangent.
    vec3 whole = angle * axis + riding * lean;
    axis = unit_or_zero(whole);
    angle = length(whole);
    tilted = normal;
    add_turn(held - joint, axis, angle, own, tilted);
    normal = mix(tilted, normal, level < strand ? hang : 0.0);
    offset += own + material.carrying * added_by(carried, own);
    vec4 turn = vec4(sin(0.5 * angle) * axis, cos(0.5 * angle));
    carried = vec4(carried.w * turn.xyz + turn.w * carried.xyz + cross(carried.xyz, turn.xyz),
                   carried.w * turn.w - dot(carried.xyz, turn.xyz));
  }
  return offset;
}
