#pragma once

// A game's asset holds more than the plant. This takes the rest out of the way, and keeps it for a bake.

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// Cards with a picture of the whole plant, which a game draws in its place from afar.

// Each returns triangles of a converted model. All but the first pass over what a rule gives another kind.

// Throws an InputError, which names no file, if a selector of tree.billboard is faulty or takes nothing.
std::vector<int> billboards_by_rule(const MeshModel& model);
std::vector<int> billboards_by_name(const MeshModel& model);
// A few upright cards, each of which spans a plant that has wood of its own.
std::vector<int> billboards_by_shape(const MeshModel& model);

// Moves lower levels of detail, billboards and collision shapes from a converted model's surface to its
// `aside`, and reports them. Throws an InputError, which names no file, if a rule is at fault.
void set_stand_ins_aside(MeshModel& model);

// The part of that which depends on which way is up, for a model that has been turned since.
void set_billboards_aside_by_shape(MeshModel& model);

// Copies the triangles that belong to no part of a plant to the model's `aside`.
void keep_ground(MeshModel& model, std::span<const int> part_of_vertex);

}  // namespace bough
