#pragma once

// glTF's EXT_meshopt_compression and KHR_meshopt_compression.

#include <optional>
#include <string>
#include <string_view>

namespace bough {

struct MeshoptStream {
  std::string_view bytes;
  std::size_t count = 0, stride = 0;  // of its elements, and the bytes in each
  std::string mode, filter;           // by the extension's names
};

// Nothing if it is damaged, or breaks a rule of the extension.
std::optional<std::string> unpack_meshopt(const MeshoptStream& stream);

}  // namespace bough
