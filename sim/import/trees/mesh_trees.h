#pragma once

#include "sim/import/mesh/mesh_model.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

// Call before making room for so many.
void require_mesh_within_limits(const TreeSource& source, double triangles, double vertices);

// A name from a mesh file as UTF-8, whatever it was saved in.
std::string printable(std::string_view name);

// Where the image that a mesh file names should be.
std::string texture_path(const TreeSource& source, std::string_view name);

// For a format that names no up axis: whichever of y and z the mesh stands at zero on, if it does on only
// one, or else whichever is no map coordinate.
UpAxis resting_axis(const Surface& surface, UpAxis customary);

// For a mesh whose positions passed through floats as large as `furthest`, in its own unit.
void warn_of_coarse_floats(MeshModel& model, double furthest);

// In metres with z up, by the source's options, and with all but the finest level of the plant set aside.
MeshModel converted_mesh(TreeSource& source, const TreeFormat& format);

// Where the up axis is a guess, takes the other if the wood says so. trees_of_mesh() does this itself.
void stand_upright(MeshModel& model);

// The plants in such a mesh, each with its own part of it.
std::vector<ListedTree> trees_of_mesh(const TreeSource& source, MeshModel model);

}  // namespace bough
