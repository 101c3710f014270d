// Bough's modal model: the two ends of each segment move by a weighted sum of shapes, and a vertex rides on
// its segment. Any axes and unit of length will do, if the mesh and the texture share them.
// It needs two whole numbers: shape_segments, and shape_term_count.

#include "turns.glsl"

// Row by row, each segment's start and end at rest; then the offsets of those in each shape in turn, with the
// segment's roll about its own axis (rad) in the alpha of its start. At rest, that alpha plus 2048 times the end's
// is the segment's link: 1 if it is held to its length, plus twice (its parent + 1) if one before it is.
uniform sampler2D shape_texture;

// Set once a frame, from the model's filters.
uniform vec2 shape_terms[20];  // a shape's number, and its amount

struct Segment {
  vec3 start;
  vec3 end;
  float roll;
  float link;
};

// Shape -1 is the tree at rest.
Segment read_segment(int shape, int segment) {
  int width = textureSize(shape_texture, 0).x;  // even
  int index = 2 * ((shape + 1) * shape_segments + segment);
  ivec2 texel = ivec2(index % width, index / width);
  Segment found;
  vec4 first = texelFetch(shape_texture, texel, 0);
  vec4 second = texelFetch(shape_texture, texel + ivec2(1, 0), 0);
  found.start = first.rgb;
  found.end = second.rgb;
  found.roll = first.a;
  found.link = first.a + 2048.0 * second.a;
  return found;
}

// What the least rotation from one unit vector to another adds to `v`.
vec3 swing_of(vec3 from, vec3 to, vec3 v) {
  vec3 axis = cross(from, to);
  vec3 sideways = cross(axis, v);
  return sideways + cross(axis, sideways) / max(1.0 + dot(from, to), 1e-4);
}

Segment sum_of_shapes(int segment) {
  Segment sum;
  sum.start = sum.end = vec3(0.0, 0.0, 0.0);
  sum.roll = sum.link = 0.0;
  for (int term = 0; term < shape_term_count; ++term) {
    Segment shape = read_segment(int(shape_terms[term].x), segment);
    sum.start += shape_terms[term].y * shape.start;
    sum.end += shape_terms[term].y * shape.end;
    sum.roll += shape_terms[term].y * shape.roll;
  }
  return sum;
}

float share_along(Segment rest, vec3 place) {
  vec3 span = rest.end - rest.start;
  return clamp(dot(place - rest.start, span) / max(dot(span, span), 1e-18), 0.0, 1.0);
}

// Shapes are straight, so their sum stretches or shortens what turns far. This is what undoes that at its end.
vec3 back_to_length(Segment rest, Segment moved) {
  vec3 span = rest.end - rest.start + moved.end - moved.start;
  return distance(rest.start, rest.end) * unit_or_zero(span) - span;
}

// The same for all that carry a segment.
vec3 shift_by_ancestors(Segment rest) {
  vec3 shift = vec3(0.0, 0.0, 0.0);
  Segment child = rest;
  for (int depth = 0; depth < 1024 && child.link >= 2.0; ++depth) {
    int parent = int(child.link) / 2 - 1;
    Segment bearer = read_segment(-1, parent);
    if (fract(0.5 * bearer.link) > 0.0)
      shift += share_along(bearer, child.start) * back_to_length(bearer, sum_of_shapes(parent));
    child = bearer;
  }
  return shift;
}

// The offset of a vertex at rest.
vec3 modal_offset(int segment, vec3 position, inout vec3 normal) {
  Segment rest = read_segment(-1, segment);
  Segment moved = sum_of_shapes(segment);
  if (fract(0.5 * rest.link) > 0.0) moved.end += back_to_length(rest, moved);
  vec3 span = rest.end - rest.start;
  float along = share_along(rest, position);
  vec3 from = unit_or_zero(span);
  vec3 to = unit_or_zero(span + moved.end - moved.start);
  vec3 arm = position - rest.start - along * span;
  vec3 rolled = vec3(0.0, 0.0, 0.0);
  add_turn(arm, from, moved.roll, rolled, normal);
  normal += swing_of(from, to, normal);
  return shift_by_ancestors(rest) + mix(moved.start, moved.end, along) + rolled + swing_of(from, to, arm + rolled);
}
