#pragma once

// What the panel and the small windows share. All of it goes into ImGui's current window.

#include <imgui.h>

#include <string>

namespace bough::render {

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

}  // namespace bough::render
