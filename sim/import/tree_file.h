#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/tree/skeleton.h"

namespace bough {

// One kind of change that made a file's tree fit to simulate.
struct Repair {
  std::string kind;  // a stable name, such as "zero_length"
  int count = 0;     // of cylinders
  std::string description;
};

// A tree as its file has it, before any repair.
struct FileFacts {
  int cylinders = 0;
  double height = 0;       // m, spanning all cylinder ends
  double wood_volume = 0;  // m^3
};

struct ImportedTree {
  std::string format;  // such as "SimpleForest"
  FileFacts facts;
  Skeleton skeleton;  // connected and cleaned, where the file had it
  std::vector<Repair> repairs;
  std::vector<std::string> warnings;
};

// Recognises the format by the file's content. Throws an InputError that names the file, row and cause.
ImportedTree read_tree_file(const std::filesystem::path& file);

}  // namespace bough
