#pragma once

#include <functional>

#include "bake/armature.h"
#include "bake/plant.h"
#include "core/backend.h"
#include "sim/dynamics/pose.h"
#include "sim/scene/scene.h"

namespace bough {

// For each segment of all the trees.
struct TurnedPose {
  Pose pose;
  std::vector<Quaternion> turns;  // twist and all
};

// From the angles (rad) of their links, tree by tree.
TurnedPose turned_pose(Stands stands, std::span<const Vec3f> angles);

// A simulated motion whose last frame runs on into its first. The scene must outlive it.
class Clip {
 public:
  // s. The run must be this much longer than the loop, and that part is faded into its start.
  static double overlap_of(double duration) { return min(2.0, duration / 2); }

  Clip(const Scene& scene, double duration, Backend backend, const std::function<void(double)>& progress);

  std::size_t frames() const { return frames_; }
  std::size_t faded_frames() const { return faded_; }
  double rate() const { return scene_.experiment.record.rate; }
  TurnedPose at(std::size_t frame) const { return turned_pose(scene_.stands, angles_[frame]); }
  // The same swings about the second of steady_angles(), and at most `most_sway` times as wide. So the two
  // loops keep time, and can be blended.
  Clip in_gale(const std::array<std::vector<Vec3f>, 2>& steady_angles, double most_sway) const;

 private:
  using Angles = std::vector<Vec3f>;  // rad, of the links of all the trees

  Angles mean_angles() const;
  void fade_end_into_start();

  const Scene& scene_;
  std::size_t frames_, faded_;
  std::vector<Angles> angles_;
};

// A clip on a budget of bones.
struct Rig {
  Armature armature;
  std::vector<int> first_segment;  // of each joint
  std::vector<int> joint_of_segment;
  // m, over the segments' far ends in every frame: of the clip from rest, and of the rig from the clip.
  double rms_displacement = 0, rms_error = 0, largest_error = 0;
};

// Each tree has a root of its own.
Rig rig_for(const Plant& plant, const Clip& clip, int most_bones);
// Gives its bones the turns that follow another clip best.
void follow(const Skeleton& skeleton, const Clip& clip, Rig& rig);

}  // namespace bough
