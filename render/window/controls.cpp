#include "render/window/controls.h"

#include <fmt/core.h>
#include <imgui.h>
#include <algorithm>

#include "render/draw/scales.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/record/output.h"

namespace bough::render {
namespace {

Vec3 end_on_stage(const Controls& controls, const Staging& staging, const Grip& grip, const Pose& pose) {
  const Stand& stand = (*controls.frame().stands)[grip.stand];
  const Placement& copy = stand.copies[grip.copy];
  return staging.footing_at(copy.base, Body::physics)(copy.placed(
      stand.tree.skeleton[grip.segment].end + controls.view.magnify * pose[grip.segment].end.as<double>()));
}

Pose pose_of(const Frame& frame, const Grip& grip) {
  return frame.trees[grip.stand].pose((*frame.stands)[grip.stand].tree, grip.copy, Body::physics);
}

// A limb is preferred to the twigs that lie over it, since only a limb moves the tree. So is a near tree.
std::optional<Grip> wood_near(const Controls& controls, const Staging& staging, const Camera& camera,
                              Spot spot) {
  const Frame& frame = controls.frame();
  const double reach = camera.size().height / 14.0;  // pixels
  std::optional<Grip> best;
  double best_score = 0;
  for (Grip grip; grip.stand < frame.trees.size(); ++grip.stand) {
    const Stand& stand = (*frame.stands)[grip.stand];
    for (grip.copy = 0; grip.copy < stand.copies.size(); ++grip.copy) {
      const Pose pose = pose_of(frame, grip);
      const double nearness =
          stand.copies[grip.copy].scale /
          norm(staging.footing_at(stand.copies[grip.copy].base, Body::physics).shift - camera.eye());
      for (grip.segment = 0; grip.segment < std::ssize(pose); ++grip.segment) {
        const std::optional<Spot> own = camera.spot_of(end_on_stage(controls, staging, grip, pose));
        const double away = own ? std::hypot(own->x - spot.x, own->y - spot.y) / reach : Bounds::far;
        const double score = nearness * stand.tree.skeleton[grip.segment].radius / (away + 0.1);
        if (away > 1 || score <= best_score) continue;
        best = grip;
        best_score = score;
      }
    }
  }
  return best;
}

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
constexpr std::array<Shortcut, 18> shortcuts{{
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
}};
// clang-format on

void help_row(const char* shown, const char* use) {
  ImGui::TableNextColumn();
  ImGui::TextColored(ImGui::GetStyleColorVec4(ImGuiCol_CheckMark), "%s", shown);
  ImGui::TableNextColumn();
  ImGui::TextUnformatted(use);
}

}  // namespace

Controls::Controls(Opened opened, std::optional<double> start, std::function<void()> wake)
    : view(opened.playback->source().experiment().view),
      written_(std::move(opened.experiment)),
      first_(opened.playback->source().experiment()),
      player_(std::move(opened.playback), start.value_or(0), start.has_value(), std::move(wake)),
      status_(player_.status()),
      sent_knobs_(frame().knobs),
      warnings_(frame().site->warnings.begin(), frame().site->warnings.end()) {
  knobs = sent_knobs_;
}

void Controls::receive(bool is_editing) {
  const bool had_fit = !frame().experiment->compare.fit.empty();
  status_ = player_.status();
  if (had_fit && frame().experiment->compare.fit.empty())
    tell("This is no longer the tree that was fitted, so the models play unfitted");
  if (!status_.trouble.empty()) tell(status_.trouble);
  if (!status_.is_settled) return;
  if (!is_editing) {
    knobs = sent_knobs_ = frame().knobs;
    for (const std::string& warning : frame().site->warnings) {
      if (warnings_.insert(warning).second) tell("warning: " + warning);
    }
  }
  if (std::exchange(wants_experiment_, false)) save_experiment_now();
}

Experiment Controls::experiment() const {
  Experiment now = written_ ? with_changes(*written_, first_, *frame().experiment) : *frame().experiment;
  now.view = view;
  now.view.model = frame().shown->kind->name;
  return now;
}

std::filesystem::path Controls::free_name(std::string_view sort, std::string_view ending) const {
  for (int n = 1;; ++n) {
    std::filesystem::path file =
        folder / fmt::format("{}{}-{}{}", frame().experiment->source.stem().string(), sort, n, ending);
    std::error_code ignored;
    if (!exists(symlink_status(file, ignored))) return file;
  }
}

void Controls::send() {
  if (const bool wanted = shows_copies_whole(view); std::exchange(sent_whole_copies_, wanted) != wanted)
    player_.ask("copies", [wanted](Playback& playback) { playback.show_copies_whole(wanted); });
  if (!knobs || std::exchange(sent_knobs_, knobs) == knobs) return;
  player_.ask("knobs", [wanted = *knobs](Playback& playback) { playback.live()->turn(wanted); });
}

std::string Controls::name() const {
  const std::filesystem::path& source = frame().experiment->source;
  return (frame().bake ? full_path(source).parent_path() : source).filename().string();
}

void Controls::toggle_pause() { player_.set_paused(status_.is_paused = !status_.is_paused); }

void Controls::set_pace(double pace) { player_.set_pace(status_.pace = clamp(pace, 1.0 / 16, 16.0)); }

void Controls::skip(double seconds) {
  if (!is_live())
    player_.ask("", [seconds](Playback& playback) { playback.go_to(playback.time() + seconds); });
}

void Controls::blow_gust() {
  if (is_live()) player_.ask("gust", [](Playback& playback) { playback.live()->blow_gust(); });
}

void Controls::hold(const std::optional<Grip>& grip) {
  player_.ask("grip", [grip](Playback& playback) { playback.live()->hold(grip); });
}

void Controls::choose_model(const ModelKind& kind) {
  player_.ask("model", [&kind](Playback& playback) { playback.choose_model(kind.name); });
}

void Controls::next_model() {
  player_.ask("", [kinds = frame().site->playable](Playback& playback) {
    const auto place = static_cast<std::size_t>(std::ranges::find(kinds, &playback.model()) - kinds.begin());
    playback.choose_model(kinds[(place + 1) % kinds.size()]->name);
  });
}

void Controls::set_parameter(const Parameter& parameter) {
  // Another model may have been asked for since the frame was made.
  player_.ask("parameter " + parameter.name, [parameter, kind = frame().shown->kind](Playback& playback) {
    if (&playback.model() == kind) playback.set_parameter(parameter);
  });
}

void Controls::reset_camera() {
  const ViewSection usual;
  view.azimuth_deg = usual.azimuth_deg;
  view.elevation_deg = !frame().experiment->scatters.empty() ? elevation_over_stands : usual.elevation_deg;
  view.distance.reset();
  view.target.reset();
}

void Controls::save_picture(const Image& image) { save(".png", as_png(image)); }

void Controls::save_experiment() {
  wants_experiment_ = true;
  player_.ask("frame", [](Playback& /*playback*/) {});
}

bool Controls::save_experiment_now() {
  const std::filesystem::path from = full_path(folder / ".");
  const bool is_saved = save(".toml", written_ ? unsettled_experiment_as_toml(experiment(), from)
                                               : experiment_as_toml(experiment(), from));
  has_unsaved_rules = has_unsaved_rules && !is_saved;
  return is_saved;
}

bool Controls::save(std::string_view ending, std::string_view bytes) {
  const std::filesystem::path file = free_name("", ending);
  try {
    write_whole({file}, bytes);
    tell("Saved " + file.string());
    return true;
  } catch (const std::runtime_error& error) {
    tell(error.what());
    return false;
  }
}

void Controls::tell(std::string text) {
  if (text != message()) fmt::print(stderr, "{}\n", text);
  // Time to read it.
  message_end_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(3000 + 50 * text.size());
  message_ = std::move(text);
}

std::string_view Controls::message() const {
  return std::chrono::steady_clock::now() < message_end_ ? message_ : std::string_view();
}

std::optional<Spot> Mouse::follow(Controls& controls, const Staging& staging, Size size, Spot corner) {
  const ImGuiIO& io = ImGui::GetIO();
  ViewSection& view = controls.view;
  const Camera camera = staging.camera(view, size);
  const Spot spot{io.MousePos.x - corner.x, io.MousePos.y - corner.y};
  if (!io.WantCaptureMouse && io.MouseWheel != 0) {
    const double span = staging.drawn().longest_side();
    view.distance =
        clamp(camera.distance() * std::pow(0.88, io.MouseWheel), 0.02 * staging.height(), 50 * span);
  }
  // A hand shakes by a few pixels as it clicks.
  const bool is_click = drag_ == Drag::orbit && ImGui::IsMouseReleased(ImGuiMouseButton_Left) &&
                        io.MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] < 16;
  drag_ == Drag::none && !io.WantCaptureMouse ? start_drag(controls, staging, camera, spot)
                                              : drag(controls, staging, camera, spot);
  return is_click ? std::optional(spot) : std::nullopt;
}

