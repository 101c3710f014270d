#pragma once

// MATLAB's files.

#include <functional>
#include <string>
#include <vector>

#include "sim/import/trees/tree_format.h"

namespace bough {

struct MatMatrix {
  std::string name;
  std::size_t rows = 0, columns = 0;
  std::vector<double> values;  // column by column

  double operator()(std::size_t row, std::size_t column) const { return values[row + column * rows]; }
};

// The real matrices of one struct, or those at the top of the file.
struct MatScope {
  std::string path;  // such as "QSM(2).cylinder"; empty at the top
  std::vector<MatMatrix> matrices;

  std::string path_to(const std::string& name) const { return path.empty() ? name : path + "." + name; }
};

inline constexpr int deepest_mat_nesting = 8;

using MatFilter = std::function<bool(std::string_view name, std::size_t rows, std::size_t columns)>;

// Of version 5 or later.
bool is_mat_file(std::string_view bytes);

// Every scope that has a wanted matrix, with only those matrices. `names` gets the file's variables.
std::vector<MatScope> read_mat_file(const TreeSource& source, const MatFilter& wanted,
                                    std::vector<std::string>& names);

[[noreturn]] void refuse_damaged_mat_file(const TreeSource& source, std::string_view how);

}  // namespace bough
