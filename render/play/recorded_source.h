#pragma once

#include <deque>
#include <map>

#include "render/play/source.h"
#include "sim/record/recording.h"
#include "sim/record/volume_record.h"
#include "sim/run/replay.h"
#include "sim/scene/scene.h"

namespace bough::render {

// Plays a recording, which it reads a little at a time.
class RecordedSource : public Source {
 public:
  // `settings` are as for --set. Throws an InputError if the recording has no poses.
  RecordedSource(const std::filesystem::path& file, std::span<const std::string> settings);

  std::shared_ptr<const Scene> scene() const override { return scene_; }
  const FailureLog& failures() const override { return failures_; }
  const Experiment& experiment() const override { return experiment_; }
  std::shared_ptr<const std::vector<Stand>> stands() const override { return {scene_, &scene_->stands}; }
  const Tracking& tracking(std::size_t stand) const override { return stands_[stand].tracking; }
  std::shared_ptr<const std::vector<StandBend>> bends() const override { return bends_; }
  double end_time() const override { return static_cast<double>(last_frame_) * frame_interval(); }
  double frame_interval() const override { return 1 / experiment_.record.rate; }
  bool next() override;
  bool approach(double time) override;
  const Readings& readings() const override { return readings_; }
  Posture posture(std::size_t stand) override;
  bool has_wind(std::size_t stand) const override { return stands_[stand].replay.has_wind(); }
  void read_model_tips(std::size_t stand, std::string_view model, std::span<Vec3f> tips) override;
  std::shared_ptr<const WindVolume> air() override;

 private:
  struct StandReader {
    StandReader(const Recording& recording, const Experiment& experiment, const Stand& stand);

    Replay replay;
    Tracking tracking;
    std::vector<int> leafy_segments;
    Replay::Reader winds;
    FrameReader<Vec3f> tips, top_winds, angles;
    FrameReader<float> phases, amplitudes;
    bool has_flutter;
    std::map<std::string, FrameReader<Vec3f>> model_tips;  // by path
  };

  void read(std::ptrdiff_t frame);

  Recording recording_;
  FailureLog failures_;
  std::vector<DamageReader> damage_;  // for each stand
  std::shared_ptr<const Scene> scene_;
  Experiment experiment_;
  std::deque<StandReader> stands_;
  std::shared_ptr<const std::vector<StandBend>> bends_;
  FrameReader<Vec3f> weather_;
  VolumeReader volumes_;

  std::ptrdiff_t last_frame_, frame_ = 0;
  Readings readings_;
  std::shared_ptr<const WindVolume> air_;
  std::size_t air_index_ = 0;
};

}  // namespace bough::render
