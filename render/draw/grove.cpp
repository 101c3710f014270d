#include "render/draw/grove.h"

#include <algorithm>

#include "render/draw/tree_shading.h"
#include "render/gl/target.h"

namespace bough::render {
namespace {

// Stress is in the wood, which leaves would hide.
bool is_shown(const Part& part, const ViewSection& view) {
  return !part.is_leaf || (view.leaves && view.colour != ColourBy::stress);
}

Body other_than(Body body) { return body == Body::physics ? Body::model : Body::physics; }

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

void Grove::plant(const Shot& shot, Paints& paints) {
  planted_ = shot.frame.planted;
  detail_ = shot.detail;
  cast_.reset();
  trees_.clear();
  for (std::size_t n = 0; n < planted_->trees.size(); ++n) {
    const Tree& tree = planted_->trees[n];
    Planted& own = trees_.emplace_back(
        Planted{PosedTree(tree_geometry(tree, planted_->experiment.trees[n].seed, detail_))});
    own.paints = paints.of(tree, own.posed.parts());
  }
  if (!shot.frame.bake || bake_) return;
  const Asset& asset = *shot.frame.bake->asset;
  for (const Part& part : bake_.emplace(asset, *planted_).parts())
    bake_paints_.push_back(paints.of(asset, part));
}

std::vector<Grove::Drawn> Grove::shown_parts(const Shot& shot, Body body) const {
  std::vector<Drawn> all;
  const auto add = [&](const std::vector<Part>& parts, const std::vector<Paint>& paints,
                       const auto& draw_part) {
    for (std::size_t n = 0; n < parts.size(); ++n) {
      if (is_shown(parts[n], shot.view))
        all.push_back({parts[n], paints[n], [draw_part, &part = parts[n]] { draw_part(part); }});
    }
  };
  if (bake_ && body == Body::model) {
    add(bake_->parts(), bake_paints_, [&bake = *bake_](const Part& part) { bake.draw(part); });
    return all;
  }
  for (const Planted& tree : trees_)
    add(tree.posed.parts(), tree.paints, [&tree, body](const Part& part) { tree.posed.draw(body, part); });
  return all;
}

void Grove::pose(const Shot& shot, Paints& paints) {
  if (shot.frame.planted != planted_ || shot.detail != detail_) plant(shot, paints);
  const bool is_recast = std::exchange(cast_, shot.frame.cast) != shot.frame.cast;
  for (std::size_t n = 0; n < trees_.size(); ++n) {
    PosedTree& tree = trees_[n].posed;
    const std::optional<ShaderAssets>& shader = cast_->shaders[n];
    if (is_recast) tree.set_shader(shader ? &*shader : nullptr);
    tree.upload(shot.frame.trees[n]);
    for (const Body body : {Body::physics, Body::model}) {
      if (bake_ && body == Body::model) continue;
      if (shot.view.colour == ColourBy::error || std::ranges::count(shot.staging.bodies(), body) > 0)
        tree.pose(shot.programs, body, shot.staging.stand(n, body), shot.view);
    }
  }
  if (const std::optional<BakeFrame>& frame = shot.frame.bake; frame && bake_)
    bake_->pose(*frame, shot.staging.stand_at(frame->asset->origin, Body::model), shot.view);
}

void Grove::draw_shadows(const Shot& shot) const {
  gl::set_state(gl::Depth::written, gl::Blend::opaque);
  for (const Body body : shot.staging.bodies()) {
    if (is_ghost(body, shot.view)) continue;
    for (const auto& [part, paint, draw_it] : shown_parts(shot, body)) {
      use_with(shot, "shadow", paint);
      draw_it();
    }
  }
}

void Grove::draw(const Shot& shot) const {
  // A ghost goes behind colours that have a legend, which its tint would make untrue.
  if (shot.view.layout == Layout::ghost && shot.view.colour != ColourBy::natural) {
    draw(shot, Body::model);
    draw(shot, Body::physics);
    return;
  }
  for (const Body body : shot.staging.bodies()) draw(shot, body);
}

void Grove::draw(const Shot& shot, Body body) const {
  const Shading shading =
      is_ghost(body, shot.view) ? ghost_shading : shading_of(shot, colour_of(body, shot.frame, shot.view));
  for (const auto& [part, paint, draw_it] : shown_parts(shot, body)) {
    const gl::Program& program = use_with(shot, "tree", paint);
    shading.give_to(program, part);
    program.set("to_twin",
                shot.staging.stand_at({}, other_than(body)).shift - shot.staging.stand_at({}, body).shift);
    draw_it();
  }
}

}  // namespace bough::render
