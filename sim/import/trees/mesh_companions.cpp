#include "sim/import/trees/mesh_companions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace bough {
namespace {

constexpr auto mesh_endings = std::to_array<std::string_view>({".glb", ".gltf", ".fbx", ".obj", ".xml"});

// The format has no mark, so this goes by what its header may hold.
bool is_tga(std::string_view bytes) {
  constexpr std::size_t tga_header_bytes = 18;
  if (bytes.size() < tga_header_bytes) return false;
  const auto is_among = [&](std::size_t at, std::initializer_list<char> values) {
    return std::ranges::count(values, bytes[at]) > 0;
  };
  return is_among(1, {0, 1}) && is_among(2, {1, 2, 3, 9, 10, 11}) && is_among(16, {8, 15, 16, 24, 32});
}

std::optional<std::string_view> companion_kind(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 4096);
  const auto has = [&](std::string_view mark) { return start.find(mark) != std::string_view::npos; };
  if (bytes.starts_with("v/1\x01"))
    return "an OpenEXR image, such as the pivot texture of a Pivot Painter bake";
  if (is_tga(bytes)) return "a TGA image, such as the axis texture of a Pivot Painter bake";
  if (bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff")) return "an image";
  if (has("\"JointName\"") || has("\"SimulationGroups\""))
    return "Unreal's Dynamic Wind settings for the bones of a tree";
  if (bytes.starts_with("newmtl ") || has("\nnewmtl ")) return "the list of an OBJ file's materials";
  return std::nullopt;
}

// The mesh in the same folder whose name starts most like the file's, if one is much like it.
std::optional<std::filesystem::path> mesh_beside(const std::filesystem::path& file) {
  const std::string own = lower_case(file.stem().string());
  std::optional<std::filesystem::path> best;
  std::ptrdiff_t most_shared = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(file.has_parent_path() ? file.parent_path() : ".", error),
       end;
       entry != end; entry.increment(error)) {
    const std::filesystem::path& other = entry->path();
    if (std::ranges::count(mesh_endings, lower_case(other.extension().string())) == 0 ||
        other.filename() == file.filename())
      continue;
    const std::string name = lower_case(other.stem().string());
    const auto shared = std::ranges::mismatch(name, own).in1 - name.begin();
    if (2 * shared < std::ssize(name) || shared < most_shared || (shared == most_shared && best < other))
      continue;
    most_shared = shared;
    best = other;
  }
  return best;
}

}  // namespace

void refuse_mesh_companions(const TreeSource& source) {
  if (source.bytes().starts_with("BLENDER"))
    source.refuse("this is Blender's own file; export the plant from it as glTF (.glb), and open that");
  const std::optional<std::string_view> kind = companion_kind(source.bytes());
  if (!kind) return;
  const std::optional<std::filesystem::path> mesh = mesh_beside(source.file());
  if (!mesh && source.bytes().starts_with("\x89PNG")) {
    source.refuse(fmt::format(
        "this is an image, and holds no tree. If it is a heightmap, give a tree or an experiment with --set "
        "terrain.heightmap={}; if it is a texture, open the mesh that it belongs to",
        source.file().string()));
  }
  source.refuse(fmt::format("this is {}, and holds no tree; open {}", *kind,
                            mesh ? fmt::format("{}, which lies beside it", mesh->filename().string())
                                 : "the mesh that it belongs to (glTF, FBX, OBJ, PLY or SpeedTree XML)"));
}

}  // namespace bough
