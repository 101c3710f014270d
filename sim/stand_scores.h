#pragma once

#include "sim/compare.h"

namespace bough {

// Scores the cheap models that were recorded for a stand: over all its tips, and copy by copy.
TreeReport score_stand(const Recording& recording, const std::string& stand);

}  // namespace bough
