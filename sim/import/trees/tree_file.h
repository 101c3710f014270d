#pragma once

#include "sim/import/trees/tree_format.h"

namespace bough {

// A tree as its file has it, before any repair.
struct FileFacts {
  int cylinders = 0;
  double height = 0;       // m, spanning all cylinder ends
  double wood_volume = 0;  // m^3
};

struct ImportedTree {
  FileFacts facts;
  Skeleton skeleton;  // connected and cleaned, where the file had it
  std::vector<Repair> repairs;
  std::vector<std::string> warnings;
  std::shared_ptr<const TreeMesh> mesh;  // if the file has one; bound to the cylinders' `source`
  bool is_as_meant = false;              // as in ListedTree
};

// A mesh as its file has it, but in metres with z up, whether or not it is a plant's. Lower levels of
// detail, billboards and collision shapes are in its `aside`, as is the ground of a bake.
MeshModel read_mesh(const std::filesystem::path& file, const ImportOptions& options = {});

// A file of one or more trees, in a format that is recognised by its content. Every fault is an InputError
// that names the file, place and cause.
class TreeFile {
 public:
  explicit TreeFile(const std::filesystem::path& file, const ImportOptions& options = {});

  std::string_view format() const { return format_; }
  const std::vector<std::filesystem::path>& companions() const { return companions_; }
  // Of trees and their alternative fits.
  int size() const { return static_cast<int>(trees_.size()); }
  // One fit of each tree.
  std::vector<int> distinct_trees() const;
  // A fault of one tree among several is thrown only here.
  ImportedTree tree(int index) const;

 private:
  std::filesystem::path file_;
  std::string_view format_;
  std::vector<ListedTree> trees_;
  std::vector<std::filesystem::path> companions_;
};

}  // namespace bough
