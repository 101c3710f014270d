#pragma once

// MATLAB's files, through libmatio.

#include <functional>
#include <string>
#include <vector>

#include "sim/import/tree_format.h"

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
};

// Of version 5 or later.
bool is_mat_file(std::string_view bytes);

// Every scope that has a matrix for which `wanted(name, rows, columns)` holds, with only those matrices.
// `names` gets the file's variables.
std::vector<MatScope> read_mat_file(
    const TreeSource& source, const std::function<bool(std::string_view, std::size_t, std::size_t)>& wanted,
    std::vector<std::string>& names);

}  // namespace bough