void Mouse::drag(Controls& controls, const Staging& staging, const Camera& camera, Spot spot) {
  ViewSection& view = controls.view;
  const Spot moved{ImGui::GetIO().MouseDelta.x, ImGui::GetIO().MouseDelta.y};
  if (!ImGui::IsAnyMouseDown()) {
    if (std::exchange(drag_, Drag::none) == Drag::pull) controls.hold(std::nullopt);
    rope_.clear();
  }
  if (drag_ == Drag::pull) return pull(controls, staging, camera, spot);
  if (drag_ == Drag::none || (moved.x == 0 && moved.y == 0)) return;
  // Fitting the trees afresh at every angle would make the picture breathe.
  view.distance = camera.distance();
  if (drag_ == Drag::pan) {
    view.target = staging.to_world(camera.target() - camera.move_by(camera.target(), moved));
    return;
  }
  const double degrees = 180.0 / camera.size().height;  // for each pixel
  view.azimuth_deg = std::remainder(view.azimuth_deg - degrees * moved.x, 360);
  view.elevation_deg = clamp(view.elevation_deg + degrees * moved.y, -20.0, 89.0);
}

void Mouse::start_drag(Controls& controls, const Staging& staging, const Camera& camera, Spot spot) {
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Right) || ImGui::IsMouseClicked(ImGuiMouseButton_Middle))
    drag_ = Drag::pan;
  if (!ImGui::IsMouseClicked(ImGuiMouseButton_Left)) return;
  if (!ImGui::GetIO().KeyCtrl) {
    drag_ = ImGui::GetIO().KeyShift ? Drag::pan : Drag::orbit;
    return;
  }
  if (!controls.is_live()) return controls.tell("A recording cannot be pulled. View its experiment instead");
  const std::optional<Grip> grip = wood_near(controls, staging, camera, spot);
  if (!grip || controls.view.layout == Layout::model)
    return controls.tell("To pull, start on a branch of the physical tree");
  drag_ = Drag::pull;
  grip_ = *grip;
  held_place_ = end_on_stage(controls, staging, grip_, pose_of(controls.frame(), grip_));
  held_spot_ = spot;
  if (controls.status().is_paused) controls.toggle_pause();
}

