#pragma once

#include "render/draw/instances.h"
#include "render/draw/posing.h"

namespace bough::render {

// One stand on the GPU: what pose.glsl needs to move the vertices of any of its copies, for either body.
class PosedStand {
 public:
  // The stand must outlive it.
  explicit PosedStand(const Stand& stand);

  // Null if no shader moves the model.
  void set_shader(const ShaderAssets* assets);

  // A picture's copies are added one by one, and then uploaded. One that is not `posed`, or has no pose,
  // bends as its top does.
  struct Wanted {
    bool posed = true, stress = true, model = true;
  };
  void clear() { segments_.clear(); }
  Instance add(const StandFrame& frame, std::size_t copy, const Footing& footing, Wanted wanted);
  void upload(const StandFrame& frame);

  // Those of posed.glsl, for a pass that draws the model or measures its error; or else for one that does
  // neither.
  std::vector<std::string> options(bool needs_model) const;
  // `shift` is in m, from the physical tree to that body on the stage.
  void give_to(const gl::Program& program, Body body, const Vec3& shift, const ViewSection& view) const;

 private:
  // As pose.glsl reads it.
  struct SegmentState {
    std::array<Rgba, 3> motion;  // the rows of [turn | shift], which take a point at rest to its place
    float flutter_phase = 0, flutter_amplitude = -1;
    float stress = 0;  // MPa
    float unused = 0;
  };

  const Stand& stand_;
  double height_;  // m
  Kinematics kinematics_;
  BendingStress stress_;
  std::vector<SegmentState> segments_;
  gl::Table segment_table_, element_winds_;
  FlutterNoise noise_;
  std::string shader_;  // empty if there is none
  std::vector<std::pair<std::string, gl::Texture>> textures_;
  std::vector<Uniform> uniforms_, frame_uniforms_;
};

}  // namespace bough::render
