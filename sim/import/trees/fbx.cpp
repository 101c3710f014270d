// FBX from 2011 on, binary or ASCII. Assimp takes what there is of a file that is cut short, so that is
// checked here.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <map>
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

bool has_wide_offsets(std::string_view bytes) {
  std::uint32_t version = 0;
  std::memcpy(&version, bytes.data() + version_offset, sizeof version);
  return version >= first_wide_version;
}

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

// That of the object of a class whose record has its name just before `end`.
std::optional<std::string> name_before(std::string_view bytes, std::size_t end, std::string_view kind,
                                       bool is_binary) {
  constexpr std::size_t longest_name = 255;
  const std::string_view before = bytes.substr(end - min(end, longest_name), min(end, longest_name));
  // In binary, the name follows the high bytes of its length.
  const std::string start = is_binary ? std::string(1, '\0') : fmt::format("\"{}::", kind);
  const std::size_t found = before.rfind(start);
  if (found == std::string_view::npos) return std::nullopt;
  return printable(before.substr(found + start.size()));
}

// The number of that record, as its bytes or digits.
std::string_view id_before(std::string_view bytes, std::size_t end, std::string_view kind, bool is_binary) {
  constexpr std::size_t longest = 300;
  const std::string_view before = bytes.substr(end - min(end, longest), min(end, longest));
  const std::size_t found = before.rfind(is_binary ? std::string(1, '\0') : fmt::format("\"{}::", kind));
  if (found == std::string_view::npos) return {};
  // In binary, an S and the name's length come between.
  if (is_binary) return found < 12 ? std::string_view() : before.substr(found - 12, 8);
  const std::string_view head = before.substr(0, min(before.rfind(',', found), found));
  return trimmed(head.substr(head.rfind(':') + 1));
}

// Assimp keeps nothing of what kind of object a model is.
std::set<std::string> names_of_lod_groups(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  std::set<std::string> names;
  const std::string_view mark = is_binary ? "\0\1ModelS\10\0\0\0LodGroup"sv : R"(", "LodGroup")"sv;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    if (const auto name = name_before(bytes, at, "Model", is_binary)) names.insert(*name);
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
  if (start == 0 || length > rest.size() - start) return rest = {};
  const std::string_view text = rest.substr(start, length);
  rest.remove_prefix(start + length + (is_binary ? 0 : 1));
  return text;
}

// From the numbers and texts that follow a property's flags. Those after a single value are its limits or
// unit.
nlohmann::json value_of(std::string_view type, std::string_view rest, bool is_binary) {
  nlohmann::json values = nlohmann::json::array();
  const auto take = [&]<class Number>(char code, Number number) {
    if (!rest.starts_with(code) || rest.size() <= sizeof number) return false;
    std::memcpy(&number, rest.data() + 1, sizeof number);
    rest.remove_prefix(1 + sizeof number);
    values.push_back(number);
    return true;
  };
  while (!rest.empty() && (is_binary || rest.starts_with(','))) {
    if (is_binary ? rest.starts_with('S') : trimmed(rest.substr(1, 3)).starts_with('"')) {
      values.push_back(take_text(rest, is_binary));
    } else if (!is_binary) {
      const std::size_t end = min(rest.find_first_of(",\n", 1), rest.size());
      values.push_back(parse_number(trimmed(rest.substr(1, end - 1))).value_or(0));
      rest.remove_prefix(end);
    } else if (!take('D', 0.0) && !take('F', 0.0F) && !take('I', std::int32_t{}) &&
               !take('L', std::int64_t{})) {
      break;
    }
  }
  if (values.empty() || type.starts_with("Vector") || type.starts_with("Color")) return values;
  return lower_case(type) == "bool" ? nlohmann::json(values.front() != 0) : values.front();
}

// A record of a property that Assimp does not pass on.
struct Property {
  std::string kind, owner;  // such as "Material" and "Bark"; empty for the file's own
  std::string name;
  nlohmann::json value;
  std::string_view id;  // of its owner
};

// It follows the name of a record of that class in binary, and opens it in ASCII.
std::string mark_of(std::string_view kind, bool is_binary) {
  return is_binary ? fmt::format("{}\1{}S", '\0', kind) : fmt::format("\"{}::", kind);
}

