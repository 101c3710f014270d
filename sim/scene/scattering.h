#pragma once

// Points flow through a scatter's steps in bulk. docs/terrain.md lists them.

#include <functional>

#include "sim/config/experiment.h"
#include "sim/land/scatter.h"
#include "sim/land/terrain.h"

namespace bough {

struct StepCount {
  std::string_view step;
  std::int64_t left = 0;  // points after it
};

// What one [[scatter]] comes to.
struct Scattered {
  Bounds bounds;
  ScatterPoints points;  // in the order of their cells
  std::vector<StepCount> steps;
  std::int64_t samples = 0;  // of the terrain, to make the first points
};

// At a scale of one.
struct StemSize {
  double height = 0, diameter = 0;  // m
  double crown_radius = 0;          // m; zero unless it was grown, and so can be grown narrower
  double tallest = 0;               // m, as tallest_stem() has it for that diameter
};
// Of a [[tree]], by its name. It is asked only if a stem map or tree.dbh gives sizes.
using SizeOfTree = std::function<StemSize(const std::string&)>;

// One for each of the experiment's scatters. Throws an InputError, as when one leaves no point.
std::vector<Scattered> scatter_all(const Experiment& experiment, const Terrain& terrain,
                                   const SizeOfTree& size_of, std::vector<std::string>& warnings);

}  // namespace bough
