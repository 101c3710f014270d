#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bough::render {

// A dialog that lists a folder, and takes a typed path too. It is ImGui's, so it needs nothing of the
// desktop.
class FileChooser {
 public:
  // The first takes a bake's folder as a file.
  enum class Wanted : std::uint8_t { file, folder };

  FileChooser(Wanted wanted, const std::filesystem::path& folder);

  Wanted wanted() const { return wanted_; }
  bool is_closed() const { return is_closed_; }
  // Once a frame, until it is closed. Returns what has been chosen.
  std::optional<std::filesystem::path> show();

 private:
  struct Entry {
    std::string name;
    bool is_folder;
  };

  void enter(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> take(const std::filesystem::path& path);
  std::optional<std::filesystem::path> show_entries();

  Wanted wanted_;
  std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::array<char, 4096> typed_{};
  std::string trouble_;
  bool is_closed_ = false, wants_focus_ = true;
};

// Of several files that were dropped together, such as a mesh with its textures.
std::filesystem::path likeliest_input(std::span<const std::filesystem::path> files);

}  // namespace bough::render
