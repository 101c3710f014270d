#pragma once

#include "sim/import/wind/wind_header.h"

namespace bough {

// If a header bears the marks of a known format, names that and sets what its columns mean. `above` and
// `below` are the rest of the text.
bool apply_known_format(WindHeader& header, std::string_view above, std::string_view below);

}  // namespace bough
