#include "sim/import/trees/gltf_file.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/mesh/mesh_model.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

template <class T>
T stored_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

struct ComponentType {
  std::size_t code, size;
  float range;  // 0 for those that cannot be normalised
  float (*read)(const char*);

  template <class T>
  static constexpr ComponentType of(std::size_t code, float range) {
    return {code, sizeof(T), range,
            [](const char* bytes) { return static_cast<float>(stored_at<T>(bytes)); }};
  }
};

// A float holds every index up to most_vertices.
constexpr std::array component_types{
    ComponentType::of<std::int8_t>(5120, 127),    ComponentType::of<std::uint8_t>(5121, 255),
    ComponentType::of<std::int16_t>(5122, 32767), ComponentType::of<std::uint16_t>(5123, 65535),
    ComponentType::of<std::uint32_t>(5125, 0),    ComponentType::of<float>(5126, 0)};

// Returns the JSON in it, and the buffer after that.
std::pair<std::string_view, std::string_view> chunks_of_glb(const TreeSource& source) {
  struct Header {
    std::uint32_t magic, version, length, json_length, json_type;
  };
  constexpr std::size_t chunk_header = 8;
  const std::string_view bytes = source.bytes();
  if (bytes.size() < sizeof(Header))
    source.refuse("the file is cut short within its GLB header; copy or export it again");
  const auto header = stored_at<Header>(&bytes.front());
  if (header.version != 2)
    source.refuse(fmt::format("this is version {} of GLB; export it as glTF 2.0", header.version));
  if (header.length > bytes.size()) {
    source.refuse(fmt::format("the file is cut short: it has {} of its {} bytes; copy or export it again",
                              bytes.size(), header.length));
  }
  const std::string_view json = bytes.substr(sizeof header, header.json_length);
  const std::size_t next = sizeof header + (json.size() + 3) / 4 * 4;
  return {json.substr(0, json.find('\0')),
          next + chunk_header > bytes.size()
              ? ""
              : bytes.substr(next + chunk_header, stored_at<std::uint32_t>(&bytes[next]))};
}

// The library copies and writes JSON by recursion.
void check_nesting(const TreeSource& source, std::string_view json) {
  constexpr int deepest = 100;
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string && letter == '\\') ++at;
    if (is_in_string) continue;
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
    if (depth > deepest)
      source.refuse(fmt::format("its JSON is nested over {} deep; export it again", deepest));
  }
  if (depth > 0) source.refuse("the file is cut short: its JSON never closes; copy or export it again");
}

}  // namespace

GltfFile::GltfFile(TreeSource& source) : source_(source) {
  std::string text;
  if (source.bytes().starts_with("glTF")) {
    const auto [json, own_buffer] = chunks_of_glb(source);
    own_buffer_ = own_buffer;
    text = as_text(source.file(), json);
  }
  const std::string_view json = source.bytes().starts_with("glTF") ? text : source.text();
  check_nesting(source, json);
  try {
    json_ = Json::parse(json);
  } catch (const Json::exception& error) {
    refuse(error);
  }
  const Json& version = member(member(json_, "asset"), "version");
  if (!version.is_string() || !version.get<std::string>().starts_with('2'))
    source.refuse("it does not say that it is version 2 of glTF; export it as glTF 2.0");
}

void GltfFile::refuse(std::string_view cause) const {
  source_.refuse(
      fmt::format("the mesh cannot be read ({}{}); export it again, and keep it with the files that it names",
                  place_.empty() ? "" : place_ + ": ", printable(cause.substr(0, 300))));
}

// Less the library's own code for it.
void GltfFile::refuse(const Json::exception& error) const {
  const std::string_view text = error.what();
  refuse(text.substr(text.find(' ') + 1));
}

void GltfFile::spend(double bytes) {
  constexpr double most_bytes = 3e9;
  spent_ += bytes;
  if (spent_ > most_bytes) refuse("it unpacks to more than the limit of 3 GB");
}

// Null counts as zero, which is every offset's default.
std::size_t GltfFile::whole(const Json& number) const {
  const double value = number.is_null() ? 0 : number.get<double>();
  if (value < 0 || value > 4e9 || value != std::floor(value))
    refuse(fmt::format("{} is no count, offset or index", value));
  return static_cast<std::size_t>(value);
}

const GltfFile::Json& GltfFile::item(const char* list, const Json& index) {
  if (index.is_null()) refuse(fmt::format("it names none of the {}", list));
  const Json& items = member(json_, list);
  const std::size_t at = whole(index);
  if (at >= items.size()) refuse(fmt::format("it names number {} of only {} {}", at, items.size(), list));
  place_ = fmt::format("{}[{}]", list, at);
  if (!items.at(at).is_object()) refuse("it is not a JSON object");
  return items[at];
}

std::optional<std::string> GltfFile::data_in(const std::string& uri) const {
  if (!uri.starts_with("data:")) return std::nullopt;
  const std::size_t comma = uri.find(";base64,");
  if (comma == std::string::npos) refuse("its data is not in base64");
  std::string text = uri.substr(comma + 8);
  text.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(text.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size())) < 0)
    refuse("its base64 is damaged");
  bytes.resize((text.find_last_not_of('=') + 1) * 3 / 4);
  return bytes;
}

std::filesystem::path GltfFile::file_at(const std::string& uri) const {
  std::string name;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    unsigned byte = 0;
    const bool is_escape = uri[at] == '%' && at + 2 < uri.size() &&
                           std::from_chars(&uri[at + 1], &uri[at + 3], byte, 16).ptr == &uri[at + 3];
    name += is_escape ? static_cast<char>(byte) : uri[at];
    if (is_escape) at += 2;
  }
  // Some writers escape nothing.
  std::error_code ignored;
  return texture_path(source_, std::filesystem::exists(texture_path(source_, uri), ignored) ? uri : name);
}

