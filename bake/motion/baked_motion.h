#pragma once

#include <memory>

#include "bake/asset.h"
#include "bake/shader_inputs.h"

namespace bough {

// What a game would do for a bake once a frame, from what its files hold.
class BakedMotion {
 public:
  // Throws an InputError if its filters or its runtime's data are damaged.
  explicit BakedMotion(std::shared_ptr<const Asset> asset);
  BakedMotion(const BakedMotion&) = delete;
  BakedMotion& operator=(const BakedMotion&) = delete;
  ~BakedMotion();

  const std::shared_ptr<const Asset>& asset() const { return asset_; }
  // m from the asset's origin: where the input's winds are wanted. Only modal and articulated have any.
  const std::vector<Vec3>& probes() const { return probes_; }

  // It starts afresh if the time goes back.
  void advance(const MotionInput& input);
  std::vector<Uniform> uniforms() const;
  // For each joint of a skeleton, a quaternion and then a shift (m), which take a point at rest to its place.
  std::vector<Rgba> joints() const;
  // The texels of an articulated bake's bend_texture.
  std::vector<Rgba> bends() const;

 private:
  struct Filters;
  struct Runtime;

  void open_runtime();
  void step_runtime(const MotionInput& input, bool starts_afresh);

  std::shared_ptr<const Asset> asset_;
  std::unique_ptr<Filters> filters_;
  std::unique_ptr<Runtime> runtime_;
  std::vector<Vec3> probes_;
  double time_ = 0;
  Vec3f weather_;
};

}  // namespace bough
