// A vertex of a plant at rest, and its leaf's flutter.

uniform sampler2D flutter_noise;
uniform float noise_period;

struct Rest {
  vec3 position, normal, pivot, midrib;
  vec2 uv;
  float openness, element, level, flutter_scale, chance;
  ivec4 carriers;
  vec4 weights;
};

layout(location = 0) in vec4 position_and_openness;
layout(location = 1) in vec3 rest_normal;
layout(location = 2) in vec4 uv_element_and_level;
layout(location = 3) in ivec4 carriers;
layout(location = 4) in vec4 carrier_weights;
layout(location = 5) in vec4 pivot_and_flutter_scale;
layout(location = 6) in vec4 midrib_and_chance;

Rest read_rest() {
  return Rest(position_and_openness.xyz, rest_normal, pivot_and_flutter_scale.xyz, midrib_and_chance.xyz,
              uv_element_and_level.xy, position_and_openness.w, uv_element_and_level.z, uv_element_and_level.w,
              pivot_and_flutter_scale.w, midrib_and_chance.w, carriers, carrier_weights);
}


// By Cayley's formula, about `half_turn` by twice the arc tangent of its length.
vec3 turned_by(vec3 half_turn, vec3 v) {
  return v + 2.0 / (1.0 + dot(half_turn, half_turn)) * cross(half_turn, v + cross(half_turn, v));
}

// A leaf twists about its midrib, and flaps half as far. `amplitude` is in rad.
Rest fluttered(Rest rest, float phase, float amplitude) {
  if (rest.flutter_scale == 0.0) return rest;
  vec2 noise = textureLod(flutter_noise, vec2(phase / noise_period + rest.chance, 0.5), 0.0).xy;
  vec3 hinge = vec3(-rest.midrib.y, rest.midrib.x, 0.0);
  vec3 half_turn = 0.5 * rest.flutter_scale * amplitude * (noise.x * rest.midrib + 0.5 * noise.y * hinge);
  rest.position = rest.pivot + turned_by(half_turn, rest.position - rest.pivot);
  rest.normal = turned_by(half_turn, rest.normal);
  return rest;
}
