#pragma once

#include "render/draw/camera.h"
#include "render/play/frame.h"

namespace bough::render {

inline bool is_ghost(Body body, const ViewSection& view) {
  return body == Body::model && view.layout == Layout::ghost;
}

// From the world's axes at a tree's base onto the stage.
struct Footing {
  Yaw<double> yaw;
  Vec3 shift;  // m

  Vec3 operator()(const Vec3& point) const { return yaw(point) + shift; }
};

// Among other trees or on a slope there is no like place beside a tree, so its model is a ghost.
Layout layout_in(const Frame& frame, Layout wanted);

// Where things are drawn. The stage has the tunnel's axes, and its origin is on the ground amid the trees, so
// that floats keep their precision wherever those stand.
class Staging {
 public:
  // A bake stands in place of the model's trees.
  Staging(const Frame& frame, Layout layout);

  bool is_of(const Frame& frame, Layout layout) const { return site_ == frame.site && layout_ == layout; }
  bool has_land_of(const Staging& other) const;
  // Those that are drawn; the physics is first.
  const std::vector<Body>& bodies() const { return bodies_; }
  // `base` is in the world.
  Footing footing_at(const Vec3& base, Body body) const;

  // m on the stage, at rest: the obstacles in the wind, then with the model's copy of them, then that copy
  // alone.
  const Bounds& obstacles() const { return obstacles_; }
  Bounds drawn() const;
  Bounds bounds_of(Body body) const;
  // m, of the obstacles above their own ground.
  double height() const { return height_; }

  Vec3 from_tunnel(const Vec3& place) const { return place - origin_; }
  Vec3 to_tunnel(const Vec3& place) const { return place + origin_; }
  Vec3 to_world(const Vec3& place) const { return site_->to_tunnel.inverse()(to_tunnel(place)); }

  Camera camera(const ViewSection& view, Size size) const;

 private:
  Vec3 shift_of(Body body) const;

  std::shared_ptr<const Site> site_;
  bool has_trees_, has_singles_, has_forest_;
  Layout layout_;
  std::vector<Body> bodies_;
  Vec3 origin_;
  Bounds obstacles_;
  double height_;
};

}  // namespace bough::render
