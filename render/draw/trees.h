#pragma once

#include <deque>

#include "render/draw/instances.h"
#include "render/draw/posed_bake.h"
#include "sim/dynamics/statics.h"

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
    float piece = -1;  // as Kinematics::piece_of() has it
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

// Draws the stands, and any bake in their model's place. A tree by itself has all its leaves and limbs. One
// in a forest has as few as look right at its size in the picture.
class TreeRenderer {
 public:
  // Uploads only what differs from the last shot, for the calls below.
  void pose(const Shot& shot, Paints& paints);
  void draw_shadows(const Shot& shot) const;
  void draw(const Shot& shot) const;

 private:
  struct Planted {
    const Stand& stand;
    Bounds bounds;  // m, of its model
    InstancedMesh mesh;
    PosedStand posed;
    std::vector<int> levels;  // of each copy
  };
  using Prepare = std::function<void(const gl::Program&, const Part&)>;

  void plant(const Shot& shot, Paints& paints);
  // Returns the triangles that the forest comes to.
  std::size_t choose_levels(const Shot& shot, double leaf_pixels);
  void draw(const Shot& shot, Body body, std::string_view shader, const Prepare& prepare) const;

  std::shared_ptr<const std::vector<Stand>> stands_;
  std::shared_ptr<const ShownModel> shown_;
  Detail detail_{};
  std::deque<Planted> planted_;
  std::optional<PosedBake> bake_;
  std::vector<Paint> bake_paints_;
};

}  // namespace bough::render
