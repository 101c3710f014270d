#include "render/draw/posed_stand.h"

#include "sim/dynamics/skinning.h"

namespace bough::render {

PosedStand::PosedStand(const Stand& stand)
    : stand_(stand),
      height_(max(bounds_of(stand.whole().skeleton).high.z, 1e-3)),
      kinematics_(stand.tree.linkage),
      stress_(stand.tree) {}

void PosedStand::set_shader(const ShaderAssets* assets) {
  textures_.clear();
  shader_ = assets == nullptr ? "" : assets->shader;
  if (assets == nullptr) return;
  uniforms_ = assets->uniforms;
  for (const FloatTexture& texture : assets->textures)
    textures_.emplace_back(texture.name, gl::Texture::of(texture));
}

Instance PosedStand::add(const StandFrame& frame, std::size_t copy, const Footing& footing, Wanted wanted) {
  const Tree& tree = stand_.tree;
  const Placement& own = stand_.copies[copy];
  Instance instance = instance_of(footing, own.scale * own.axes, copy);
  instance.physics.bend = footing.yaw(frame.physics.tops[copy].as<double>()).as<float>();
  instance.model.bend = footing.yaw(frame.model.tops[copy].as<double>()).as<float>();
  instance.flutter = flutter_amplitude(leaf_response(tree.foliage), norm(frame.posture.top_winds[copy]));
  // An error is between like and like.
  if (!wanted.posed || frame.posture.joint_angles.empty() || (wanted.model && frame.model_poses.empty()))
    return instance;

  const std::size_t first = segments_.size();
  const std::span<const Vec3f> angles = frame.joint_angles(tree, copy);
  const Pose& pose = kinematics_.pose(angles);
  instance.physics.first_segment = static_cast<float>(first);
  for (int n = 0; n < std::ssize(pose); ++n) {
    const Mat3f& turn = kinematics_.turn_of(tree.linkage.link_of_segment[n]);
    const Flutter flutter =
        frame.posture.flutter.empty() ? Flutter{0, -1} : frame.posture.flutter[copy * pose.size() + n];
    segments_.push_back(
        {rows_of(turn + Mat3f::diagonal(1), pose[n].start - turn * tree.skeleton[n].start.as<float>()),
         flutter.phase, flutter.amplitude, wanted.stress ? stress_.at(n, own, angles) / 1e6F : 0});
  }
  if (!wanted.model || !shader_.empty()) return instance;

  instance.model.first_segment = static_cast<float>(segments_.size());
  for (const auto& [turn, shift] : segment_motions(tree.skeleton, frame.pose(tree, copy, Body::model)))
    segments_.push_back({rows_of(turn, shift)});
  return instance;
}

void PosedStand::upload(const StandFrame& frame) {
  segment_table_.fill(segments_, gl::Use::every_frame);
  element_winds_.fill(frame.shader.element_winds, gl::Use::every_frame);
  frame_uniforms_ = frame.shader.uniforms;
}

std::vector<std::string> PosedStand::options(bool needs_model) const {
  if (!needs_model) return {"TREES"};
  return {"TREES", "BY_" + (shader_.empty() ? "skeleton" : shader_)};
}

void PosedStand::give_to(const gl::Program& program, Body body, const Vec3& shift,
                         const ViewSection& view) const {
  noise_.give_to(program);
  give_scalar_weights(program, view.colour);
  program.set("segments", segment_table_.texture());
  program.set("is_model", body == Body::model ? 1 : 0);
  program.set("body_shift", shift);
  program.set("model_height", height_);
  program.set("magnify", view.magnify);
  program.set("copies", static_cast<double>(stand_.copies.size()));
  if (shader_.empty()) return;
  for (const auto& [name, texture] : textures_) program.set(name, texture);
  for (const auto& [name, values] : uniforms_) program.set(name, values);
  for (const auto& [name, values] : frame_uniforms_) program.set(name, values);
  program.set("element_winds", element_winds_.texture());
}

}  // namespace bough::render
