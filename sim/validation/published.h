#pragma once

#include <string_view>
#include <vector>

namespace bough {

// A list of figures from data/validation/FILE.toml, which is compiled in. `key` may be dotted.
std::vector<double> published(std::string_view file, std::string_view key);

}  // namespace bough
