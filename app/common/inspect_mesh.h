#pragma once

// What `bough inspect` says of a tree's mesh. Both add nothing for a tree that has none.

#include "app/common/common.h"

namespace bough::app {

void add_mesh_facts(const Tree& tree, Json& facts);
void add_mesh_rows(const Tree& tree, Rows& rows);

}  // namespace bough::app
