#include "render/draw/trees.h"

#include "render/draw/scales.h"
#include "sim/dynamics/pose.h"

namespace bough::render {
namespace {

constexpr int whole_tree = -1;
constexpr int coarsest_level = 5;

int leaves_at(int level) { return 16 << 2 * (coarsest_level - level); }

// m: the side of a leaf at a level, or of the gaps in a bare tree.
double grain_at(const Stand& stand, const Bounds& bounds, int level) {
  const double area = stand.whole().foliage.area;
  return std::sqrt((area > 0 ? area : square(bounds.longest_side())) / leaves_at(level));
}

// A few hundred leaves do not make a crown, and nor do a thousand whose edges are not smoothed.
bool has_lobes_at(int level, const Detail& detail) { return level >= (detail.samples > 1 ? 3 : 2); }

TreeGeometry geometry_at(const Stand& stand, const Bounds& bounds, int level, const Detail& detail) {
  const Tree& tree = stand.whole();
  // A user's mesh gives way once it has far more triangles than the picture can show.
  const bool is_whole =
      level == whole_tree || (tree.mesh && (level <= 1 || std::ssize(tree.mesh->surface.triangles) <=
                                                              std::int64_t{16} * leaves_at(level)));
  TreeGeometry geometry =
      is_whole ? tree_geometry(tree, stand.leaf_seed, detail)
               : rough_geometry(
                     tree, stand.leaf_seed,
                     {leaves_at(level), level <= 1 ? detail.leaf_vertices : min(detail.leaf_vertices, 4),
                      max(3, detail.most_sides >> level),
                      grain_at(stand, bounds, level) / (tree.foliage.area > 0 ? 12 : 80),
                      has_lobes_at(level, detail)});
  for (RestVertex& vertex : geometry.vertices) {
    for (int& carrier : vertex.binding.carriers) carrier = stand.carrier_of(carrier);
  }
  return geometry;
}

// Stress is in the wood, which leaves would hide.
bool is_shown(const Part& part, const Shot& shot) {
  const bool shows_stress =
      shot.view.colour == ColourBy::stress && tree_scale(shot.frame, shot.view, shot.staging);
  return !part.is_leaf || (shot.view.leaves && !shows_stress);
}

// A model has no stress, and beside it the physics has no error.
ColourBy colour_of(Body body, const Frame& frame, const ViewSection& view) {
  if (frame.bake && body == Body::physics && view.colour == ColourBy::pivot) return ColourBy::natural;
  if (view.colour == ColourBy::pivot || view.colour == ColourBy::element) return view.colour;
  // A bake knows only its pivots, and its vertices are not those of the physics.
  if (frame.bake && (body == Body::model || view.colour == ColourBy::error)) return ColourBy::natural;
  const bool has_none = view.layout == Layout::beside &&
                        view.colour == (body == Body::model ? ColourBy::stress : ColourBy::error);
  return has_none ? ColourBy::natural : view.colour;
}

}  // namespace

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
  instance.swelling = static_cast<float>(own.girth - 1);
  instance.flutter = flutter_amplitude(leaf_response(tree.foliage), norm(frame.posture.top_winds[copy]));
  // An error is between like and like.
  const bool has_model = wanted.model && !frame.model_poses.empty();
  const bool has_angles = !frame.posture.joint_angles.empty();
  const CopyDamage& damage = damage_to(frame.posture.damage, copy);
  if (!damage.is_any() && (!wanted.posed || !has_angles || wanted.model != has_model)) return instance;

