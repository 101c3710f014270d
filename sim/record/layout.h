#pragma once

// What the writer and the reader of recordings must agree on. docs/recording.md lists the whole layout.

#include <string>
#include <string_view>

namespace bough {

inline constexpr int recording_format = 1;

// Chunks hold this many frames, or this many halved a few times.
inline constexpr std::size_t longest_chunk = 64;

inline std::string tree_path(std::string_view tree) { return std::string("trees/").append(tree); }

inline std::string model_path(std::string_view tree, std::string_view model) {
  return tree_path(tree).append("/models/").append(model);
}

}  // namespace bough
