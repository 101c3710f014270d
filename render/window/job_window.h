#pragma once

#include <imgui.h>

#include "render/window/controls.h"

namespace bough::render {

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
