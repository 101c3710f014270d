#pragma once

// Which rank steps which trees. Each stand's copies are put in order along one Hilbert curve over the land,
// which is cut into stretches of equal work. So a rank's trees stand together, whatever their kinds and their
// order in a stem map. That order and its batches do not depend on the number of ranks, and nor do results or
// checkpoints.

#include "core/backend.h"
#include "core/ranks.h"
#include "sim/tree/stand.h"

namespace bough {

// Where a stand is stepped if the air is on `backend`. A GPU takes as long over one tree as over hundreds.
inline Backend backend_for(const Stand& stand, Backend backend) {
  constexpr std::size_t fewest_on_gpu = 256;
  return stand.copies.size() >= fewest_on_gpu ? backend : Backend::cpu;
}

struct StandPartition {
  std::vector<std::size_t> order, inverse_order;  // the copies along the curve, and where each is among those
  Partition parts;                                // of that order
  bool batches_singly = false;                    // it is so rare that a batch would span many ranks' land

  // Of some of that order.
  std::vector<Placement> placements(const Stand& stand, const Portion& some) const;
};

std::vector<StandPartition> decompose(Stands stands, Backend backend, const Ranks& ranks);

}  // namespace bough
