// FBX from 2011 on, binary or ASCII. Assimp takes what there is of a file that is cut short, so that is
// checked here.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

constexpr std::size_t version_offset = 23;
constexpr std::uint64_t oldest_version = 7100;
constexpr std::uint64_t first_wide_version = 7500;  // from which offsets have 64 bits

bool is_binary(const TreeSource& source) { return source.bytes().starts_with("Kaydara FBX"); }

double resemblance(TreeSource& source) {
  const std::string_view start = source.bytes().substr(0, 2048);
  const auto has = [&](std::string_view mark) { return start.find(mark) != std::string_view::npos; };
  return is_binary(source) || has("; FBX ") || has("FBXHeaderExtension:") ? 1 : 0;
}

[[noreturn]] void refuse_as_short(const TreeSource& source, std::string_view evidence) {
  source.refuse(fmt::format("the file is cut short: {}; copy or export it again", evidence));
}

// Each record at the top starts with the offset of the next, and an empty one ends them.
void check_entries(const TreeSource& source) {
  const std::string_view bytes = source.bytes();
  const auto number_at = [&](std::uint64_t offset, std::size_t width) {
    if (offset > bytes.size() || width > bytes.size() - offset)
      refuse_as_short(source,
                      fmt::format("it has {} bytes, but its records go on past {}", bytes.size(), offset));
    std::uint64_t number = 0;
    std::memcpy(&number, bytes.data() + offset, width);
    return number;
  };
  const std::uint64_t version = number_at(version_offset, 4);
  if (version < oldest_version)
    source.refuse(
        fmt::format("this is version {} of FBX; export it as FBX 2011 or later, or as glTF", version));
  const std::size_t width = version < first_wide_version ? 4 : 8;
  for (std::uint64_t at = version_offset + 4; number_at(at, width) != 0;) {
    const std::uint64_t next = number_at(at, width);
    if (next <= at) source.refuse(fmt::format("the record at byte {} is damaged; export it again", at));
    at = next;
  }
}

void check_text(const TreeSource& source, std::string_view text) {
  int depth = 0;
  char closer = 0;  // of the string or comment that is open
  for (const char letter : text) {
    if (closer != 0) {
      if (letter == closer) closer = 0;
    } else if (letter == '"' || letter == ';') {
      closer = letter == '"' ? '"' : '\n';
    } else if (letter == '{' || letter == '}') {
      depth += letter == '{' ? 1 : -1;
    }
  }
  if (depth > 0) refuse_as_short(source, "a block never closes");
  if (const std::size_t last = text.rfind("Connections:");
      last == std::string_view::npos || text.find('}', last) == std::string_view::npos)
    refuse_as_short(source, "it ends before its Connections");
}

// Assimp keeps nothing of what kind of object a model is.
std::set<std::string> names_of_lod_groups(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  constexpr std::size_t longest_name = 255;
  std::set<std::string> names;
  const std::string_view mark = is_binary ? "\0\1ModelS\10\0\0\0LodGroup"sv : R"(", "LodGroup")"sv;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    const std::string_view before = bytes.substr(at - min(at, longest_name), min(at, longest_name));
    // In binary, the name follows the high bytes of its length.
    const std::string_view start = is_binary ? "\0"sv : "\"Model::"sv;
    if (const std::size_t found = before.rfind(start); found != std::string_view::npos)
      names.insert(printable(before.substr(found + start.size())));
  }
  return names;
}

// The children of such a group are its levels, the finest first.
void number_levels(const std::set<std::string>& groups, std::vector<MeshObject>& objects) {
  std::vector<int> children(objects.size());
  for (MeshObject& object : objects) {
    if (object.parent >= 0 && groups.contains(objects[object.parent].name))
      object.level = children[object.parent]++;
  }
}

MeshModel read_fbx(TreeSource& source) {
  if (is_binary(source)) {
    check_entries(source);
  } else {
    check_text(source, source.text());
  }
  const std::string_view bytes = is_binary(source) ? source.bytes() : source.text();
  MeshModel model = read_with_assimp(source, bytes, "fbx");
  MeshOutline& outline = model.surface.outline;
  number_levels(names_of_lod_groups(bytes, is_binary(source)), outline.objects);
  if (bytes.find("KeyValueFloat") != std::string_view::npos) outline.left_out.emplace_back("animation");
  if (bytes.find("Thresholds|Level") != std::string_view::npos)
    outline.left_out.emplace_back("the distances of its LOD groups");
  return model;
}

}  // namespace

extern constinit const TreeFormat fbx_format{
    .name = "FBX", .hallmark = "a mesh, binary or ASCII", .resemblance = resemblance, .read_mesh = read_fbx};

}  // namespace bough
