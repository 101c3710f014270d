#pragma once

#include "render/draw/gui.h"
#include "render/draw/shot.h"

namespace bough::render {

// The words in a picture: which tree is which, the time and the wind, and what the colours mean.
class Labels {
 public:
  // Into the target that is bound.
  void draw(const Shot& shot);

 private:
  std::unique_ptr<Gui> gui_;
};

}  // namespace bough::render
