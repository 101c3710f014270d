#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/maps/heightmap.h"
#include "sim/import/maps/stem_map.h"
#include "sim/import/trees/tree_file.h"
#include "sim/import/trees/tree_format.h"
#include "sim/import/wind/measured_wind.h"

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

// Refuses the files that lie beside a mesh and are easily opened in its place, such as textures, saying what
// each is and which file to open instead.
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

struct MarkedKind {
  std::string_view mark, kind, mend;
};

constexpr auto marked_kinds = std::to_array<MarkedKind>({
    {"version https://git-lfs", "a Git LFS pointer",
     "run git lfs pull, to fetch the file that it stands for"},
    {"LASF", "a LAS or LAZ point cloud", mend_for_point_cloud},
    {"ASTM-E57", "an E57 point cloud", mend_for_point_cloud},
    {"# .PCD", "a PCD point cloud", mend_for_point_cloud},
    {"SIGNATURE QSMF", "arbor's own binary file", "save it as a table, with qsm_write(qsm, \"tree.csv\")"},
});

std::string mend_for_heightmap(const TreeSource& source) {
  return "Give a tree or an experiment, with --set terrain.heightmap=" + source.file().string();
}

}  // namespace

void refuse_other_binary_kinds(const TreeSource& source) {
  for (const auto& [mark, kind, mend] : marked_kinds) {
    if (source.bytes().starts_with(mark))
      source.refuse(fmt::format("this is {}, which Bough does not read; {}", kind, mend));
  }
  if (starts_as_tiff(source.bytes()))
    source.refuse("this is a TIFF, which looks like a heightmap and holds no tree. " +
                  mend_for_heightmap(source));
  refuse_mesh_companions(source);
}

std::optional<std::string> other_text_kind(TreeSource& source) {
  const std::string_view text = source.text();
  const std::string start = lower_case(text.substr(0, 2000));
  if (start.find("ncols") != std::string::npos && start.find("nrows") != std::string::npos)
    return "a heightmap, as an ESRI ASCII grid. " + mend_for_heightmap(source);
  if (start.starts_with("solid") && start.find("facet") != std::string::npos)
    return "an STL mesh. Save it as PLY, OBJ or glTF";
  if (const std::optional<int> line = stem_map_header_line(text)) {
    return fmt::format(
        "a stem map: line {} names where trees stand, but no cylinders. Plant it with an "
        "experiment that has the lines [[scatter]] and stem_map = \"{}\"",
        *line, source.file().filename().string());
  }
  if (looks_like_measured_wind(source.file())) return "a wind record, which belongs in wind.file";
  if (const std::optional<std::string> lack = lack_as_measured_wind(source.file()))
    return fmt::format("a wind record, but {}", *lack);
  return std::nullopt;
}

bool looks_like_point_cloud(std::string_view text) {
  const TableHeader row = find_row_of_numbers(text, 3);
  if (row.cells.empty() || !std::ranges::all_of(row.cells, [](const std::string& cell) {
        return cell.empty() || is_number(cell);
      }))
    return false;
  constexpr auto axes = std::to_array<TableColumn>({{"x"}, {"y"}, {"z"}});
  const TableHeader header = find_header(text, axes);
  if (header.matches < 3) return row.line == 1;
  return places_named(header.cells, {"radius", true, "parent parent_id"}).empty();
}

}  // namespace bough
