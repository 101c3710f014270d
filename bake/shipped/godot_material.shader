// A plant's motion for Godot 3, which Bough made from the bake's GLSL. HOWTO.md says how to use it.
shader_type spatial;
render_mode cull_disabled;

uniform vec3 world_wind;  // m/s
uniform float time_scale = 1.0;
uniform float time_offset;  // s

uniform vec4 albedo : hint_color = vec4(1.0);
uniform sampler2D albedo_texture : hint_albedo;
uniform sampler2D normal_texture : hint_normal;
uniform float normal_scale;
uniform float roughness : hint_range(0, 1) = 1.0;
uniform float alpha_cutoff : hint_range(0, 1);

// From here to vertex(), lengths are in cm, in the mesh's own axes as Unreal has them.
$FUNCTIONS
void vertex() {
  time = TIME * time_scale + time_offset;
  mat3 axes = mat3(normalize(WORLD_MATRIX[0].xyz), normalize(WORLD_MATRIX[1].xyz), normalize(WORLD_MATRIX[2].xyz));
  wind_velocity = (world_wind * axes).xzy;
  object_position = 100.0 * WORLD_MATRIX[3].xzy;

  vec3 position = 100.0 * VERTEX.xzy;
  vec3 normal = NORMAL.xzy;
$FLUTTER  position += $OFFSET;
  VERTEX = 0.01 * position.xzy;
  NORMAL = normalize(normal.xzy);
}

void fragment() {
  vec4 colour = albedo * texture(albedo_texture, UV);
  if (colour.a < alpha_cutoff) discard;
  ALBEDO = colour.rgb;
  ROUGHNESS = roughness;
  NORMALMAP = texture(normal_texture, UV).rgb;
  NORMALMAP_DEPTH = normal_scale;
}
