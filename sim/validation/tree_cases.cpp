#include "sim/validation/tree_cases.h"

namespace bough {

std::vector<ValidationCase> tree_cases() { return {}; }

}  // namespace bough
