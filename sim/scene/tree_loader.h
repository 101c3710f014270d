#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/config/experiment.h"
#include "sim/import/trees/tree_file.h"
#include "sim/tree/allometry.h"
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
  std::vector<int> lines;  // for each scattered copy, as in ScatterPoint
};

// From the [[tree]] entries of an experiment to single trees, grown or read.

struct LoadedTree {
  TreeSection section;  // which stands for this tree alone
  TreeOrigin origin;    // with its cylinders where the file had them
  double scale = 1;
  std::vector<std::string> warnings;
};

class TreeLoader {
 public:
  TreeLoader(std::filesystem::path experiment, const std::vector<TreeSection>& sections);

  // Several, if the section's file holds several trees and it picks none.
  std::vector<LoadedTree> load(const TreeSection& section);
  const std::set<std::filesystem::path>& files() const { return files_; }
  // Of the trees that were left out.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<LoadedTree> load_at_height(const TreeSection& section);
  const TreeFile& open(const TreeSection& section);
  std::vector<LoadedTree> sound_trees(const TreeSection& section, const TreeFile& file,
                                      const std::vector<int>& indices);
  std::string name_in_stand(const TreeSection& section, int index) const;
  void name_stand(std::vector<LoadedTree>& stand);
  [[noreturn]] void refuse(const TreeSection& section, std::string_view cause) const;

  std::filesystem::path experiment_;
  bool has_one_section_;
  std::set<std::string> names_;
  std::set<std::filesystem::path> files_;
  std::vector<std::string> warnings_;
  // The last file stays open, since the next section often names it too.
  std::optional<TreeFile> file_;
  std::pair<std::filesystem::path, ImportOptions> opened_as_;
};

// Of their bases, as their files have them.
Vec3 middle_of(std::span<const LoadedTree> plot);
// Moves each from its position by its place in plan about that middle.
void arrange(std::span<LoadedTree> plot);

}  // namespace bough
