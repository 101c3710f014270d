#pragma once

#include <functional>

#include "sim/config/experiment.h"
#include "sim/fit/stand_player.h"
#include "sim/models/motion_model.h"
#include "sim/record/recording.h"
#include "sim/record/series.h"
#include "sim/scene/scene.h"

namespace bough {

// A recording's experiment and trees, with no wind: all that its cheap models need. It reads no other file.
Scene recorded_scene(const Recording& recording);

// The same with other models, parameters or a fit, as `settings` say. Unless they name a fit, the models that
// were fitted keep their recorded parameters.
Scene rescoring_scene(const Recording& recording, std::span<const std::string> settings);
// The same, but it also takes a run that was killed before it had a mean pose.
Scene replay_scene(const Recording& recording, std::span<const std::string> settings);

// The segments that a recording tracks.
std::vector<int> read_tips(const hdf5::File& file, const Stand& stand);

// Gives the cheap models one stand's recorded wind. A run plays them from its own recording in this way, so
// playing them again later gives the same result.
class Replay {
 public:
  // All must outlive it.
  Replay(const hdf5::File& file, const Experiment& experiment, const Stand& stand);

  // Version 0.2 and earlier kept no wind for scattered trees, which is then calm.
  bool has_wind() const { return has_wind_; }
  const StandGroup& group() const { return group_; }

  const Stations& stations() const { return stations_; }
  const std::vector<int>& tips() const { return tips_; }
  std::size_t frames() const { return frames_; }
  double dt() const { return dt_; }

  // Reads frames in any order, and fastest in theirs. The replay must outlive it.
  class Reader {
   public:
    explicit Reader(const Replay& replay);

    // Negative frames are a calm and then the spin-up.
    std::ptrdiff_t first_frame() const { return -spin_up_ - 1; }
    // For all the copies, in the world's axes. Valid until the next call.
    MotionInput at(std::ptrdiff_t frame);

   private:
    struct Part {
      FrameReader<Vec3f> winds, weather;
    };
    static Part part_of(const Replay& replay, const std::string& group, std::size_t frames);

    double dt_;
    std::ptrdiff_t spin_up_;
    Part before_, recorded_;
    std::vector<Vec3f> calm_;
    bool has_wind_;
  };

  // Every frame of such a reader.
  using Listener = std::function<void(std::ptrdiff_t frame, const MotionInput& input)>;
  void play(const Listener& listener) const;

  // One copy's after another's. The run must have ended.
  Pose mean_poses(const Portion& copies) const;
  // Of one copy, as it was measured, if the run ended in time for that.
  StandBend bend() const;

 private:
  const hdf5::File& file_;
  const WindSection& wind_;
  const Stand& stand_;
  StandGroup group_;
  bool has_wind_;
  Stations stations_;
  std::vector<int> tips_;
  std::string wind_path_;
  std::size_t frames_;
  double dt_;
};

// Reads what a storm has done to one stand, a frame at a time.
class DamageReader {
 public:
  // All must outlive it. `index` is the stand's among the recording's.
  DamageReader(const Recording& recording, const FailureLog& log, const Stand& stand, std::size_t index)
      : log_(log),
        stand_(stand),
        index_(index),
        has_tilts_(recording.file().has(StandGroup::of(stand).path() + "/root_tilt")),
        tilts_(recording.file(), StandGroup::of(stand).path() + "/root_tilt", StandGroup::of(stand).shape(),
               recording.frames()) {}

  // As FailureLog::damage_at() gives it. `time` is the frame's, in s.
  std::vector<CopyDamage> at(std::size_t frame, double time) {
    return log_.damage_at(index_, stand_, time, has_tilts_ ? tilts_.at(frame) : std::span<const Vec3f>());
  }

 private:
  const FailureLog& log_;
  const Stand& stand_;
  std::size_t index_;
  bool has_tilts_;
  FrameReader<Vec3f> tilts_;
};

}  // namespace bough
