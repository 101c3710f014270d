#pragma once

// All that is needed to draw one moment. It never changes, so it can cross between threads.

#include <algorithm>

#include "bake/asset.h"
#include "bake/shader_inputs.h"
#include "fluid/wind_volume.h"
#include "render/play/knobs.h"
#include "sim/scene/scene.h"

namespace bough::render {

// The cheap model that is shown.
struct Cast {
  const ModelKind* kind = nullptr;
  bool fitted = false;
  // For each tree.
  std::vector<Parameters> parameters;
  std::vector<std::optional<ShaderAssets>> shaders;
  std::vector<std::vector<Vec3>> spans;  // m: each branch's XVector times its extent
};

// One segment as the posing shader reads it.
struct SegmentState {
  std::array<Rgba, 3> motion;  // the rows of [turn | shift], which take a point at rest to its place
  float flutter_phase = 0, flutter_amplitude = 0;
  float stress = 0;  // MPa
  float unused = 0;
};

template <class T>
std::array<Rgba, 3> rows_of(const Matrix3<T>& turn, const Vector3<T>& shift) {
  return {texel_of(turn.x.template as<float>(), static_cast<float>(shift.x)),
          texel_of(turn.y.template as<float>(), static_cast<float>(shift.y)),
          texel_of(turn.z.template as<float>(), static_cast<float>(shift.z))};
}

// `pose` is the one that the kinematics last gave.
inline std::array<Rgba, 3> motion_of(const Tree& tree, int segment, const Kinematics& kinematics,
                                     const Pose& pose) {
  const Mat3f& turn = kinematics.turn_of(tree.linkage.link_of_segment[segment]);
  return rows_of(turn + Mat3f::diagonal(1),
                 pose[segment].start - turn * tree.skeleton[segment].start.as<float>());
}

// Its place among the tips.
inline std::size_t highest_of(const std::vector<int>& tips, const Tree& tree) {
  return std::ranges::max_element(tips, {}, [&](int tip) { return tree.skeleton[tip].end.z; }) - tips.begin();
}

struct Trail {
  Vec3 rest;                         // m from the base
  std::vector<Vec3f> displacements;  // m; the oldest is first
};

// The physical tree, or the model's.
struct BodyFrame {
  Pose pose;
  std::vector<SegmentState> segments;  // empty if a shader moves it
  std::vector<Trail> trails;
};

struct TreeFrame {
  BodyFrame physics, model;
  ShaderFrame shader;
};

// The copies of one tree.
struct StandFrame {
  std::vector<Vec3f> tops, top_winds;  // m from rest and m/s, in world axes
  std::vector<Vec3f> joint_angles;     // rad, for each one's links; empty if they were not recorded
};
using StandFrames = std::shared_ptr<const std::vector<StandFrame>>;

// A bake, which is drawn in place of the model's trees.
struct BakeFrame {
  std::shared_ptr<const Asset> asset;
  std::vector<Uniform> uniforms;
  std::vector<Rgba> joints;
};

// Displacements are in m.
struct PlotPoint {
  double time = 0;               // s
  float physics = 0, model = 0;  // of the first tree's top, downwind
  float displacement = 0,
        error = 0;  // the root mean square over all tips: of the physics, and of the model from it
};

struct Frame {
  std::shared_ptr<const Scene> scene, planted;  // see Source
  std::shared_ptr<const Experiment> experiment;
  std::shared_ptr<const Cast> cast;
  double time = 0, end_time = 0;  // s
  Vec3f weather;                  // m/s
  std::vector<TreeFrame> trees;
  StandFrames stands;
  std::optional<BakeFrame> bake;
  std::shared_ptr<const WindVolume> air;
  std::vector<PlotPoint> plots;          // since time zero, for plot_span at most
  float peak_stress = 0, peak_sway = 0;  // MPa and m, of the frames that were drawn since the last change

  // Of a live simulation alone.
  std::optional<Knobs> knobs;
  double pull_force = 0;  // N

  std::string model_name() const {
    return bake ? "baked " + bake->asset->kind : std::string(cast->kind->name);
  }
};

inline constexpr double plot_span = 20;  // s

}  // namespace bough::render
