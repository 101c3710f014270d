#pragma once

#include <deque>

#include "render/draw/posed_bake.h"
#include "render/draw/posed_stand.h"
#include "render/draw/tree_shading.h"

namespace bough::render {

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
