#pragma once

#include "sim/validation/validation.h"

namespace bough {

std::vector<ValidationCase> tree_cases();

}  // namespace bough