// The properties of an object come first in its record.
Property owned_at(std::string_view bytes, std::size_t at, bool is_binary) {
  constexpr std::size_t longest_object = 1 << 14;  // bytes
  std::string_view before = bytes.substr(at - min(at, longest_object), min(at, longest_object));
  Property found;
  for (const std::string_view kind :
       {"Model", "Material", "Geometry", "NodeAttribute", "Texture", "Deformer"}) {
    const std::size_t mark = before.rfind(mark_of(kind, is_binary));
    if (mark == std::string_view::npos) continue;
    const std::size_t end = is_binary ? mark : min(before.find('"', mark + 1), before.size());
    const std::size_t name_end = at - before.size() + end;
    found = {.kind = std::string(kind),
             .owner = name_before(bytes, name_end, kind, is_binary).value_or(""),
             .id = id_before(bytes, name_end, kind, is_binary)};
    before.remove_prefix(mark);
  }
  return found;
}

bool is_exporters_own(std::string_view property) {
  return is_among(property, "currentUVSet lockInfluenceWeights liw filmboxTypeID MaxHandle NurbsSetIndex") ||
         property.starts_with("mr ");
}

constexpr std::string_view projection = "CameraProjectionType";  // 1 is orthographic

// The artist's own, whose flags have a U; whether objects are hidden; where levels of detail change; and that
// one.
std::vector<Property> properties_in(std::string_view bytes, bool is_binary) {
  const std::string_view mark = is_binary ? "\1P" : "P:";
  std::vector<Property> properties;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    constexpr std::size_t longest = 1 << 16;  // bytes
    std::uint32_t length = longest;
    // A binary record states the length of its values just before its name.
    if (is_binary && at >= 8)
      std::memcpy(&length, bytes.data() + at - (has_wide_offsets(bytes) ? 8 : 4), sizeof length);
    std::string_view rest = bytes.substr(at + mark.size(), min<std::size_t>(length, longest));
    if (!is_binary) rest = rest.substr(0, rest.find('\n'));
    std::array<std::string_view, 4> texts;  // name, type, label and flags
    for (std::string_view& text : texts) text = take_text(rest, is_binary);
    const std::string_view name = texts.front();
    const bool is_artists = texts.back().find('U') != std::string_view::npos && !is_exporters_own(name);
    const auto is = [&](std::string_view key, int value) {
      return name == key && value_of("", rest, is_binary) == value;
    };
    const bool is_wanted = (is_artists && name != "Visibility") || is("Visibility", 0) || is(projection, 1) ||
                           name.starts_with("Thresholds|");
    if (!is_wanted) continue;
    Property& property = properties.emplace_back(owned_at(bytes, at, is_binary));
    property.name = printable(name);
    property.value = value_of(texts[1], rest, is_binary);
  }
  return properties;
}

// The name of each record of a class, by its number.
std::map<std::string_view, std::string> records_in(std::string_view bytes, std::string_view kind,
                                                   bool is_binary) {
  std::map<std::string_view, std::string> names;
  const std::string mark = mark_of(kind, is_binary);
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    const std::size_t end = is_binary ? at : min(bytes.find('"', at + 1), bytes.size());
    if (const std::string_view id = id_before(bytes, end, kind, is_binary); !id.empty())
      names[id] = name_before(bytes, end, kind, is_binary).value_or("");
  }
  return names;
}

// The numbers of each record and of what it belongs to.
std::multimap<std::string_view, std::string_view> connections_in(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  std::multimap<std::string_view, std::string_view> owners;
  const std::string_view mark = is_binary ? "\1CS\2\0\0\0OOL"sv : R"("OO",)"sv;
  for (std::size_t at = bytes.find(mark); at != std::string_view::npos; at = bytes.find(mark, at + 1)) {
    const std::string_view rest = bytes.substr(at + mark.size(), 64);
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (const std::size_t comma = line.find(','); !is_binary && comma != std::string_view::npos)
      owners.emplace(trimmed(line.substr(0, comma)), trimmed(line.substr(comma + 1)));
    if (is_binary && rest.size() >= 17) owners.emplace(rest.substr(0, 8), rest.substr(9, 8));
  }
  return owners;
}

