// A plant's elements, as Pivot Painter 2's two textures hold them. Lengths are in cm, in the mesh's own axes.

uniform sampler2D pivot_texture;  // rgb: the pivot; a: the half float whose bits are the parent + 1024
uniform sampler2D axis_texture;   // rgb: (XVector + 1) / 2; a: the extent over 2048 cm

struct Element {
  vec3 pivot;
  vec3 xvector;
  float extent;
};

ivec2 texel_of(int element) {
  int width = textureSize(pivot_texture, 0).x;
  return ivec2(element % width, element / width);
}

// From a vertex's second UV set.
int element_at(vec2 uv) {
  ivec2 size = textureSize(pivot_texture, 0);
  ivec2 texel = ivec2(uv * vec2(size));
  return texel.y * size.x + texel.x;
}

Element read_element(int element) {
  vec4 axis = texelFetch(axis_texture, texel_of(element), 0);
  Element found;
  found.pivot = texelFetch(pivot_texture, texel_of(element), 0).rgb;
  found.xvector = normalize(2.0 * axis.rgb - 1.0);
  found.extent = 2048.0 * axis.a;
  return found;
}

// A root is its own parent. A float's exponent is biased by 112 more than a half's.
int parent_of(int element) {
  uint bits = floatBitsToUint(texelFetch(pivot_texture, texel_of(element), 0).a);
  return (int(bits) >> 13) - (112 << 10) - 1024;
}

// The element's ancestor on each of the four levels, from the root down to itself; then -1.
ivec4 lineage_of(int element) {
  ivec4 lineage = ivec4(element, -1, -1, -1);
  for (int climbed = 0; climbed < 3; ++climbed) {
    int parent = parent_of(lineage.x);
    if (parent == lineage.x) break;
    lineage = ivec4(parent, lineage.xyz);
  }
  return lineage;
}
