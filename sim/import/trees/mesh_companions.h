#pragma once

#include "sim/import/trees/tree_format.h"

namespace bough {

// Refuses the files that lie beside a mesh and are easily opened in its place, such as textures, saying what
// each is and which file to open instead.
void refuse_mesh_companions(const TreeSource& source);

}  // namespace bough
