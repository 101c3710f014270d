#pragma once

// Reads a bake, ours or another tool's, as an engine would, and says what would go wrong.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bake/files/bake_folder.h"
#include "core/units.h"

namespace bough {

struct Fault {
  std::string kind;  // docs/checking.md lists them
  std::string message, mend;
};

struct Verdict {
  std::string kind;  // of bake
  std::vector<std::filesystem::path> files;
  int elements = 0;
  std::vector<int> elements_per_level;
  std::vector<Fault> faults;
};

// `path` is a mesh, or a bake's folder. With no textures given, they are looked for beside it. Throws an
// InputError for a file that cannot be read, or a mesh in which nothing is baked.
Verdict check_bake(const std::filesystem::path& path, std::span<const std::filesystem::path> textures,
                   const ImportOptions& options);

// As write_bake(), but only if its files pass the check. Otherwise it throws a RunError that names the
// faults.
std::string write_checked_bake(const Output& folder, const Asset& asset, BakeJob& job);

}  // namespace bough
