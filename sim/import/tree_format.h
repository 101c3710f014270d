#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

inline constexpr int most_cylinders = 4'000'000;
inline constexpr std::size_t most_tree_file_bytes = std::size_t{1} << 30U;

// A cylinder as a file has it, converted to metres.
struct CylinderRecord {
  int line = 0;
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;  // none for a root
  Cylinder shape;                         // its `parent` is not set
  std::optional<double> stated_length;    // if the file gives one as well as both ends
};

// A file that is read as text only when a format asks, so that a binary format can claim it first.
class TreeSource {
 public:
  explicit TreeSource(std::filesystem::path file) : file_(std::move(file)) {}

  const std::filesystem::path& file() const { return file_; }
  std::string_view text();

 private:
  std::filesystem::path file_;
  std::optional<std::string> text_;
};

// To add a format, define one of these in a file of its own and add it to the table in tree_file.cpp.
struct TreeFormat {
  std::string_view name;
  std::string_view hallmark;  // what marks such a file, for a user whose file matches no format
  // From 0 to 1, which is certain and ends the search. The best above a half reads the file.
  double (*resemblance)(TreeSource& source);
  // At least one cylinder, with finite numbers. Links and sizes are checked afterwards.
  std::vector<CylinderRecord> (*read)(TreeSource& source);
};

}  // namespace bough
