#include "vertex_colours.glsl"

// The colours are in right-handed axes with y up. No importer turns them, so this does, once.
vec3 whole_offset(vec3 colour) { return (as_baked(colour).rbg - 0.5) * 2.0 * MAX_DISTANCE; }

// A morph has no pivots, so its offsets are shown.
vec3 plant_pivot(vec2 lookup, vec3 colour) { return 10.0 * colour; }
