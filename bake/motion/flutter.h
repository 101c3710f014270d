#pragma once

#include "bake/asset.h"
#include "bake/plant.h"
#include "bake/shader_inputs.h"

namespace bough {

// What flutter.glsl needs to flutter a plant's leaves as the physics does.
class LeafFlutter {
 public:
  // Before any of its leaves is folded into its parent.
  LeafFlutter(const Plant& plant, Stands stands, const WindSection& wind);

  // If any leaf flutters: its texture, its constants, and a UV set after all others.
  void add_to(Asset& asset, std::vector<Uniform>& constants) &&;

 private:
  std::vector<Rgba> texels_{2};
  std::vector<Uv> lookups_;
  Foliage foliage_;
};

}  // namespace bough
