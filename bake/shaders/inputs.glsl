uniform float time;          // s
uniform vec3 wind_velocity;  // m/s, 10 m above the ground or at the height that the bake was told
uniform float blend_time;    // from 0, at rest, to 1
