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

// One of those between the root and a held bone.
struct Joint {
  int bone;
  float lever;      // m, to the held tip
  float stiffness;  // N m/rad
};

std::vector<Joint> joints_down_to(int held) {
  const auto* bones = reinterpret_cast<const bough_runtime::Bone*>(
      reinterpret_cast<const bough_runtime::Header*>(data.data()) + 1);
  std::vector<Joint> joints(bones[held].depth);
  for (int n = 1; n <= held; ++n) {
    const bough_runtime::Bone& bone = bones[n];
    if (bone.depth > bones[held].depth) continue;
    const auto along = [&](int axis) {
      return bones[held].pivot[axis] + bones[held].tip[axis] - bone.pivot[axis];
    };
    joints[bone.depth - 1] = {n, std::hypot(along(0), along(1), along(2)) + 1e-6F,
                              (bone.stiffness[0] + bone.stiffness[1] + bone.stiffness[2]) / 3};
  }
  return joints;
}

// N, which would draw the tip about so many metres aside. A twig soon points along the pull and gives no
// more, so this is the most that any joint calls for from the stiffer ones below it.
float force_to_draw(const std::vector<Joint>& joints, float distance) {
  distance = std::min(distance, 0.6F * joints.front().lever);
  float compliance = 0;  // m/N, of the joints so far
  float force = 0;
  for (std::size_t n = 0; n < joints.size(); ++n) {
    compliance += joints[n].lever * joints[n].lever / joints[n].stiffness;
    const float beyond = n + 1 < joints.size() ? 0.7F * joints[n + 1].lever : 0;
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
void pull(int held, float x, float y, float z) {
  const float distance = std::hypot(x, y, z);
  const std::vector<Joint> joints = joints_down_to(held);
  if (joints.empty() || !(distance > 0)) return;
  const float scale = force_to_draw(joints, distance) / distance;
  pushes.push_back({BOUGH_FORCE, 0, held, {}, {}, {scale * x, scale * y, scale * z}});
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