// What makes an object a LOD group, a light or a camera is a record of its own, often with no name.
std::vector<Property> on_their_objects(std::vector<Property> properties, std::string_view bytes,
                                       bool is_binary) {
  constexpr std::string_view attribute = "NodeAttribute";
  if (std::ranges::count(properties, attribute, &Property::kind) == 0) return properties;
  const auto models = records_in(bytes, "Model", is_binary);
  const auto owners = connections_in(bytes, is_binary);
  std::vector<Property> moved;
  for (const Property& property : properties) {
    const std::size_t before = moved.size();
    for (auto [link, last] = owners.equal_range(property.id); property.kind == attribute && link != last;
         ++link) {
      if (const auto model = models.find(link->second); model != models.end())
        moved.push_back({"Model", model->second, property.name, property.value});
    }
    if (moved.size() == before) moved.push_back(property);
  }
  return moved;
}

// They become extras: of their object, bone or material, or else of the file, under their record's class and
// name.
void keep_properties(std::span<const Property> properties, Surface& surface) {
  std::multimap<std::pair<std::string, std::string>, std::string*> owners;
  for (MeshObject& object : surface.outline.objects) owners.insert({{"Model", object.name}, &object.gltf});
  for (MeshOutline::Bone& bone : surface.outline.rig)
    owners.insert({{"Model", bone.object.name}, &bone.object.gltf});
  for (Material& material : surface.materials) owners.insert({{"Material", material.name}, &material.gltf});
  std::map<std::string*, nlohmann::json> additions;
  std::map<std::string, int> groups;  // how many have had each threshold
  for (const auto& [kind, owner, name, value, id] : properties) {
    const auto [first, last] = owners.equal_range({kind, owner});
    for (auto own = first; own != last; ++own) {
      nlohmann::json& holder = kind == "Model" ? additions[own->second]["node"] : additions[own->second];
      if (name == "Visibility") {
        holder["extensions"]["KHR_node_visibility"]["visible"] = false;
      } else {
        holder["extras"][name] = value;
      }
    }
    if (first != last || name == "Visibility") continue;
    // Many records have no name.
    const int seen = groups[fmt::format("{}::{}::{}", kind, owner, name)]++;
    const std::string title =
        fmt::format("{}::{}{}", kind, owner, seen > 0 ? fmt::format("#{}", seen + 1) : "");
    additions[&surface.outline.gltf]["extras"]["fbx"][title][name] = value;
  }
  for (auto& [text, json] : additions) {
    if (!text->empty()) json.update(nlohmann::json::parse(*text), true);
    *text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

std::vector<std::string> unused_geometry(std::string_view bytes, bool is_binary) {
  const auto owners = connections_in(bytes, is_binary);
  std::vector<std::string> names;
  for (const auto& [id, name] : records_in(bytes, "Geometry", is_binary)) {
    if (!owners.contains(id)) names.push_back(name);
  }
  return names;
}

bool has_nurbs(std::string_view bytes, bool is_binary) {
  using namespace std::string_view_literals;
  const auto marks = is_binary
                         ? std::array{"GeometryS\12\0\0\0NurbsCurve"sv, "GeometryS\14\0\0\0NurbsSurface"sv}
                         : std::array{R"(", "NurbsCurve")"sv, R"(", "NurbsSurface")"sv};
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return bytes.find(mark) != std::string_view::npos; });
}

MeshModel read_fbx(TreeSource& source) {
  if (is_binary(source)) {
    check_entries(source);
  } else {
    check_text(source, source.text());
  }
  const std::string_view bytes = is_binary(source) ? source.bytes() : source.text();
  MeshModel model = read_with_assimp(source, bytes, "fbx");
  number_levels(names_of_lod_groups(bytes, is_binary(source)), model.surface.outline.objects);
  const std::vector<Property> properties =
      on_their_objects(properties_in(bytes, is_binary(source)), bytes, is_binary(source));
  keep_properties(properties, model.surface);
  std::vector<std::string>& unkept = model.surface.outline.cannot_be_kept;
  note_count(unkept, std::ranges::count(properties, projection, &Property::name), "an orthographic camera",
             "orthographic cameras");
  note_names(unkept, unused_geometry(bytes, is_binary(source)), "a mesh that no object uses",
             "meshes that no object uses");
  if (has_nurbs(bytes, is_binary(source))) unkept.emplace_back("NURBS curves or surfaces");
  return model;
}

}  // namespace

extern constinit const TreeFormat fbx_format{
    .name = "FBX", .hallmark = "a mesh, binary or ASCII", .resemblance = resemblance, .read_mesh = read_fbx};

}  // namespace bough
