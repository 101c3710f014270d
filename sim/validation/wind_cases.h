#pragma once

#include "sim/validation/validation.h"

namespace bough {

std::vector<ValidationCase> wind_cases();

}  // namespace bough
