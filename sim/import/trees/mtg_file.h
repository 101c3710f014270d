#pragma once

// The syntax of a multiscale tree graph, as AMAPmod, OpenAlea and their kin write it.

#include <span>

#include "core/table_header.h"
#include "sim/import/trees/tree_format.h"

namespace bough {

struct MtgEntity {
  int line = 0;
  int before = -1;  // the entity that it is part of, follows or branches from
  int scale = 0;    // 1 is a plant; finer scales are higher
  bool branches = false;
  std::vector<std::optional<double>> values;  // of the features asked for; empty if the line is another's
};

bool is_mtg(std::string_view text);

// In the file's order, in which `before` is always earlier. Refuses a file without the required features.
std::vector<MtgEntity> read_mtg_entities(TreeSource& source, std::span<const TableColumn> features);

}  // namespace bough
