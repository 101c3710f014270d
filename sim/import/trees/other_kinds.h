#pragma once

// Files that hold no tree, but that a user may well give in place of one.

#include "sim/import/trees/tree_format.h"

namespace bough {

// By its first bytes: a point cloud, a heightmap or the like, or something that goes with a mesh.
void refuse_other_binary_kinds(const TreeSource& source);

// What a text looks like instead, and what to do with it.
std::optional<std::string> other_text_kind(TreeSource& source);

// Whether it is rows of a few numbers under no header, or under one of x, y and z.
bool looks_like_point_cloud(std::string_view text);

inline constexpr std::string_view mend_for_point_cloud =
    "fit cylinders to it first, as TreeQSM, SimpleForest and raycloudtools do";

}  // namespace bough
