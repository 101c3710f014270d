// What the shaders share.

// The number that a UV stands for: a texel of a grid 1024 wide.
int index_at(vec2 uv) { return int(uv.x * 1024.0) + 1024 * int(uv.y * 1024.0); }

vec3 unit_or_zero(vec3 v) { return v / max(length(v), 1e-18); }

// What a unit quaternion's turn adds to a vector.
vec3 added_by(vec4 turn, vec3 v) { return 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }

// Adds a turn by `angle` (rad) about a pivot to a vertex's offset, and turns its normal. `arm` leads from the
// pivot to the vertex at rest.
void add_turn(vec3 arm, vec3 axis, float angle, inout vec3 offset, inout vec3 normal) {
  float sine = sin(0.5 * angle);
  vec2 terms = 2.0 * sine * vec2(cos(0.5 * angle), sine);
  vec3 sideways = cross(axis, arm);
  offset += terms.x * sideways + terms.y * cross(axis, sideways);
  sideways = cross(axis, normal);
  normal += terms.x * sideways + terms.y * cross(axis, sideways);
}
