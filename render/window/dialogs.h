#pragma once

#include <imgui.h>

#include <array>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "render/window/controls.h"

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

// A fit or a bake from its start until the user has seen its end, in a small window.
class JobWindow {
 public:
  enum class Wish : std::uint8_t { none, play, close };

  // Of the experiment as it now is. An empty `kind` is a fit. Throws as the host does.
  JobWindow(const Host& host, const Controls& controls, std::string_view kind);

  bool is_fit() const { return kind_.empty(); }
  bool is_running() const { return !has_ended_; }
  const std::filesystem::path& output() const { return output_; }
  // With its top right at that place. To close one that is running is to cancel it.
  Wish show(const ImVec2& place);

 private:
  std::string kind_;
  std::filesystem::path output_;
  std::unique_ptr<Job> job_;
  bool has_ended_ = false;
};

}  // namespace bough::render
