#pragma once

// The files that an experiment names, and how a file that may be passed on spells their paths.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "sim/config/experiment.h"

namespace bough {

// Those of the keys that are set, species files included.
std::vector<std::filesystem::path> files_named_in(Experiment experiment);
Experiment with_files_renamed(
    Experiment experiment, const std::function<std::filesystem::path(const std::filesystem::path&)>& rename);

// With no link, "." or ".." in it.
std::filesystem::path full_path(const std::filesystem::path& file);
// The path from `folder`, or with no folder the full one. If that would name the home folder, it starts from
// "~" instead.
std::filesystem::path stored_path(const std::filesystem::path& file, const std::filesystem::path& folder);
// Spells out a leading "~/".
std::string with_home(std::string path);
// Any text, with "~" for the home folder.
std::string without_home(std::string text);

// Paths as people write them on Windows.

// In TOML, "trees\tall.csv" holds a tab, and "scans\oak.csv" is an error. No key takes a control character,
// so this escapes each backslash in double quotes that does not start \\, \" or a \u code.
std::string with_literal_backslashes(std::string_view toml);

// folder / path. If there is no such file, backslashes are taken as slashes, and letter case is ignored.
std::filesystem::path find_file(const std::filesystem::path& folder, std::string path);

// Those of its folder whose names match a path's last part, with wildcards and in any letter case. In order.
std::vector<std::filesystem::path> files_like(const std::filesystem::path& pattern);

}  // namespace bough
