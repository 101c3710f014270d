#include "render/window/session.h"

#include <fmt/core.h>

#include "render/gl/context.h"
#include "render/window/window.h"

namespace bough::render {
namespace {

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

}  // namespace

void docked(const char* name, const gl::Rectangle& area, const std::function<void()>& contents,
            const std::function<void()>& menus) {
  ImGui::SetNextWindowPos({static_cast<float>(area.x), static_cast<float>(area.y)});
  ImGui::SetNextWindowSize({static_cast<float>(area.width), static_cast<float>(area.height)});
  if (ImGui::Begin(name, nullptr,
                   ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
                       ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoBringToFrontOnFocus |
                       (menus ? ImGuiWindowFlags_MenuBar : 0))) {
    if (menus && ImGui::BeginMenuBar()) {
      menus();
      ImGui::EndMenuBar();
    }
    contents();
  }
  ImGui::End();
}

Session::Session(Opened opened, std::optional<double> start)
    : controls(std::move(opened), start, Window::wake),
      renderer_(gl::is_software() ? Quality::low : Quality::high) {}

gl::Rectangle Session::picture_area(Size window) const {
  if (!controls.shows_panel) return {0, 0, window.width, window.height};
  const auto em = static_cast<int>(ImGui::GetFontSize());
  const int panel = min(20 * em, window.width / 2);
  const int plots = controls.frame().trees.empty() ? 0 : min(10 * em, window.height / 3);
  return {panel, 0, window.width - panel, window.height - plots};
}

std::optional<RuleChange> Session::respond(Size window, const std::function<void()>& menus) {
  const Frame& frame = controls.frame();
  const gl::Rectangle area = picture_area(window);
  const Size size{area.width, area.height};
  const Staging& staging = renderer_.staging(frame, controls.view);
  pieces.follow(frame);
  std::optional<RuleChange> clicked;
  if (const std::optional<Spot> spot = mouse_.follow(controls, staging, size, {1.0 * area.x, 0}))
    clicked = pieces.click(
        controls, point_under(frame, controls.view, staging, staging.camera(controls.view, size), *spot));
  if (controls.shows_panel)
    docked("panel", {0, 0, area.x, window.height}, [&] { panel_.show(controls, staging); }, menus);
  if (area.height < window.height)
    docked("plots", {area.x, area.height, area.width, window.height - area.height},
           [&] { show_plots(frame); });
  const float gap = ImGui::GetFontSize() / 2;
  const std::optional<RuleChange> chosen =
      pieces.show(controls, {static_cast<float>(area.x) + gap, static_cast<float>(area.height) - gap});
  if (controls.shows_help) show_help(controls, static_cast<float>(area.x));
  if (!controls.message().empty()) show_message(controls.message(), area);
  controls.send();
  return clicked ? clicked : chosen;
}

const gl::Target& Session::draw(const gl::Rectangle& area) {
  const Frame& frame = controls.frame();
  pieces.follow(frame);
  const Drawn wanted{controls.status().frame,
                     controls.view,
                     {area.width, area.height},
                     pieces.highlight(),
                     mouse_.is_pulling()};
  if (std::exchange(drawn_, wanted) != wanted || wanted.has_rope) {
    std::vector<Stroke> extra;
    if (wanted.highlight)
      extra = wanted.highlight->strokes(frame, wanted.view, renderer_.staging(frame, wanted.view));
    extra.insert(extra.end(), mouse_.rope().begin(), mouse_.rope().end());
    picture_ = &renderer_.draw(frame, wanted.view, wanted.size, extra);
  }
  if (std::exchange(controls.wants_picture, false)) controls.save_picture(picture_->read());
  for (std::string& warning : renderer_.take_warnings()) controls.tell(std::move(warning));
  return *picture_;
}

// The time is left out while it runs, since a desktop redraws its bars for every new title.
std::string Session::title() const {
  const Player::Status& status = controls.status();
  const bool rests = status.is_paused && status.is_settled && !status.bound;
  return fmt::format("{}{}{}", controls.name(), controls.has_unsaved_rules ? "*" : "",
                     rests ? fmt::format(", paused at {:.3f} s", status.frame->time) : "");
}

}  // namespace bough::render