void Mouse::pull(Controls& controls, const Staging& staging, const Camera& camera, Spot spot) {
  const Vec3 move = camera.move_by(held_place_, {spot.x - held_spot_.x, spot.y - held_spot_.y});
  const Vec3 reach = controls.frame().site->to_tunnel.inverse()(move) / controls.view.magnify;
  if (std::exchange(grip_.reach, reach) != reach) controls.hold(grip_);
  const Vec3 branch = end_on_stage(controls, staging, grip_, pose_of(controls.frame(), grip_));
  const Vec3 hand = held_place_ + move;
  rope_ = {solid_stroke(branch, hand, 4, ink), solid_stroke(branch, hand, 2, paper),
           solid_stroke(branch, branch, 9, ink), solid_stroke(branch, branch, 6, paper)};
}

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
    help_row("Click", "Select a piece of a mesh");
    help_row("Drag", "Orbit");
    help_row("Right drag", "Pan");
    help_row("Wheel", "Zoom");
    help_row("Ctrl+drag", "Pull a branch of the physical tree");
    help_row("Ctrl+click", "Type a slider's value");
    for (const Shortcut& shortcut : shortcuts) help_row(shortcut.shown, shortcut.use);
    help_row("Ctrl+O", "Open a file; or drop one on the window");
    help_row("Ctrl+Z", "Take back the last change to a piece");
    help_row("Q", "Quit");
    ImGui::PopTextWrapPos();
    ImGui::EndTable();
  }
  ImGui::End();
}

}  // namespace bough::render
