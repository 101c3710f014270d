// FBX from 2011 on, binary or ASCII. Assimp takes what there is of a file that is cut short, so that is
// checked here.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/table.h"
#include "core/text.h"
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
  auto version = static_cast<std::uint32_t>(number_at(version_offset, 4));
  // As a PowerPC wrote it.
  if (bytes[version_offset - 1] == 1) version = __builtin_bswap32(version);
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

// That of the model whose record has its name just before `end`.
std::optional<std::string> model_name_before(std::string_view bytes, std::size_t end, bool is_binary) {
  using namespace std::string_view_literals;
  constexpr std::size_t longest_name = 255;
  const std::string_view before = bytes.substr(end - min(end, longest_name), min(end, longest_name));
  // In binary, the name follows the high bytes of its length.
  const std::string_view start = is_binary ? "\0"sv : "\"Model::"sv;
  const std::size_t found = before.rfind(start);
  if (found == std::string_view::npos) return std::nullopt;
  return printable(before.substr(found + start.size()));
}

// Assimp keeps nothing of what kind of object a model is.
std::set<std::string> names_of_lod_groups(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  std::set<std::string> names;
  const std::string_view mark = is_binary ? "\0\1ModelS\10\0\0\0LodGroup"sv : R"(", "LodGroup")"sv;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    if (const auto name = model_name_before(bytes, at, is_binary)) names.insert(*name);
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

// Takes the next text of a property's record off the front; empty if there is none.
std::string_view take_text(std::string_view& rest, bool is_binary) {
  std::size_t start = rest.substr(0, 4).find('"') + 1;
  std::size_t length = rest.find('"', start) - start;
  if (std::uint32_t stated = 0; is_binary && rest.size() > sizeof stated) {
    std::memcpy(&stated, rest.data() + 1, sizeof stated);
    start = rest.front() == 'S' ? 1 + sizeof stated : 0;
    length = stated;
  }
  if (start == 0 || length >= rest.size() - start) return rest = {};
  const std::string_view text = rest.substr(start, length);
  rest.remove_prefix(start + length + (is_binary ? 0 : 1));
  return text;
}

// What Assimp does not pass on of the records of properties.
struct PropertyMarks {
  std::set<std::string> user_properties;  // whose flags have a U
  std::set<std::string> hidden_models;
};

bool is_exporters_own(std::string_view property) {
  return is_among(property, "currentUVSet lockInfluenceWeights liw filmboxTypeID MaxHandle NurbsSetIndex") ||
         property.starts_with("mr ");
}

bool starts_with_zero(std::string_view value, bool is_binary) {
  using namespace std::string_view_literals;
  if (is_binary) return value.starts_with("D\0\0\0\0\0\0\0\0"sv);
  return value.starts_with(',') && parse_number(trimmed(value.substr(1, value.find('\n') - 1))) == 0;
}

PropertyMarks marks_of_properties(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  constexpr std::size_t longest = 1024;  // bytes, up to the flags
  const std::string_view mark = is_binary ? "\1P" : "P:";
  PropertyMarks marks;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    std::string_view rest = bytes.substr(at + mark.size(), longest);
    std::array<std::string_view, 4> texts;  // name, type, label and flags
    for (std::string_view& text : texts) text = take_text(rest, is_binary);
    if (texts.back().find('U') != std::string_view::npos && !is_exporters_own(texts.front()))
      marks.user_properties.insert(printable(texts.front()));
    if (texts.front() != "Visibility" || !starts_with_zero(rest, is_binary)) continue;
    constexpr std::size_t longest_model = 1 << 14;  // bytes
    const std::string_view before = bytes.substr(at - min(at, longest_model), min(at, longest_model));
    const std::size_t model = before.rfind(is_binary ? "\0\1ModelS"sv : "\"Model::"sv);
    if (model == std::string_view::npos) continue;
    const std::size_t end = is_binary ? model : min(before.find('"', model + 1), before.size());
    if (const auto name = model_name_before(before, end, is_binary)) marks.hidden_models.insert(*name);
  }
  return marks;
}

// Of each object's properties, keeps the artist's own as its extras, and whether it is hidden.
void keep_user_properties(const PropertyMarks& marks, MeshOutline& outline) {
  std::set<std::string> unkept = marks.user_properties;
  for (MeshObject& object : outline.objects) {
    if (object.gltf.empty()) continue;
    const nlohmann::json all = nlohmann::json::parse(object.gltf)["node"]["extras"];
    nlohmann::json node = nlohmann::json::object();
    for (const auto& [name, value] : all.items()) {
      // Assimp's name for the text that 3ds Max lets an artist type.
      const bool is_typed =
          name == "UserProperties" && value.is_string() && !value.get<std::string>().empty();
      if (marks.user_properties.contains(name) || is_typed) node["extras"][name] = value;
      unkept.erase(is_typed ? "UDP3DSMAX" : name);
    }
    if (marks.hidden_models.contains(object.name))
      node["extensions"]["KHR_node_visibility"]["visible"] = false;
    object.gltf = nlohmann::json{{"node", node}}.dump();
  }
  if (unkept.empty()) return;
  outline.left_out.push_back(fmt::format("{} custom {} of materials, mesh data or bones, such as {}",
                                         unkept.size(), unkept.size() == 1 ? "property" : "properties",
                                         in_quotes(*unkept.begin())));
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
  keep_user_properties(marks_of_properties(bytes, is_binary(source)), outline);
  if (bytes.find("KeyValueFloat") != std::string_view::npos) outline.left_out.emplace_back("animation");
  if (bytes.find("Thresholds|Level") != std::string_view::npos)
    outline.left_out.emplace_back("the distances of its LOD groups");
  return model;
}

}  // namespace

extern constinit const TreeFormat fbx_format{
    .name = "FBX", .hallmark = "a mesh, binary or ASCII", .resemblance = resemblance, .read_mesh = read_fbx};

}  // namespace bough
