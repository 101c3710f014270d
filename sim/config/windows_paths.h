#pragma once

// Paths as people write them on Windows.

#include <filesystem>
#include <string>
#include <string_view>

namespace bough {

// In TOML, "trees\tall.csv" holds a tab, and "scans\oak.csv" is an error. On the lines that set a file, this
// turns each backslash that cannot be meant as an escape into a slash.
std::string with_plain_paths(std::string_view toml);

// folder / path. If there is no such file, backslashes are taken as slashes, and letter case is ignored.
std::filesystem::path find_file(const std::filesystem::path& folder, std::string path);

}  // namespace bough