  const std::size_t first = segments_.size();
  const std::vector<Vec3f> guessed =
      has_angles ? std::vector<Vec3f>()
                 : angles_for_top(tree, own, frame.top, frame.physics.tops[copy], damage);
  const std::span<const Vec3f> angles = has_angles ? frame.joint_angles(tree, copy) : guessed;
  const Pose& pose = kinematics_.pose(angles, damage);
  instance.physics.first_segment = static_cast<float>(first);
  for (int n = 0; n < std::ssize(pose); ++n) {
    const int link = tree.linkage.link_of_segment[n];
    const Mat3f& turn = kinematics_.turn_of(link);
    const bool has_fallen = kinematics_.has_fallen(link);
    const Flutter flutter = has_fallen                      ? Flutter{}
                            : frame.posture.flutter.empty() ? Flutter{0, -1}
                                                            : frame.posture.flutter[copy * pose.size() + n];
    segments_.push_back(
        {rows_of(turn + Mat3f::diagonal(1), pose[n].start - turn * tree.skeleton[n].start.as<float>()),
         flutter.phase, flutter.amplitude,
         wanted.stress && has_angles && !has_fallen ? stress_.at(n, own, angles) / 1e6F : 0,
         static_cast<float>(kinematics_.piece_of(link))});
  }
  if (!has_model || !shader_.empty()) return instance;

