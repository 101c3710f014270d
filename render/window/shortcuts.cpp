#include "render/window/shortcuts.h"

#include <imgui.h>

namespace bough::render {
namespace {

// One that is past the last, having been set in another way, goes to the first too.
template <class Enum>
void cycle(Enum& value, Enum last) {
  value = value >= last ? Enum{} : static_cast<Enum>(static_cast<int>(value) + 1);
}

void toggle(bool& value) { value = !value; }

void change_speed(Controls& controls, double change) {
  constexpr double fastest = 120;  // m/s, the most that wind.speed takes
  if (controls.knobs) controls.knobs->speed = clamp(controls.knobs->speed + change, 0.0, fastest);
}

void move_slice(Controls& controls, double way) {
  controls.view.slice_offset += way * controls.frame().site->outline.obstacles.high.z / 20;
}

struct Shortcut {
  std::string_view key, other_key;
  const char *shown, *use;
  void (*action)(Controls&, int way);  // the first key's way is -1, and the other's 1
};

// clang-format off
constexpr std::array<Shortcut, 19> shortcuts{{
  {" ", "", "Space", "Pause or play", [](Controls& c, int) { c.toggle_pause(); }},
  {",", ".", ",  .", "One frame back (in a recording) or on", [](Controls& c, int way) { c.step(way); }},
  {"[", "]", "[  ]", "Play at half or twice the speed", [](Controls& c, int way) { c.set_pace(c.status().pace * std::pow(2, way)); }},
  {"Left", "Right", "Left, Right", "One second back or on, in a recording", [](Controls& c, int way) { c.skip(way); }},
  {"Home", "", "Home", "Start again", [](Controls& c, int) { c.go_to(0); }},
  {"Down", "Up", "Down, Up", "1 m/s less or more wind", [](Controls& c, int way) { change_speed(c, way); }},
  {"g", "", "G", "A gust", [](Controls& c, int) { c.blow_gust(); }},
  {"m", "", "M", "The next model", [](Controls& c, int) { c.next_model(); }},
  {"l", "", "L", "Beside, ghost, physics or model", [](Controls& c, int) { cycle(c.view.layout, Layout::model); }},
  {"c", "", "C", "Colour by error, stress, level, element or sway", [](Controls& c, int) { cycle(c.view.colour, ColourBy::sway); }},
  {"t", "w", "T, W", "Tip trails; the wind's tracers", [](Controls& c, int way) { toggle(way < 0 ? c.view.trails : c.view.tracers); }},
  {"p", "", "P", "Pivots, XVectors and axes", [](Controls& c, int) { c.view.xvectors = c.view.axes = c.view.pivots = !c.view.pivots; }},
  {"v", "", "V", "A slice of speed or vorticity", [](Controls& c, int) { cycle(c.view.slice, SliceOf::vorticity); }},
  {"PageDown", "PageUp", "Page Down, Up", "Move the slice", [](Controls& c, int way) { move_slice(c, way); }},
  {"f", "", "F", "Frame the trees again", [](Controls& c, int) { c.reset_camera(); }},
  {"s", "Ctrl+s", "S, Ctrl+S", "Save a screenshot; save the experiment", [](Controls& c, int way) { way < 0 ? toggle(c.wants_picture) : c.save_experiment(); }},
  {"Tab", "", "Tab", "Hide or show the controls", [](Controls& c, int) { toggle(c.shows_panel); }},
  {"h", "F1", "H, F1", "This help", [](Controls& c, int) { toggle(c.shows_help); }},
  {"q", "Ctrl+q", "Q", "Quit", [](Controls& c, int) { c.wants_to_quit = true; }},
}};
// clang-format on

void help_row(const char* shown, const char* use) {
  ImGui::TableNextColumn();
  ImGui::TextColored(ImGui::GetStyleColorVec4(ImGuiCol_CheckMark), "%s", shown);
  ImGui::TableNextColumn();
  ImGui::TextUnformatted(use);
}

}  // namespace

void press(std::string_view key, Controls& controls) {
  if (key == "Esc") controls.shows_help = false;
  for (const Shortcut& shortcut : shortcuts) {
    if (key == shortcut.key || key == shortcut.other_key)
      shortcut.action(controls, key == shortcut.key ? -1 : 1);
  }
}

void show_help(Controls& controls, float left) {
  const ImVec2 whole = ImGui::GetMainViewport()->Size;
  ImGui::SetNextWindowPos({(left + whole.x) / 2, whole.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSizeConstraints({0, 0}, {whole.x - left, whole.y});
  const int flags = ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoCollapse | ImGuiWindowFlags_NoMove;
  if (ImGui::Begin("Help", &controls.shows_help, flags) && ImGui::BeginTable("keys", 2)) {
    ImGui::PushTextWrapPos(whole.x - left - 2 * ImGui::GetFontSize());
    help_row("Drag", "Orbit");
    help_row("Right drag", "Pan");
    help_row("Wheel", "Zoom");
    help_row("Ctrl+drag", "Pull a branch of the physical tree");
    help_row("Ctrl+click", "Type a slider's value");
    for (const Shortcut& shortcut : shortcuts) help_row(shortcut.shown, shortcut.use);
    ImGui::PopTextWrapPos();
    ImGui::EndTable();
  }
  ImGui::End();
}

}  // namespace bough::render
