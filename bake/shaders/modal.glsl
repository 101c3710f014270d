// Bough's modal model: the two ends of each segment move by a weighted sum of shapes, and a vertex rides on
// its segment. Any axes and unit of length will do, if the mesh and the texture share them.
// It needs two whole numbers: shape_segments, and shape_term_count.

#include "turns.glsl"

// Row by row, each segment's start and end at rest; then the offsets of those in each shape in turn, with the
// segment's roll about its own axis (rad) in the alpha of its start.
uniform sampler2D shape_texture;

// Set once a frame, from the model's filters.
uniform vec2 shape_terms[20];  // a shape's number, and its amount

struct Segment {
  vec3 start;
  vec3 end;
  float roll;
};

// Shape -1 is the tree at rest.
Segment read_segment(int shape, int segment) {
  int width = textureSize(shape_texture, 0).x;  // even
  int index = 2 * ((shape + 1) * shape_segments + segment);
  ivec2 texel = ivec2(index % width, index / width);
  Segment found;
  vec4 first = texelFetch(shape_texture, texel, 0);
  found.start = first.rgb;
  found.roll = first.a;
  found.end = texelFetch(shape_texture, texel + ivec2(1, 0), 0).rgb;
  return found;
}

// What the least rotation from one unit vector to another adds to `v`.
vec3 swing_of(vec3 from, vec3 to, vec3 v) {
  vec3 axis = cross(from, to);
  vec3 sideways = cross(axis, v);
  return sideways + cross(axis, sideways) / max(1.0 + dot(from, to), 1e-4);
}

// The offset of a vertex at rest.
vec3 modal_offset(int segment, vec3 position, inout vec3 normal) {
  Segment moved;
  moved.start = moved.end = vec3(0.0, 0.0, 0.0);
  moved.roll = 0.0;
  for (int term = 0; term < shape_term_count; ++term) {
    Segment shape = read_segment(int(shape_terms[term].x), segment);
    moved.start += shape_terms[term].y * shape.start;
    moved.end += shape_terms[term].y * shape.end;
    moved.roll += shape_terms[term].y * shape.roll;
  }
  Segment rest = read_segment(-1, segment);
  vec3 span = rest.end - rest.start;
  float along = clamp(dot(position - rest.start, span) / max(dot(span, span), 1e-18), 0.0, 1.0);
  vec3 from = unit_or_zero(span);
  vec3 to = unit_or_zero(span + moved.end - moved.start);
  vec3 arm = position - rest.start - along * span;
  vec3 rolled = vec3(0.0, 0.0, 0.0);
  add_turn(arm, from, moved.roll, rolled, normal);
  normal += swing_of(from, to, normal);
  return mix(moved.start, moved.end, along) + rolled + swing_of(from, to, arm + rolled);
}
