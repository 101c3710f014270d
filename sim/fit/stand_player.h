#pragma once

// The cheap models on a stand: their parameters, and their motion. As in a game, a copy is its model turned
// and scaled, and all have the parameters of one tree.

#include "core/ranks.h"
#include "sim/fit/fit.h"
#include "sim/fit/tuning.h"
#include "sim/tree/stand.h"

namespace bough {

struct ModelSetup {
  const ModelKind* kind;
  Parameters parameters;
  bool fitted = false;
};

// Whether it needs no fit, or is in this one, which may be null.
bool can_play(const Fit* fit, const ModelKind& kind);

// Finds a stand's parameters, from a fit or else from its bend.
class ModelChoices {
 public:
  // All must outlive it, and the fit may be null. Throws an InputError if that is of another tree.
  ModelChoices(const Experiment& experiment, const Fit* fit, const Stand& stand, const Stations& stations);

  const Stand& stand() const { return stand_; }
  const ModelContext& context() const { return context_; }
  const TreeFit* tree_fit() const { return tree_fit_; }
  ModelSetup set_up(const ModelKind& kind, const StaticBend& bend) const;

 private:
  const Experiment& experiment_;
  const Fit* fit_;
  const Stand& stand_;
  ModelContext context_;
  const TreeFit* tree_fit_;
};

// What the models may know of a stand's mean bend.
struct StandBend {
  StaticBend usual;  // in the model's axes
  Pose mean_poses;   // of several copies, one after another, if they are known
};

// One copy's part of a frame's input, in the model's axes and on its clock. It is held in `room`.
MotionInput input_of(const MotionInput& frame, std::span<const Placement> copies, std::size_t copy,
                     std::vector<Vec3f>& room);

// Plays one model on every copy.
class StandPlayer {
 public:
  // The stand and its stations must outlive it. Unless it is `whole`, it gives only the ends of the bend's
  // tips. Given `some` copies, it plays those as if they were all, and the bend has only their mean poses.
  StandPlayer(const ModelChoices& choices, const ModelKind& kind, const StandBend& bend, bool whole = false,
              const std::optional<Portion>& some = {});

  // The first copy's.
  const ModelSetup& setup() const { return setup_; }
  // Whether a frame matters to later ones.
  bool has_state() const { return models_.front()->state_bytes() > 0; }
  // The last that part 0 played, which in a stand of one is the only one.
  const MotionModel& model() const { return *models_.front(); }

  // The copies are in so many parts, which different threads may play.
  std::size_t parts() const { return winds_.size(); }
  // The frame has every copy's winds, in the world's axes. Where they are not empty, it fills in the tips'
  // displacements in those axes, and the poses in the model's. Both are for the whole stand.
  void play(std::size_t part, const MotionInput& frame, std::span<Vec3f> ends,
            std::span<SegmentPose> poses = {});
  void play(const MotionInput& frame, std::span<Vec3f> ends, std::span<SegmentPose> poses = {});
  // Of the frame that was last played.
  void pose(const MotionInput& frame, std::span<SegmentPose> poses);

 private:
  std::span<const Placement> copies_;
  std::size_t segments_;
  std::vector<int> tips_;
  ModelSetup setup_;
  std::vector<std::unique_ptr<MotionModel>>
      models_;                             // for each copy; or for each part, if they are all alike
  std::vector<std::vector<Vec3f>> winds_;  // for each part
};

}  // namespace bough
