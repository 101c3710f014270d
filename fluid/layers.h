#pragma once

#include "core/buffer.h"
#include "fluid/grid.h"

namespace bough {

// A plane of cells, in cell widths.
struct Layer {
  float height = 1, per_height = 1;
  float per_gap = 1;  // from its middle to that of the layer below
};

// Kernels take either of these, so that cubic cells pay nothing for the others.
struct CubicLayers {
  BOUGH_KERNEL Layer operator[](int /*k*/) const { return {}; }
};
using TabledLayers = const Layer*;

// In double. A ghost is as tall as the layer beside it.
inline double gap_below(const Grid& grid, int k) {
  const auto aspect = [&](int own) { return grid.aspect_of(grid.nearest_layer(own)); };
  return (aspect(k) + aspect(k - 1)) / 2;
}

// A grid's layers on a back end, from the ghost under the floor to the one over the top.
class Layers {
 public:
  Layers(Backend backend, const Grid& grid)
      : is_cubic_(grid.layering.is_cubic()), below_(grid.layers_below + 1) {
    std::vector<Layer> layers;
    for (int k = -below_; k <= grid.cells.nz + grid.layers_above; ++k) {
      const double height = grid.aspect_of(grid.nearest_layer(k));
      layers.push_back({static_cast<float>(height), static_cast<float>(1 / height),
                        static_cast<float>(1 / gap_below(grid, k))});
    }
    layers_ = {backend, layers};
  }

  static std::size_t bytes_for(Extent cells) { return sizeof(Layer) * (cells.nz + 2); }

  TabledLayers table() const { return layers_.data() + below_; }

  // Calls body(the cheaper kind that will do).
  template <class Body>
  void visit(const Body& body) const {
    if (is_cubic_) return body(CubicLayers{});
    body(table());
  }

 private:
  bool is_cubic_;
  int below_;  // the slab
  Buffer<Layer> layers_;
};

}  // namespace bough
