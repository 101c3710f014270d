#pragma once

// Cards with a picture of the whole plant, which a game draws in its place from afar.

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// Each returns triangles of a converted model. All but the first pass over what a rule gives another kind.

// Throws an InputError, which names no file, if a selector of tree.billboard is faulty or takes nothing.
std::vector<int> billboards_by_rule(const MeshModel& model);
std::vector<int> billboards_by_name(const MeshModel& model);
// A few upright cards, each of which spans a plant that has wood of its own.
std::vector<int> billboards_by_shape(const MeshModel& model);

}  // namespace bough
