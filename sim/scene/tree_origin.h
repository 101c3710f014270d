#pragma once

#include <string>
#include <vector>

#include "sim/import/trees/tree_file.h"
#include "sim/tree/pipe_model.h"
#include "sim/tree/tree.h"

namespace bough {

// Where a scene's tree came from.
struct TreeOrigin {
  std::string format;
  int index = 0, choices = 1;  // among its file's trees and fits
  FileFacts facts;
  std::vector<Repair> repairs;
  Skeleton cylinders;                    // repaired and placed as the tree is, but not cut into segments
  std::shared_ptr<const TreeMesh> mesh;  // as in ImportedTree, until planting hands it on to the Tree
  bool is_as_meant = true;               // as in ListedTree
  std::optional<RadiusCorrection> correction;
};

}  // namespace bough
