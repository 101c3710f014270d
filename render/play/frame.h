#pragma once

// All that is needed to draw one moment. It never changes, so it can cross between threads.

#include <algorithm>

#include "bake/asset.h"
#include "bake/shader_inputs.h"
#include "fluid/wind_volume.h"
#include "render/play/knobs.h"
#include "render/play/source.h"
#include "sim/scene/air.h"

namespace bough::render {

// The cheap model that is shown.
struct ShownModel {
  const ModelKind* kind = nullptr;
  bool fitted = false;
  // For each stand. Only a tree by itself that is drawn as it is simulated has a shader.
  std::vector<Parameters> parameters;
  std::vector<std::optional<ShaderAssets>> shaders;
  std::vector<std::vector<Vec3>> spans;  // m: each branch's XVector times its extent
};

enum class Body : std::uint8_t { physics, model };

// All of a scene that is drawn, but for its trees and its wind.
struct Site {
  Landscape land;
  Yaw<double> to_tunnel;
  Outline outline;
  std::vector<const ModelKind*> playable;  // companions included
  std::vector<std::string> warnings;
};

struct Trail {
  Vec3 rest;                         // m from the base
  std::vector<Vec3f> displacements;  // m; the oldest is first
};

// A stand's physical trees, or the model's. Lists run copy by copy.
struct BodyFrame {
  std::vector<Vec3f> tops;    // m from rest, in the world's axes
  std::vector<Trail> trails;  // of a tree by itself, in those axes too
};

struct StandFrame {
  Posture posture;
  int top = 0;  // the segment that `tops` are of
  BodyFrame physics, model;
  Pose model_poses;  // in the model's axes; empty for scattered trees unless they were asked for
  ShaderFrame shader;

  const BodyFrame& body(Body body) const { return body == Body::physics ? physics : model; }
  std::span<const Vec3f> joint_angles(const Tree& tree, std::size_t copy) const {
    return std::span(posture.joint_angles)
        .subspan(copy * tree.linkage.links.size(), tree.linkage.links.size());
  }
  // Of one copy, which must have one.
  Pose pose(const Tree& tree, std::size_t copy, Body body) const {
    if (body == Body::physics)
      return Kinematics(tree.linkage).pose(joint_angles(tree, copy), damage_to(posture.damage, copy));
    const auto own = std::span(model_poses).subspan(copy * tree.skeleton.size(), tree.skeleton.size());
    return {own.begin(), own.end()};
  }
};

// A bake, which is drawn in place of the model's trees.
struct BakeFrame {
  std::shared_ptr<const Asset> asset;
  std::vector<Uniform> uniforms;
  std::vector<Rgba> joints, bends;
};

// Displacements are in m.
struct PlotPoint {
  double time = 0;               // s
  float physics = 0, model = 0;  // of the first tree's top, downwind
  float displacement = 0,
        error = 0;  // the root mean square over all tips: of the physics, and of the model from it
};

struct Frame {
  std::shared_ptr<const Site> site;
  std::shared_ptr<const std::vector<Stand>> stands;  // see Source
  std::shared_ptr<const Experiment> experiment;
  std::shared_ptr<const ShownModel> shown;
  double time = 0, end_time = 0;  // s
  Vec3f weather;                  // m/s
  std::vector<StandFrame> trees;  // for each stand
  std::optional<BakeFrame> bake;
  std::array<int, 3> failures{};  // so far, of each Failure::Kind
  std::shared_ptr<const WindVolume> air;
  std::vector<PlotPoint> plots;          // since time zero, for plot_span at most
  float peak_stress = 0, peak_sway = 0;  // MPa and m, of the frames that were drawn since the last change

  // Of a live simulation alone.
  std::optional<Knobs> knobs;
  double pull_force = 0;  // N

  std::string model_name() const {
    return bake ? "baked " + bake->asset->kind : std::string(shown->kind->name);
  }
};

inline constexpr double plot_span = 20;  // s

}  // namespace bough::render
