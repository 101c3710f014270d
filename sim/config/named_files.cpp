#include "sim/config/named_files.h"

#include <fmt/core.h>
#include <fnmatch.h>
#include <glob.h>
#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "sim/config/keys.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

// With a slash at its end.
std::string home_folder() {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): no thread sets it
  return (fs::path(home != nullptr && *home == '/' ? home : "/") / "").lexically_normal().string();
}

}  // namespace

Experiment with_files_renamed(Experiment experiment, const std::function<fs::path(const fs::path&)>& rename) {
  for (const Section& section : sections_of(experiment)) {
    for (const Key& key : section.keys) {
      if (fs::path* const* file = std::get_if<fs::path*>(&key.target); file != nullptr && !(*file)->empty())
        **file = rename(**file);
      const Name* name = std::get_if<Name>(&key.target);
      if (name == nullptr || !name->or_species_file || !is_species_file(*name->value)) continue;
      const std::string renamed = rename(*name->value).string();
      *name->value = is_species_file(renamed) ? renamed : "./" + renamed;
    }
  }
  return experiment;
}

std::vector<fs::path> files_named_in(Experiment experiment) {
  std::vector<fs::path> files;
  with_files_renamed(std::move(experiment), [&](const fs::path& file) { return files.emplace_back(file); });
  return files;
}

fs::path full_path(const fs::path& file) {
  std::error_code unreachable;
  const fs::path full = fs::weakly_canonical(fs::absolute(file), unreachable);
  return unreachable ? fs::absolute(file).lexically_normal() : full;
}

fs::path stored_path(const fs::path& file, const fs::path& folder) {
  const fs::path home = full_path(home_folder());
  const auto is_at_home = [&](const fs::path& path) {
    return home.has_relative_path() && (path / "").string().starts_with((home / "").string());
  };
  fs::path full = full_path(file);
  const fs::path from = folder.empty() ? folder : full_path(folder);
  if (is_at_home(full) && !is_at_home(from)) return "~" / full.lexically_relative(home);
  if (from.empty()) return full;
  fs::path relative = full.lexically_relative(from);
  return *relative.begin() == "~" ? "." / relative : relative;
}

std::string with_home(std::string path) {
  if (path.starts_with("~/")) path.replace(0, 2, home_folder());
  return path;
}

std::string without_home(std::string text) {
  for (const std::string& home : {home_folder(), (full_path(home_folder()) / "").string()}) {
    for (std::size_t at = 0; home != "/" && (at = text.find(home, at)) != std::string::npos; ++at) {
      if (at == 0 || std::string_view(" \"'=(\n").find(text[at - 1]) != std::string_view::npos)
        text.replace(at, home.size(), "~/");
    }
  }
  return text;
}

std::string with_literal_backslashes(std::string_view toml) {
  std::string text;
  char quote = 0;
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char letter = text.append(1, toml[at]).back();
    if (letter == '\n' || letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote == '"' && letter == '\\' && !toml.substr(at + 1).starts_with('\n')) {
      const std::string_view next = toml.substr(at + 1, 5);
      const bool is_escape = next.starts_with('\\') || next.starts_with('"') ||
                             (next.starts_with('u') &&
                              next.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string_view::npos);
      text += is_escape ? toml[++at] : '\\';
    }
  }
  return text;
}

std::filesystem::path find_file(const std::filesystem::path& folder, std::string path) {
  path = with_home(std::move(path));
  if (std::error_code ignored; std::filesystem::exists(folder / path, ignored)) return folder / path;
  std::ranges::replace(path, '\\', '/');
  std::string pattern;
  for (const unsigned char letter : (folder / path).string()) {
    pattern += std::isalpha(letter) != 0
                   ? fmt::format("[{:c}{:c}]", std::tolower(letter), std::toupper(letter))
                   : fmt::format("{}{}", letter == '/' ? "" : "\\", static_cast<char>(letter));
  }
  glob_t found{};
  const bool is_alone = glob(pattern.c_str(), 0, nullptr, &found) == 0 && found.gl_pathc == 1;
  const std::filesystem::path file = is_alone ? *found.gl_pathv : folder / path;
  globfree(&found);
  return file;
}

std::vector<std::filesystem::path> files_like(const std::filesystem::path& pattern) {
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           pattern.has_parent_path() ? pattern.parent_path() : ".", ignored)) {
    const std::filesystem::path name = entry.path().filename();
    if (entry.is_regular_file(ignored) &&
        fnmatch(pattern.filename().c_str(), name.c_str(), FNM_CASEFOLD | FNM_PERIOD) == 0)
      files.push_back(pattern.parent_path() / name);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace bough
