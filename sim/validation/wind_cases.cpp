#include "sim/validation/wind_cases.h"

namespace bough {

std::vector<ValidationCase> wind_cases() { return {}; }

}  // namespace bough
