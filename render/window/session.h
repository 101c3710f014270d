#pragma once

#include "render/draw/renderer.h"
#include "render/window/panel.h"

namespace bough::render {

// One input while it is open in the window: its picture, its panel and its plots.
class Session {
 public:
  // Given a `start` (s), it opens paused there.
  Session(Opened opened, std::optional<double> start);

  Controls controls;
  PieceEditor pieces;
  // The rules as they were before each change, the latest last.
  std::vector<RuleChange> earlier_rules;

  // Pixels from the window's top left.
  gl::Rectangle picture_area(Size window) const;
  // Within a frame of ImGui's. `menus` are shown at the top of the panel. Returns new rules, if the user has
  // asked for any.
  std::optional<RuleChange> respond(Size window, const std::function<void()>& menus);
  // Makes its picture, unless that would be the same as the last. It leaves ImGui with another context.
  const gl::Target& draw(const gl::Rectangle& area);
  std::string title() const;

 private:
  // All that the picture depends on.
  struct Drawn {
    std::shared_ptr<const Frame> frame;
    ViewSection view;
    Size size;
    std::shared_ptr<const Highlight> highlight;
    bool has_rope = false;

    bool operator==(const Drawn&) const = default;
  };

  Renderer renderer_;
  Panel panel_;
  Mouse mouse_;
  Drawn drawn_;
  const gl::Target* picture_ = nullptr;
};

// A window of ImGui's that stays where it is put, with a bar of menus if any are given. Its ground is the
// colour to which the whole is cleared.
void docked(const char* name, const gl::Rectangle& area, const std::function<void()>& contents,
            const std::function<void()>& menus = {});

}  // namespace bough::render
