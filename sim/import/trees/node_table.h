#pragma once

#include <string_view>

namespace bough {

// Whether a table has the columns of nodes and one node in each row, where raycloudtools has a whole tree.
bool has_a_node_in_each_row(std::string_view text);

}  // namespace bough
