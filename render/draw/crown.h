#pragma once

#include "render/draw/tree_geometry.h"

namespace bough::render {

// Adds a part that stands for all of a tree's leaves from afar: closed lobes that are fitted to the leaf
// area, with sprays to break their outline. Each lobe is rigid, on the one segment that carries most of its
// leaves. It has at most `triangles`, of which half face the eye. `grain` (m) is about the least that can be
// made out. Returns false, and adds nothing, if the leaves are too sparse to be seen as a mass.
bool add_crown(const Tree& tree, std::uint64_t seed, int triangles, double grain, const Openness& openness,
               TreeGeometry& geometry);

}  // namespace bough::render
