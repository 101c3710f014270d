#pragma once

// A stem's width sets its crown's, which a copy cannot change. So stems that a survey gives both a height and
// a dbh are sorted into classes of slenderness, each a stand with a tree of its own. A copy's girth is the
// rest.

#include "sim/config/experiment.h"
#include "sim/scene/tree_origin.h"
#include "sim/tree/stand.h"

namespace bough {

struct SurveyedCopy {
  Placement copy;
  double width_scale = 1;  // as in ScatterPoint
};

struct PlantedStand {
  Stand stand;
  TreeOrigin origin;
};

// From the slenderest to the stoutest, named by name_of_class(). Each has the segments of `usual`.
std::vector<PlantedStand> classes_of(const PlantedStand& usual, const TreeSection& section,
                                     std::vector<SurveyedCopy> copies);

}  // namespace bough
