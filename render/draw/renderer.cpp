#include "render/draw/renderer.h"

namespace bough::render {

Renderer::Targets::Targets(Size own_size, const Detail& own_detail) : size(own_size), detail(own_detail) {
  // A larger picture is smooth enough as it is, and would take gigabytes.
  const bool has_room = size.width * size.height <= 2560 * 1440 &&
                        detail.supersampling * max(size.width, size.height) <= gl::Target::largest_side();
  const int times = has_room ? detail.supersampling : 1;
  chain.emplace_back(times * size.width, times * size.height, detail.samples);
  if (detail.samples > 1) chain.emplace_back(times * size.width, times * size.height, 1);
  if (times > 1) chain.emplace_back(size.width, size.height, 1);
  if (detail.shadow_side > 0)
    sun.emplace(shadows.emplace(gl::Texture::for_shadows(detail.shadow_side)), detail.shadow_side);
}

Renderer::Renderer(Quality automatic) : automatic_(automatic), grain_(gl::Texture::of(grain_image())) {}

const Staging& Renderer::staging(const Frame& frame, const ViewSection& view) {
  const Layout layout = layout_in(frame, view.layout);
  if (!staging_ || !staging_->is_of(frame, layout)) {
    auto next = std::make_unique<Staging>(frame, layout);
    if (!staging_ || !staging_->has_land_of(*next)) ground_.forget();
    staging_ = std::move(next);
  }
  return *staging_;
}

const gl::Target& Renderer::draw(const Frame& frame, const ViewSection& wanted, Size size,
                                 std::span<const Stroke> extra) {
  ViewSection view = wanted;
  view.layout = layout_in(frame, wanted.layout);
  const Detail detail = detail_of(view.quality == Quality::automatic ? automatic_ : view.quality);
  if (!targets_ || targets_->size != size || targets_->detail != detail) {
    targets_.reset();
    targets_ = std::make_unique<Targets>(size, detail);
  }
  const Staging& stage = staging(frame, view);
  const Camera camera = stage.camera(view, size);
  const Vec3 sway = 0.15 * stage.height() * Vec3{1, 1, 1};
  const Shot shot{frame,
                  view,
                  stage,
                  camera,
                  detail,
                  programs_,
                  grain_,
                  targets_->shadows ? &*targets_->shadows : nullptr,
                  parallel_projection({stage.drawn().low - sway, stage.drawn().high + sway}, Shot::to_sun)};

  // Even with nothing to rasterise, OpenGL wants a target.
  const std::vector<gl::Target>& chain = targets_->chain;
  chain.front().bind();
  ground_.lay(shot);
  trees_.pose(shot, paints_);
  if (targets_->sun) {
    targets_->sun->bind_and_clear();
    ground_.draw_shadows(shot);
    trees_.draw_shadows(shot);
  }
  chain.front().bind_and_clear();
  ground_.draw(shot);
  scenery_.draw_behind_trees(shot);
  grass_.draw(shot);
  trees_.draw(shot);
  scenery_.draw_over_trees(shot, {chain.front().width(), chain.front().height()}, extra);
  for (std::size_t n = 1; n < chain.size(); ++n) chain[n - 1].copy_to(chain[n]);
  chain.back().bind();
  if (view.labels) labels_.draw(shot);
  return chain.back();
}

}  // namespace bough::render
