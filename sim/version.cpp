#include "sim/version.h"

namespace bough {

const char* version() { return BOUGH_VERSION; }

}  // namespace bough
