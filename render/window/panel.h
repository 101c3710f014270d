#pragma once

// The panel's sliders, buttons and editor of pieces, in ImGui's current window.

#include <imgui.h>

#include <string>

#include "render/draw/picking.h"
#include "render/draw/staging.h"
#include "render/play/frame.h"
#include "render/window/controls.h"

namespace bough::render {

// What the panel and the small windows share. All of it goes into ImGui's current window.

// The names end in a zero each.
template <class Enum>
bool choice(const char* label, Enum& value, const char* names) {
  auto index = static_cast<int>(value);
  const bool is_changed = ImGui::Combo(label, &index, names);
  value = static_cast<Enum>(index);
  return is_changed;
}

// Shown while the pointer is over the last item.
inline void hint(const std::string& text) {
  if (!ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled) || ImGui::IsAnyItemActive()) return;
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(24 * ImGui::GetFontSize());
  ImGui::TextUnformatted(text.c_str());
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

inline void paragraph(const std::string& text) { ImGui::TextWrapped("%s", text.c_str()); }

inline void remark(const std::string& text) {
  ImGui::PushTextWrapPos();
  ImGui::TextDisabled("%s", text.c_str());
  ImGui::PopTextWrapPos();
}

inline void complaint(const std::string& text) {
  ImGui::PushStyleColor(ImGuiCol_Text, {1, 0.62F, 0.5F, 1});
  paragraph(text);
  ImGui::PopStyleColor();
}

// Begins a window that is as tall as its contents, with its `anchor` (from 0 to 1 each way) at a place.
inline bool begin_note(const char* title, bool* is_open, const ImVec2& place, const ImVec2& anchor,
                       float width) {
  ImGui::SetNextWindowPos(place, ImGuiCond_Always, anchor);
  ImGui::SetNextWindowSizeConstraints({width, 0}, {width, 0.6F * ImGui::GetMainViewport()->Size.y});
  return ImGui::Begin(title, is_open,
                      ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoCollapse |
                          ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoFocusOnAppearing);
}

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

inline constexpr unsigned panel_ground = 0x1c2228;  // sRGB

// The sliders and buttons, in ImGui's current window.
class Panel {
 public:
  void show(Controls& controls, const Staging& staging);

 private:
  void show_model(Controls& controls);
  bool show_parameter(const ParameterSpec& spec);

  // What is being dragged is ahead of the simulation.
  Parameters parameters_;
  double time_ = 0;  // s
};

// Of ImGui's current context.
void set_style(float scale);

// The top's displacement and the model's error against time, side by side in the room that is left in ImGui's
// window.
void show_plots(const Frame& frame);

}  // namespace bough::render
