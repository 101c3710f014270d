// How a plant answers the wind's strength, from a table that was taken from the physics.

// At a speed (m/s). The table has the rises from 0 to 1, 2, 3, 5, 7, 9, 12, 15, 20, 25, 32 and 40 m/s.
float at_speed(float speed, vec4 light, vec4 fresh, vec4 storm) {
  return dot(light, clamp((speed - vec4(0.0, 1.0, 2.0, 3.0)) / vec4(1.0, 1.0, 1.0, 2.0), 0.0, 1.0)) +
         dot(fresh, clamp((speed - vec4(5.0, 7.0, 9.0, 12.0)) / vec4(2.0, 2.0, 3.0, 3.0), 0.0, 1.0)) +
         dot(storm, clamp((speed - vec4(15.0, 20.0, 25.0, 32.0)) / vec4(5.0, 5.0, 7.0, 8.0), 0.0, 1.0));
}

// From rest, through the offset in the wind that was baked, to that in a gale. `strength` is 1 in the first
// of those, and `gale_strength` in the second.
vec3 between_winds(float strength, float gale_strength, vec3 baked, vec3 in_gale) {
  float beyond = clamp((strength - 1.0) / max(gale_strength - 1.0, 1e-3), 0.0, 1.15);
  return mix(min(strength, 1.0) * baked, in_gale, beyond);
}
