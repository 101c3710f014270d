#include "render/draw/staging.h"

#include "sim/tree/tree_mesh.h"

namespace bough::render {

Layout layout_in(const Frame& frame, Layout wanted) {
  const Landscape& land = frame.site->land;
  if (!land.terrain && land.meadows.empty() && forest_among(*frame.stands).empty()) return wanted;
  if (frame.stands->empty()) return Layout::physics;
  return wanted == Layout::beside ? Layout::ghost : wanted;
}

Staging::Staging(const Frame& frame, Layout layout)
    : site_(frame.site),
      has_trees_(!frame.stands->empty()),
      has_singles_(!singles_among(*frame.stands).empty()),
      has_forest_(!forest_among(*frame.stands).empty()),
      layout_(layout) {
  const Asset* bake = frame.bake ? frame.bake->asset.get() : nullptr;
  if (layout != Layout::model) bodies_.push_back(Body::physics);
  if (has_trees_ ? layout != Layout::physics : bake != nullptr) bodies_.push_back(Body::model);

  Bounds bounds = has_trees_ || bake == nullptr ? site_->outline.obstacles : Bounds();
  if (bake != nullptr) {
    for (const Vec3& vertex : bake->surface.positions)
      bounds.include(site_->to_tunnel(bake->origin + vertex));
  }
  for (const Stand& stand : singles_among(*frame.stands)) {
    if (!stand.tree.mesh) continue;
    for (const Vec3& vertex : stand.tree.mesh->surface.positions)
      bounds.include(site_->to_tunnel(stand.base() + stand.copies.front().placed(vertex)));
  }
  origin_ = {bounds.centre().x, bounds.centre().y, site_->land.within(site_->to_tunnel, bounds).low.z};
  obstacles_ = {from_tunnel(bounds.low), from_tunnel(bounds.high)};
  obstacles_.low.z = 0;
  // A plant that lies flat still needs some air above it.
  obstacles_.high.z = max(obstacles_.high.z, min(0.05 * bounds.longest_side(), 1.0));
  height_ = site_->land.terrain ? max(site_->outline.height, 0.01) : obstacles_.high.z;
}

bool Staging::has_land_of(const Staging& other) const {
  return site_->land.terrain == other.site_->land.terrain && origin_ == other.origin_ &&
         site_->to_tunnel({1, 0, 0}) == other.site_->to_tunnel({1, 0, 0});
}

// The model leaves no wake, so its tree can stand upwind.
Vec3 Staging::shift_of(Body body) const {
  if (body == Body::physics || layout_ != Layout::beside || !has_trees_) return {};
  return {-max(1.08 * obstacles_.size().x + 0.1 * height(), 0.6 * height()), 0, 0};
}

Footing Staging::footing_at(const Vec3& base, Body body) const {
  return {site_->to_tunnel, from_tunnel(site_->to_tunnel(base)) + shift_of(body)};
}

Bounds Staging::bounds_of(Body body) const {
  return {obstacles_.low + shift_of(body), obstacles_.high + shift_of(body)};
}

Bounds Staging::drawn() const {
  Bounds bounds = obstacles_;
  for (const Body body : bodies_) bounds.include(bounds_of(body));
  return bounds;
}

Camera Staging::camera(const ViewSection& view, Size size) const {
  // With room to sway, and for the labels. A crown is round, so the corners of its box need not fit.
  Bounds box = drawn();
  const Vec3 margin{0.1 * height(), !has_forest_ ? -0.25 * box.size().y : 0, 0.08 * height()};
  box = {box.low - margin, box.high + margin};
  box.high.x += (view.slice == SliceOf::none ? 0.2 : !has_singles_ ? 6 : 1.1) * height();

  // Room to spare goes to the sky rather than the ground.
  Vec3 target = box.centre();
  target.z = clamp(0.36 * box.size().x / size.aspect(), target.z, max(target.z, 0.8 * height()));
  if (view.target) target = from_tunnel(site_->to_tunnel(*view.target));
  const double azimuth = radians(view.azimuth_deg);
  const double elevation = radians(view.elevation_deg);
  return {target,
          azimuth,
          elevation,
          view.distance.value_or(Camera::distance_to_fit(box, target, azimuth, elevation, size)),
          size,
          [&](const Vec3& eye) {
            return site_->land.terrain ? site_->land.terrain->ground_at(to_world(eye)).value - origin_.z : 0;
          }};
}

}  // namespace bough::render
