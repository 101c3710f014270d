#pragma once

#include "bake/armature.h"
#include "bake/motion/clip.h"
#include "bake/plant.h"

namespace bough {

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
