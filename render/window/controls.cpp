#include "render/window/controls.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/config/write_experiment.h"
#include "sim/record/output.h"

namespace bough::render {
namespace {

std::filesystem::path first_free(const std::string& stem, std::string_view ending) {
  for (int n = 1;; ++n) {
    std::filesystem::path file = fmt::format("{}-{}{}", stem, n, ending);
    std::error_code ignored;
    if (!exists(symlink_status(file, ignored))) return file;
  }
}

}  // namespace

Controls::Controls(std::unique_ptr<Playback> playback, std::optional<double> start,
                   std::function<void()> wake)
    : view(playback->source().experiment().view),
      player_(std::move(playback), start.value_or(0), start.has_value(), std::move(wake)),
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
  if (!std::exchange(wants_experiment_, false)) return;
  Experiment experiment = *frame().experiment;
  experiment.view = view;
  experiment.view.model = frame().shown->kind->name;
  save(".toml", experiment_as_toml(std::move(experiment), std::filesystem::current_path()));
}

void Controls::send() {
  if (const bool wanted = shows_copies_whole(view); std::exchange(sent_whole_copies_, wanted) != wanted)
    player_.ask("copies", [wanted](Playback& playback) { playback.show_copies_whole(wanted); });
  if (!knobs || std::exchange(sent_knobs_, knobs) == knobs) return;
  player_.ask("knobs", [wanted = *knobs](Playback& playback) { playback.live()->turn(wanted); });
}

std::string Controls::name() const { return frame().experiment->source.filename().string(); }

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

// It waits for the settings that are still on their way to the simulation.
void Controls::save_experiment() {
  wants_experiment_ = true;
  player_.ask("frame", [](Playback& /*playback*/) {});
}

void Controls::save(std::string_view ending, std::string_view bytes) {
  const std::filesystem::path file = first_free(frame().experiment->source.stem().string(), ending);
  try {
    write_whole({file}, bytes);
    tell("Saved " + file.string());
  } catch (const std::runtime_error& error) {
    tell(error.what());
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

}  // namespace bough::render
