#include "inputs.glsl"

// The runtime moves the bones. This bends the twigs that have none, and goes before the skinning.

// Four texels for each place on a twig: its offset for each unit of bend along x, y and z, and its arm. The first
// two alphas give its bone.
uniform sampler2D twig_texture;
// Each bone's `bend` from bough_pose(), row by row. The game writes it once a frame, as full floats.
uniform sampler2D bend_texture;

#include "turns.glsl"

vec4 twig_texel(int index) {
  int width = textureSize(twig_texture, 0).x;
  return texelFetch(twig_texture, ivec2(index % width, index / width), 0);
}

vec3 plant_offset(vec3 position, vec2 lookup, vec3 colour, inout vec3 normal) {
  int first = 4 * index_at(lookup);
  vec4 per_x = twig_texel(first);
  vec4 per_y = twig_texel(first + 1);
  int bone = int(per_x.w + 0.5) + 1024 * int(per_y.w + 0.5);
  int width = textureSize(bend_texture, 0).x;
  vec3 bend = texelFetch(bend_texture, ivec2(bone % width, bone / width), 0).xyz;
  vec3 straight = bend.x * per_x.xyz + bend.y * per_y.xyz + bend.z * twig_texel(first + 2).xyz;
  // It swings round its arm, so that it neither stretches nor folds over.
  vec3 arm = twig_texel(first + 3).xyz;
  return blend_time * ((arm + straight) / sqrt(1.0 + dot(straight, straight) / (dot(arm, arm) + 1e-8)) - arm);
}