std::string_view GltfFile::buffer(const Json& index) {
  const Json& uri = member(item("buffers", index), "uri");
  if (uri.is_null()) return whole(index) == 0 ? own_buffer_ : "";
  if (const auto known = buffers_.find(whole(index)); known != buffers_.end()) return known->second;
  std::optional<std::string> bytes = data_in(uri);
  if (!bytes) {
    const std::filesystem::path file = file_at(uri);
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored))
      refuse(fmt::format("there is no file {}", file.string()));
    bytes = read_bytes(file, most_tree_file_bytes);
    source_.note_companion(file);
  }
  spend(static_cast<double>(bytes->size()));
  return buffers_[whole(index)] = std::move(*bytes);
}

std::string_view GltfFile::range_of(const Json& view) {
  const std::size_t offset = whole(member(view, "byteOffset"));
  const std::size_t length = whole(view.at("byteLength"));
  const std::string_view bytes = buffer(member(view, "buffer"));
  if (offset + length > bytes.size())
    refuse(fmt::format("it has {} bytes, but a view of it ends at {}", bytes.size(), offset + length));
  return bytes.substr(offset, length);
}

std::string_view GltfFile::view(const Json& index) {
  const Json& given = item("bufferViews", index);
  const Json& newer = member(member(given, "extensions"), "KHR_meshopt_compression");
  const Json& packing =
      newer.is_null() ? member(member(given, "extensions"), "EXT_meshopt_compression") : newer;
  if (packing.is_null()) return range_of(given);
  if (const auto known = unpacked_.find(whole(index)); known != unpacked_.end()) return known->second;
  const MeshoptStream stream{range_of(packing), whole(packing.at("count")), whole(packing.at("byteStride")),
                             packing.at("mode"), packing.value("filter", "NONE")};
  item("bufferViews", index);
  spend(static_cast<double>(stream.count) * static_cast<double>(stream.stride));
  std::optional<std::string> bytes = unpack_meshopt(stream);
  if (!bytes) refuse("its meshopt compression is damaged");
  return unpacked_[whole(index)] = std::move(*bytes);
}

// `place` has a bufferView and a byteOffset.
std::vector<float> GltfFile::numbers_at(const Json& place, const Json& type, std::size_t count,
                                        std::size_t width) {
  const auto* const component = std::ranges::find(component_types, whole(type), &ComponentType::code);
  if (component == component_types.end()) refuse(fmt::format("{} is no componentType", whole(type)));
  const std::string own_place = place_;
  const std::string_view bytes = view(member(place, "bufferView"));
  const std::size_t size = width * component->size;
  const std::size_t stride =
      max(whole(member(item("bufferViews", place.at("bufferView")), "byteStride")), size);
  const std::size_t offset = whole(member(place, "byteOffset"));
  place_ = own_place;
  if (count > 0 && offset + (count - 1) * stride + size > bytes.size())
    refuse(fmt::format("its {} values run past the {} bytes of their view", count, bytes.size()));
  std::vector<float> numbers(count * width);
  for (std::size_t n = 0; n < count; ++n) {
    for (std::size_t part = 0; part < width; ++part)
      numbers[n * width + part] = component->read(&bytes[offset + n * stride + part * component->size]);
  }
  return numbers;
}

void GltfFile::apply_sparse(const Json& sparse, const Json& type, GltfValues& values) {
  const std::size_t count = whole(sparse.at("count"));
  if (count > values.count()) refuse("it has more sparse values than values");
  const std::vector<float> rows =
      numbers_at(sparse.at("indices"), sparse.at("indices").at("componentType"), count, 1);
  const std::vector<float> numbers = numbers_at(sparse.at("values"), type, count, values.width);
  for (std::size_t n = 0; n < count; ++n) {
    if (!is_index(rows[n], values.count())) refuse("a sparse index is out of range");
    std::copy_n(&numbers[n * values.width], values.width,
                &values.numbers[static_cast<std::size_t>(rows[n]) * values.width]);
  }
}

GltfValues GltfFile::accessor(const Json& index) {
  static const std::map<std::string, std::size_t> widths{
      {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
  const Json& given = item("accessors", index);
  const auto width = widths.find(given.at("type"));
  if (width == widths.end()) refuse("its type is none that a mesh has");
  const std::size_t count = whole(given.at("count"));
  if (count > most_vertices)
    refuse(fmt::format("it has {} values, and the limit is {}", count, most_vertices));
  spend(static_cast<double>(sizeof(float) * count * width->second));
  const Json& type = given.at("componentType");
  GltfValues values{width->second,
                    given.contains("bufferView") ? numbers_at(given, type, count, width->second)
                                                 : std::vector<float>(count * width->second),
                    whole(type) == component_types.back().code};
  if (given.contains("sparse")) apply_sparse(given["sparse"], type, values);
  if (given.value("normalized", false)) normalise_components(whole(type), values.numbers);
  return values;
}

const nlohmann::json& member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json nothing;
  const auto found = object.find(key);
  return found == object.end() ? nothing : *found;
}

void normalise_components(std::size_t component_type, std::vector<float>& numbers) {
  const auto* const type = std::ranges::find(component_types, component_type, &ComponentType::code);
  if (type == component_types.end() || type->range == 0) return;
  for (float& number : numbers) number = max(number / type->range, -1.0F);
}

}  // namespace bough