  instance.model.first_segment = static_cast<float>(segments_.size());
  const Pose moved = frame.pose(tree, copy, Body::model);
  const std::vector<RigidMotion> motions = segment_motions(tree.skeleton, moved);
  for (std::size_t n = 0; n < moved.size(); ++n) {
    // A vertex shader stretches the wood as well.
    const Cylinder& rest = tree.skeleton[n];
    const Vec3 stretch =
        rest.end + moved[n].end.as<double>() - (motions[n].turn * rest.end + motions[n].shift);
    const Vec3 along = rest.direction() / rest.length();
    segments_.push_back(
        {rows_of(motions[n].turn + Mat3{stretch.x * along, stretch.y * along, stretch.z * along},
                 motions[n].shift - dot(along, rest.start) * stretch)});
  }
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

void TreeRenderer::plant(const Shot& shot, Paints& paints) {
  planted_.clear();
  stands_ = shot.frame.stands;
  detail_ = shot.detail;
  shown_.reset();
  for (const Stand& stand : *stands_) {
    const Bounds bounds = bounds_of(stand.whole().skeleton);
    const auto make_level = [&stand, &paints, bounds, detail = detail_,
                             can_break = shot.frame.experiment->damage.breaking](int level) {
      TreeGeometry geometry = geometry_at(stand, bounds, level, detail);
      if (can_break) make_breakable(geometry);
      return std::make_unique<InstancedMesh::Level>(geometry, paints.of(stand.whole(), geometry.parts));
    };
    planted_.push_back({stand, bounds, InstancedMesh(make_level), PosedStand(stand), {whole_tree}});
  }
  if (!shot.frame.bake || bake_) return;
  const Asset& asset = *shot.frame.bake->asset;
  for (const Part& part : bake_.emplace(asset, *stands_).parts())
    bake_paints_.push_back(paints.of(asset, part));
}

std::size_t TreeRenderer::choose_levels(const Shot& shot, double leaf_pixels) {
  std::size_t triangles = 0;
  for (std::size_t n = singles_among(*stands_).size(); n < planted_.size(); ++n) {
    Planted& planted = planted_[n];
    const double coarsest_grain = grain_at(planted.stand, planted.bounds, coarsest_level);
    planted.levels.clear();
    for (const Placement& copy : planted.stand.copies) {
      const Vec3 middle =
          shot.staging.footing_at(copy.base, Body::physics)(copy.placed(planted.bounds.centre()));
      // One that is out of the picture may still cast a shadow into it.
      double pixels = copy.scale * coarsest_grain *
                      shot.camera.pixels_per_metre(middle, copy.scale * planted.bounds.longest_side());
      int level = coarsest_level;
      for (; level > 0 && pixels > leaf_pixels; --level) pixels /= 2;
      planted.levels.push_back(level);
      triangles += planted.mesh.level(level).triangles;
    }
  }
  return triangles;
}

void TreeRenderer::pose(const Shot& shot, Paints& paints) {
  if (shot.frame.stands != stands_ || shot.detail != detail_) plant(shot, paints);
  for (double pixels = shot.detail.leaf_pixels;
       choose_levels(shot, pixels) > shot.detail.stand_triangles && pixels < 100;)
    pixels *= 1.3;

  const bool is_new_model = std::exchange(shown_, shot.frame.shown) != shot.frame.shown;
  const bool stress = shot.view.colour == ColourBy::stress;
  const bool model = !bake_ && (shot.view.layout != Layout::physics || shot.view.colour == ColourBy::error);
  for (std::size_t n = 0; n < planted_.size(); ++n) {
    auto& [stand, bounds, mesh, posed, levels] = planted_[n];
    const std::optional<ShaderAssets>& shader = shown_->shaders[n];
    if (is_new_model) posed.set_shader(shader ? &*shader : nullptr);
    mesh.clear();
    posed.clear();
    for (std::size_t copy = 0; copy < levels.size(); ++copy) {
      mesh.level(levels[copy])
          .instances.push_back(posed.add(shot.frame.trees[n], copy,
                                         shot.staging.footing_at(stand.copies[copy].base, Body::physics),
                                         {levels[copy] < coarsest_level || stress, stress, model}));
    }
    mesh.upload();
    posed.upload(shot.frame.trees[n]);
  }
  if (const std::optional<BakeFrame>& frame = shot.frame.bake; frame && bake_)
    bake_->pose(*frame, shot.staging.footing_at(frame->asset->origin, Body::model), shot.view);
}

void TreeRenderer::draw(const Shot& shot, Body body, std::string_view shader, const Prepare& prepare) const {
  if (bake_ && body == Body::model) {
    for (std::size_t n = 0; n < bake_paints_.size(); ++n) {
      const Part& part = bake_->parts()[n];
      if (!is_shown(part, shot)) continue;
      prepare(use_with(shot, shader, bake_paints_[n]), part);
      bake_->draw(part);
    }
    return;
  }
  const bool needs_model =
      body == Body::model || (shader == "tree" && colour_of(body, shot.frame, shot.view) == ColourBy::error);
  const Vec3 shift =
      shot.staging.footing_at({}, body).shift - shot.staging.footing_at({}, Body::physics).shift;
  for (const Planted& planted : planted_) {
    const auto speed = static_cast<float>(usual_speed(shot.frame.experiment->wind, planted.bounds.high.z));
    const double phase = std::fmod(
        shot.frame.time * flutter_rate(leaf_response(planted.stand.tree.foliage), speed), noise_period);
    planted.mesh.draw([&](const Part& part, const Paint& paint) -> const gl::Program* {
      if (!is_shown(part, shot)) return nullptr;
      const gl::Program& program = use_with(shot, shader, paint, planted.posed.options(needs_model));
      planted.posed.give_to(program, body, shift, shot.view);
      program.set("flutter_phase", phase);
      prepare(program, part);
      return &program;
    });
  }
}

void TreeRenderer::draw_shadows(const Shot& shot) const {
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  for (const Body body : shot.staging.bodies()) {
    if (!is_ghost(body, shot.view)) draw(shot, body, "shadow", [](const gl::Program&, const Part&) {});
  }
}

void TreeRenderer::draw(const Shot& shot) const {
  std::vector<Body> bodies = shot.staging.bodies();
  // A ghost goes behind colours that have a legend, which its tint would make untrue.
  if (shot.view.layout == Layout::ghost && shot.view.colour != ColourBy::natural)
    std::ranges::reverse(bodies);
  for (const Body body : bodies) {
    const Shading shading =
        is_ghost(body, shot.view) ? ghost_shading : shading_of(shot, colour_of(body, shot.frame, shot.view));
    draw(shot, body, "tree",
         [&](const gl::Program& program, const Part& part) { shading.give_to(program, part); });
  }
}

}  // namespace bough::render
