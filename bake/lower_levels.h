#pragma once

// Brings what was set aside back into an asset, so that it moves as the finest level does or not at all.
// The aside must be in the asset's place, and name its materials and objects.

#include "sim/tree/skeleton.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Lower levels and billboards join the mesh, with elements and bindings to its segments. The rest becomes its
// surface's `still`.
void bind_to_the_plant(const Aside& aside, const Skeleton& segments, TreeMesh& mesh);

// The same for a surface of connected pieces, whose first set of colours holds a morph's offsets.
void paint_like_the_plant(const Aside& aside, std::span<const int> piece_of_vertex, Surface& surface);

}  // namespace bough
