#pragma once

#include <string>
#include <vector>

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

// Warnings about a file that contradicts itself, or whose skeleton is unlike a tree in metres with z up.
std::vector<std::string> doubts_about(const ListedTree& listed, const Skeleton& skeleton);

// Files that hold no tree, but that a user may well give in place of one.

// By its first bytes: a point cloud, a heightmap or the like, or something that goes with a mesh.
void refuse_other_binary_kinds(const TreeSource& source);

// What a text looks like instead, and what to do with it.
std::optional<std::string> other_text_kind(TreeSource& source);

// Whether it is rows of a few numbers under no header, or under one of x, y and z.
bool looks_like_point_cloud(std::string_view text);

inline constexpr std::string_view mend_for_point_cloud =
    "fit cylinders to it first, as TreeQSM, SimpleForest and raycloudtools do";

}  // namespace bough
