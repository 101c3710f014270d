#include "render/window/viewer.h"

#include <fmt/core.h>
#include <imgui.h>

#include "core/timers.h"
#include "render/draw/renderer.h"
#include "render/gl/context.h"
#include "render/window/controls.h"
#include "render/window/panel.h"

namespace bough::render {
namespace {

// A window of ImGui's that stays where it is put. Its ground is the colour to which the whole is cleared.
void docked(const char* name, const gl::Rectangle& area, const std::function<void()>& contents) {
  ImGui::SetNextWindowPos({static_cast<float>(area.x), static_cast<float>(area.y)});
  ImGui::SetNextWindowSize({static_cast<float>(area.width), static_cast<float>(area.height)});
  if (ImGui::Begin(name, nullptr,
                   ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
                       ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoBringToFrontOnFocus))
    contents();
  ImGui::End();
}

void show_message(std::string_view text, const gl::Rectangle& area) {
  ImGui::SetNextWindowPos({static_cast<float>(area.x) + 0.5F * static_cast<float>(area.width),
                           static_cast<float>(area.height) - 3 * ImGui::GetFontSize()},
                          ImGuiCond_Always, {0.5F, 1});
  ImGui::Begin("message", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoInputs |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  ImGui::PushTextWrapPos(0.8F * static_cast<float>(area.width));
  ImGui::TextUnformatted(text.data(), text.data() + text.size());
  ImGui::PopTextWrapPos();
  ImGui::End();
}

class Viewer {
 public:
  Viewer(Window& window, std::unique_ptr<Playback> playback, std::optional<double> start)
      : window_(window),
        renderer_(gl::is_software() ? Quality::low : Quality::high),
        gui_(static_cast<int>(std::lround(15 * window.scale()))),
        controls_(std::move(playback), start, Window::wake) {
    set_style(window.scale());
  }

  void run() {
    // ImGui takes a few frames to settle after any input.
    int busy_frames = 3;
    while (!window_.is_closed() && !controls_.wants_to_quit) {
      busy_frames = window_.wait(busy_frames > 0 ? 0 : 0.5) ? 3 : busy_frames - 1;
      const Size size = window_.size();
      if (size.width <= 0 || size.height <= 0) continue;
      respond(size);
      draw(size);
    }
  }

 private:
  // All that the picture depends on.
  struct Drawn {
    std::shared_ptr<const Frame> frame;
    ViewSection view;
    Size size;
    bool has_rope = false;

    bool operator==(const Drawn&) const = default;
  };

  gl::Rectangle picture_area(Size size) const {
    if (!controls_.shows_panel) return {0, 0, size.width, size.height};
    const int panel = min(20 * gui_.font_pixels(), size.width / 2);
    const int plots = controls_.frame().trees.empty() ? 0 : min(10 * gui_.font_pixels(), size.height / 3);
    return {panel, 0, size.width - panel, size.height - plots};
  }

  void respond(Size size) {
    gui_.make_current();
    const bool is_typing = ImGui::GetIO().WantTextInput;
    const std::vector<std::string> keys = window_.pass_on_input();
    const double now = watch_.seconds();
    gui_.begin(size, now - std::exchange(last_frame_, now));
    controls_.receive(ImGui::IsAnyItemActive());
    for (const std::string& key : keys) {
      if (!is_typing) press(key, controls_);
    }
    const gl::Rectangle area = picture_area(size);
    const Staging& staging = renderer_.staging(controls_.frame(), controls_.view);
    mouse_.follow(controls_, staging, {area.width, area.height}, {1.0 * area.x, 0});
    if (controls_.shows_panel)
      docked("panel", {0, 0, area.x, size.height}, [&] { panel_.show(controls_, staging); });
    if (area.height < size.height)
      docked("plots", {area.x, area.height, area.width, size.height - area.height},
             [&] { show_plots(controls_.frame()); });
    if (controls_.shows_help) show_help(controls_, static_cast<float>(area.x));
    if (!controls_.message().empty()) show_message(controls_.message(), area);
    controls_.send();
  }

  void draw(Size size) {
    const gl::Rectangle area = picture_area(size);
    const Drawn wanted{
        controls_.status().frame, controls_.view, {area.width, area.height}, mouse_.is_pulling()};
    if (std::exchange(drawn_, wanted) != wanted || wanted.has_rope)
      picture_ = &renderer_.draw(*wanted.frame, wanted.view, wanted.size, mouse_.rope());
    if (std::exchange(controls_.wants_picture, false)) controls_.save_picture(picture_->read());
    for (std::string& warning : renderer_.take_warnings()) controls_.tell(std::move(warning));

    gl::bind_window_and_clear(size.width, size.height, with_opacity(srgb(panel_ground), 1));
    picture_->copy_to_window(area.x, size.height - area.height);
    gui_.draw(programs_);
    window_.show_what_was_drawn();
    window_.set_title(title());
  }

  // The time is left out while it runs, since a desktop redraws its bars for every new title.
  std::string title() const {
    const Player::Status& status = controls_.status();
    const bool rests = status.is_paused && status.is_settled && !status.bound;
    return fmt::format("{}{} - Bough", controls_.name(),
                       rests ? fmt::format(", paused at {:.3f} s", status.frame->time) : "");
  }

  Window& window_;
  Renderer renderer_;
  gl::Programs programs_;
  Gui gui_;
  Controls controls_;
  Panel panel_;
  Mouse mouse_;
  Drawn drawn_;
  const gl::Target* picture_ = nullptr;
  Stopwatch watch_;
  double last_frame_ = 0;  // s
};

}  // namespace

void run_viewer(Window& window, std::unique_ptr<Playback> playback, std::optional<double> start) {
  Viewer(window, std::move(playback), start).run();
}

}  // namespace bough::render
