#pragma once

#include <deque>

#include "bake/motion/baked_motion.h"
#include "render/play/frame.h"
#include "render/play/live_source.h"

namespace bough::render {

// Plays one cheap model beside a source, and makes frames of the two.
class Playback {
 public:
  // Throws an InputError if view.model cannot play.
  explicit Playback(std::unique_ptr<Source> source);

  // From now on it is played too, and drawn in the model's place.
  void show_bake(std::shared_ptr<const Asset> asset);

  const Source& source() const { return *source_; }
  // Null for a recording.
  LiveSource* live() const { return dynamic_cast<LiveSource*>(source_.get()); }
  const ModelKind& model() const { return *shown_->kind; }
  double time() const { return source_->readings().time; }

  // False at the end. Throws Divergence.
  bool next();
  // To the frame nearest to `target` (s). `watcher` is told the part that is done.
  void go_to(double target, const std::function<void(double)>& watcher = {});

  // The first throws an InputError if the model needs a fit.
  void choose_model(std::string_view name);
  // With no values, it goes back to its default or its fit.
  void set_parameter(const Parameter& parameter);

  // Whether frames have the model's whole pose of each scattered tree, and their stress counts for the scale.
  void show_copies_whole(bool wanted);

  std::shared_ptr<const Frame> frame();

 private:
  struct Played {
    std::shared_ptr<const std::vector<Stand>> stands;  // into which the player points
    std::shared_ptr<StandPlayer> player;
    std::vector<std::size_t> trailed;  // among the tips; the highest is first
    std::vector<Vec3f> ends;
  };
  struct TrailPoint {
    double time;
    std::vector<std::vector<Vec3f>> physics, model;  // for each tree and trailed tip
  };

  // A model that has not changed can keep its state.
  enum class Start : std::uint8_t { afresh, going_on };

  void follow_source();
  void set_up(const ModelKind& kind, Start start = Start::afresh);
  void replay_recording();
  void play();
  void play_bake();
  void note_tips();
  bool is_whole(std::size_t stand) const;
  StandFrame stand_frame(std::size_t index);
  void note_peaks(std::size_t index, const StandFrame& frame);

  std::unique_ptr<Source> source_;
  std::map<std::string, Parameters, std::less<>> given_;
  std::shared_ptr<const Experiment> experiment_;

  std::shared_ptr<const std::vector<StandBend>> bends_;  // for which the model was set up
  std::shared_ptr<const ShownModel> shown_;
  std::vector<Played> played_;
  std::shared_ptr<const Scene> sited_;  // of which that is
  std::shared_ptr<const Site> site_;
  bool shows_copies_whole_;
  std::unique_ptr<BakedMotion> bake_;
  std::vector<int> bake_stations_;  // of the first tree, for the bake's probes

  std::deque<PlotPoint> plots_;
  std::deque<TrailPoint> trails_;
  float peak_stress_ = 0, peak_sway_ = 0;
};

// Whether a view needs show_copies_whole().
inline bool shows_copies_whole(const ViewSection& view) {
  return view.layout != Layout::physics || view.colour == ColourBy::error || view.colour == ColourBy::stress;
}

}  // namespace bough::render
