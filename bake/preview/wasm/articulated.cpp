// bough_runtime.h for one tree, as functions that a page can call. Its axes are the runtime's, with y up.

#include <algorithm>
#include <cmath>
#include <vector>

#define BOUGH_RUNTIME_IMPLEMENTATION
#include "runtime/bough_runtime.h"

namespace {

std::vector<uint32_t> data;
BoughModel model;
std::vector<unsigned char> memory;
BoughStand* stand;
std::vector<BoughTransform> transforms;
std::vector<BoughPush> pushes;  // for the next step

// N, which would draw the tip of a bone about so many metres aside. A twig soon points along the pull, and
// gives no more, so this is the most that any of its joints calls for from the stiffer ones below.
float force_to_draw(int held, float distance) {
  using bough_runtime::Bone;
  const auto* bones =
      reinterpret_cast<const Bone*>(reinterpret_cast<const bough_runtime::Header*>(data.data()) + 1);
  std::vector<const Bone*> chain(bones[held].depth + 1);
  for (const Bone* bone = bones; bone <= bones + held; ++bone) {
    if (bone->depth <= bones[held].depth) chain[bone->depth] = bone;
  }
  const auto lever_from = [&](const Bone& joint) {
    const auto along = [&](int axis) {
      return bones[held].pivot[axis] + bones[held].tip[axis] - joint.pivot[axis];
    };
    return std::hypot(along(0), along(1), along(2));
  };
  float compliance = 0;  // m/N, of the joints so far
  float force = 0;
  for (std::size_t n = 1; n < chain.size(); ++n) {
    const float lever = lever_from(*chain[n]);
    // Wood that reaches out gives less than its length.
    distance = n == 1 ? std::min(distance, 0.6F * lever) : distance;
    const float* stiffness = chain[n]->stiffness;
    compliance += 3 * lever * lever / (stiffness[0] + stiffness[1] + stiffness[2]);
    const float beyond = n + 1 < chain.size() ? 0.7F * lever_from(*chain[n + 1]) : 0;
    force = std::max(force, (distance - beyond) / compliance);
  }
  return force;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

uint32_t* room_for_model(std::size_t words) {
  data.resize(words);
  return data.data();
}

// Once the model is there. The tree begins bent by that wind. Returns what is wrong, or zero.
BoughStatus start(float wind_x, float wind_y, float wind_z) {
  if (const BoughStatus status = bough_load(&model, data.data(), sizeof(uint32_t) * data.size());
      status != BOUGH_OK)
    return status;
  memory.resize(bough_stand_bytes(&model, 1));
  stand = bough_stand_init(memory.data(), memory.size(), &model, 1);
  transforms.resize(model.bones);
  const BoughWind wind{{wind_x, wind_y, wind_z}};
  bough_settle(stand, &wind);
  return BOUGH_OK;
}

// By a force that would draw it about that far.
void pull(int bone, float x, float y, float z) {
  const float distance = std::hypot(x, y, z);
  const float scale = distance > 0 ? force_to_draw(bone, distance) / distance : 0;
  pushes.push_back({BOUGH_FORCE, 0, bone, {}, {}, {scale * x, scale * y, scale * z}});
}

void blast(float x, float y, float z, float radius, float speed) {
  pushes.push_back({BOUGH_BLAST, 0, 0, {x, y, z}, {}, {}, radius, speed});
}

const BoughTransform* advance(float dt, float wind_x, float wind_y, float wind_z, float turbulence) {
  const BoughWind wind{{wind_x, wind_y, wind_z}, turbulence};
  bough_step(stand, dt, &wind, pushes.data(), static_cast<int>(pushes.size()));
  pushes.clear();
  bough_pose(stand, 0, 1, transforms.data());
  return transforms.data();
}
}
#pragma GCC visibility pop
