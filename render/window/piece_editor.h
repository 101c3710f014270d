#pragma once

#include <imgui.h>

#include "render/draw/picking.h"
#include "render/window/controls.h"

namespace bough::render {

// New rules for the pieces of a mesh file.
struct RuleChange {
  std::filesystem::path file;
  MeshRules rules;
};

// The piece of a mesh that is selected, and a small window that says why it is what it is, and changes that.
class PieceEditor {
 public:
  // Once a frame. After the tree has been read again, it selects what is now at the same place.
  void follow(const Frame& frame);
  // Selects the point; or, if a parent is being picked, takes it for that.
  std::optional<RuleChange> click(Controls& controls, const std::optional<MeshPoint>& point);
  // Gives up picking a parent, or else the selection.
  void escape();
  // With its bottom left at that place.
  std::optional<RuleChange> show(const Controls& controls, const ImVec2& place);

  // Null with no selection. It is another object whenever that has changed.
  const std::shared_ptr<const Highlight>& highlight() const { return highlight_; }

 private:
  void select(const Frame& frame, const std::optional<Selection>& selection);
  void show_scopes(const Frame& frame, const Selection& selection);
  std::optional<MeshRules> show_changes(const Frame& frame, const Selection& selection);

  std::optional<Selection> selection_;
  std::filesystem::path file_;                        // of that
  std::shared_ptr<const std::vector<Stand>> stands_;  // into which it points
  std::shared_ptr<const Highlight> highlight_;
  ImVec2 shift_;  // pixels, by which its window has been dragged
  bool is_picking_parent_ = false;
};

}  // namespace bough::render
