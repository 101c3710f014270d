#pragma once

#include "sim/import/maps/stem_map.h"
#include "sim/land/terrain.h"

namespace bough {

// Where a stem map's z is that of each treetop, as from airborne lidar, turns it into the tree's height.
// Throws an InputError if it could be counted either from the ground or from the map's datum.
void take_heights_from_tops(const ScatterSection& scatter, const Terrain& terrain, StemMap& map,
                            std::vector<std::string>& warnings);

}  // namespace bough
