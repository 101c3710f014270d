#pragma once

// The pieces of a mesh as they stand in the picture: which is under the pointer, and their outlines.

#include "render/draw/scenery.h"
#include "render/play/rules.h"

namespace bough::render {

// What is seen at a spot, on the physical tree or the model's. It sees through the holes in a texture.
std::optional<MeshPoint> point_under(const Frame& frame, const ViewSection& view, const Staging& staging,
                                     const Camera& camera, Spot spot);

// The edges of a selection's triangles, and in another colour those of its parent.
class Highlight {
 public:
  Highlight(const Frame& frame, const Selection& selection);

  // The frame must have the same stands.
  std::vector<Stroke> strokes(const Frame& frame, const ViewSection& view, const Staging& staging) const;

  static constexpr Vec3f own_colour = srgb(0xffd21f), parent_colour = srgb(0x35c8ff);

 private:
  struct Triangles {
    MeshId mesh;
    Vec3f colour;
    std::vector<int> numbers;
  };

  std::vector<Triangles> groups_;
};

}  // namespace bough::render
