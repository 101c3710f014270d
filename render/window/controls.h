#pragma once

#include <set>

#include "bake/files/texture_file.h"
#include "render/draw/scenery.h"
#include "render/draw/staging.h"
#include "render/window/player.h"
#include "render/window/viewer.h"

namespace bough::render {

// All that a user can see and set, whether by a key, the mouse or the panel. It belongs to the window's
// thread.
class Controls {
 public:
  // It hurries to `start` (s), and pauses there if one is given.
  Controls(Opened opened, std::optional<double> start, std::function<void()> wake);

  // These can be changed in place. send() passes on what the simulation must know.
  ViewSection view;
  std::optional<Knobs> knobs;  // empty for a recording
  bool shows_panel = true, shows_help = false;
  bool wants_picture = false;
  bool has_unsaved_rules = false;  // for the pieces of a mesh
  std::filesystem::path folder;    // where files are saved; empty for the working folder

  // At the start and the end of each of the window's frames. While a user `is_editing`, the knobs stay
  // theirs.
  void receive(bool is_editing);
  void send();

  const Player::Status& status() const { return status_; }
  const Frame& frame() const { return *status_.frame; }
  bool is_live() const { return knobs.has_value(); }
  // Of the input's file, or of a bake's folder.
  std::string name() const;
  // Whether it is an experiment that can be changed, fitted and baked.
  bool is_editable() const { return written_.has_value(); }
  // With the settings that the frame shows.
  Experiment experiment() const;
  // The first of NAME-1, NAME-2 and so on in the folder that is not taken. `sort` follows NAME.
  std::filesystem::path free_name(std::string_view sort, std::string_view ending) const;

  void toggle_pause();
  void set_pace(double pace);
  void step(int frames) { player_.step(frames); }
  // s. The second is for a recording alone.
  void go_to(double time) { player_.go_to(time); }
  void skip(double seconds);

  void blow_gust();
  void hold(const std::optional<Grip>& grip);
  void choose_model(const ModelKind& kind);
  void next_model();
  void set_parameter(const Parameter& parameter);
  void reset_camera();

  // Each goes to a new file. The second waits for the settings that are still on their way to the simulation,
  // and the third returns whether it could.
  void save_picture(const Image& image);
  void save_experiment();
  bool save_experiment_now();

  // To the window for a few seconds, and to standard error.
  void tell(std::string text);
  // Empty once that time is up.
  std::string_view message() const;

 private:
  bool save(std::string_view ending, std::string_view bytes);

  std::optional<Experiment> written_;
  Experiment first_;  // the same, as its scene began
  Player player_;
  Player::Status status_;
  std::optional<Knobs> sent_knobs_;
  bool sent_whole_copies_ = shows_copies_whole(view);
  std::set<std::string> warnings_;  // that have been told
  bool wants_experiment_ = false;
  std::string message_;
  std::chrono::steady_clock::time_point message_end_;
};

// What the mouse does in the picture: it orbits, pans, zooms, pulls and clicks.
class Mouse {
 public:
  // From ImGui's state. The picture's top left is at `corner` in the window. Returns where in the picture it
  // was clicked, if it was.
  std::optional<Spot> follow(Controls& controls, const Staging& staging, Size size, Spot corner);

  bool is_pulling() const { return drag_ == Drag::pull; }
  // From the branch that is held to the hand.
  const std::vector<Stroke>& rope() const { return rope_; }

 private:
  enum class Drag : std::uint8_t { none, orbit, pan, pull };

  void drag(Controls& controls, const Staging& staging, const Camera& camera, Spot spot);
  void start_drag(Controls& controls, const Staging& staging, const Camera& camera, Spot spot);
  void pull(Controls& controls, const Staging& staging, const Camera& camera, Spot spot);

  Drag drag_ = Drag::none;
  Grip grip_;
  Vec3 held_place_;  // m on the stage, when it was taken hold of
  Spot held_spot_;
  std::vector<Stroke> rope_;
};

// `key` is as Window names it. One that has no use is passed over.
void press(std::string_view key, Controls& controls);

// An ImGui window that lists the keys and the mouse's uses. It keeps to the right of `left` (pixels).
void show_help(Controls& controls, float left);

}  // namespace bough::render
