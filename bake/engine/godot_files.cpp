#include "bake/engine/godot_files.h"

#include <fmt/core.h>

#include "bake/engine/godot_shader.h"
#include "bake/shader_inputs.h"

namespace bough {
namespace {

std::string godot_shader_of(const Asset& asset) {
  std::string text(shipped_file("godot_material"));
  const auto fill = [&](std::string_view mark, std::string_view code) {
    text.replace(text.find(mark), mark.size(), code);
  };
  fill("$FLUTTER",
       asset.leaf_uv_set
           ? "  vec2 leaf = (vec2(mod(COLOR.a, 1024.0), floor(COLOR.a / 1024.0)) + 0.5) / 1024.0;\n"
             "  position += plant_flutter(position, leaf, normal);\n"
           : "");
  fill("$OFFSET", asset.has_fronds() ? "plant_frond_offset(position, UV2, COLOR.rgb, leaf, normal)"
                                     : "plant_offset(position, UV2, COLOR.rgb, normal)");
  fill("$FUNCTIONS", as_godot_functions(asset.files.at(asset.shader_file())));
  return text;
}

// Its paths are relative, so that it works in any folder.
std::string godot_material_of(const Asset& asset, const Vec3& wind) {
  std::string links = fmt::format("[ext_resource path=\"{}.shader\" type=\"Shader\" id=1]\n", asset.name);
  std::string values = fmt::format("shader_param/world_wind = Vector3( {:.6g}, {:.6g}, {:.6g} )\n",
                                   wind.x + 0, wind.z + 0, 0 - wind.y);
  for (int id = 2; const auto& [file, texture] : asset.textures) {
    links += fmt::format("[ext_resource path=\"{}\" type=\"Texture\" id={}]\n", file, id);
    values += fmt::format("shader_param/{} = ExtResource( {} )\n", texture.name, id++);
  }
  return fmt::format(
      "[gd_resource type=\"ShaderMaterial\" format=2]\n\n{}\n[resource]\nshader = ExtResource( 1 )\n{}",
      links, values);
}

// By default Godot paints over texels of low alpha, and compresses a texture once it sees it used in 3D.
std::string texture_settings(const FloatTexture& texture) {
  return fmt::format(R"([remap]

importer="texture"
type="StreamTexture"

[params]

compress/mode=3
flags/repeat={}
flags/filter={}
flags/mipmaps=false
flags/srgb=0
process/fix_alpha_border=false
detect_3d=false
)",
                     texture.is_filtered ? 1 : 0, texture.is_filtered);
}

// Godot replaces `path`, but with none it may import the scene before the textures. The script's path cannot
// be relative. By default Godot would resample an animation at 15 frames a second, and thin its keys.
std::string scene_settings(const Asset& asset) {
  return fmt::format(R"([remap]

importer="scene"
type="PackedScene"
path="res://bough/{0}/godot_import.gd"

[params]

nodes/custom_script="res://bough/{0}/godot_import.gd"
materials/storage=0
animation/fps={1:g}
animation/optimizer/enabled=false
)",
                     asset.name, asset.armature ? asset.armature->rate : 30);
}

}  // namespace

void add_godot_files(const Vec3& wind, Asset& asset) {
  if (asset.files.contains(asset.shader_file())) {
    asset.files[asset.name + ".shader"] = godot_shader_of(asset);
    asset.files[asset.name + ".tres"] = godot_material_of(asset, wind);
  }
  asset.files[asset.mesh_file() + ".import"] = scene_settings(asset);
  for (const auto& [file, texture] : asset.textures)
    asset.files[file + ".import"] = texture_settings(texture);
  asset.files["godot_import.gd"] = shipped_file("godot_import");
}

}  // namespace bough
