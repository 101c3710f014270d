#pragma once

#include "render/draw/ground.h"
#include "render/draw/gui.h"
#include "render/draw/scenery.h"
#include "render/draw/trees.h"

namespace bough::render {

// Makes pictures of frames, in the OpenGL context that is current. It knows of no window.
class Renderer {
 public:
  // `automatic` is what a quality of that name stands for.
  explicit Renderer(Quality automatic);

  // Valid until the next call. Throws a RunError if OpenGL has no room for it.
  const gl::Target& draw(const Frame& frame, const ViewSection& wanted, Size size,
                         std::span<const Stroke> extra = {});

  // As draw() would set the stage.
  const Staging& staging(const Frame& frame, const ViewSection& view);
  std::vector<std::string> take_warnings() { return paints_.take_warnings(); }

 private:
  struct Targets {
    Targets(Size own_size, const Detail& own_detail);

    Size size;
    Detail detail;
    // The scene is drawn into the first, and each is copied to the next.
    std::vector<gl::Target> chain;
    std::optional<gl::Texture> shadows;
    std::optional<gl::Target> sun;
  };

  Quality automatic_;
  gl::Programs programs_;
  gl::Texture grain_;
  Paints paints_;
  Ground ground_;
  TreeRenderer trees_;
  GrassRenderer grass_;
  Scenery scenery_;
  Labels labels_;
  std::unique_ptr<Staging> staging_;
  std::unique_ptr<Targets> targets_;
};

}  // namespace bough::render
