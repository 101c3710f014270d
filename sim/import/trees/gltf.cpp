// glTF 2, as JSON or in its binary container. It is always in metres with y up.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/text.h"
#include "sim/import/trees/assimp_reader.h"

namespace bough {
namespace {

bool is_binary(const TreeSource& source) { return source.bytes().starts_with("glTF"); }

double resemblance(TreeSource& source) {
  if (is_binary(source)) return 1;
  std::string_view text = source.bytes();
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  if (!trimmed(text.substr(0, 256)).starts_with('{')) return 0;
  // Some writers sort their keys, and a file that is cut short may not reach "asset".
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  return has("\"asset\"") || has("\"accessors\"") || has("\"bufferViews\"") ? 1 : 0;
}

// Returns the JSON in it.
std::string_view check_container(const TreeSource& source) {
  struct Header {
    std::uint32_t magic, version, length, json_length, json_type;
  } header{};
  const std::string_view bytes = source.bytes();
  if (bytes.size() < sizeof header)
    source.refuse("the file is cut short within its GLB header; copy or export it again");
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version != 2)
    source.refuse(fmt::format("this is version {} of GLB; export it as glTF 2.0", header.version));
  if (header.length > bytes.size()) {
    source.refuse(fmt::format("the file is cut short: it has {} of its {} bytes; copy or export it again",
                              bytes.size(), header.length));
  }
  return bytes.substr(sizeof header, header.json_length);
}

void check_json(const TreeSource& source, std::string_view json) {
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string && letter == '\\') ++at;
    if (is_in_string) continue;
    if (letter == '{' || letter == '[') ++depth;
    if (letter == '}' || letter == ']') --depth;
  }
  if (depth > 0) source.refuse("the file is cut short: its JSON never closes; copy or export it again");
  if (json.find("\"EXT_meshopt_compression\"") != std::string_view::npos)
    source.refuse("its geometry is packed with meshopt; export it without compression");
  if (json.find("\"EXT_mesh_gpu_instancing\"") != std::string_view::npos)
    source.refuse(
        "it holds GPU instances, of which only one would be read; make them real and export it again");
}

MeshModel read_gltf(TreeSource& source) {
  if (is_binary(source)) {
    check_json(source, check_container(source));
    return read_with_assimp(source, source.bytes(), "glb");
  }
  check_json(source, source.text());
  return read_with_assimp(source, source.text(), "gltf");
}

}  // namespace

extern constinit const TreeFormat gltf_format{.name = "glTF",
                                              .hallmark = "a mesh, as .glb or .gltf",
                                              .resemblance = resemblance,
                                              .read_mesh = read_gltf};

}  // namespace bough
