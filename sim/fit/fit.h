#pragma once

// What `bough fit` learns, and a fit file holds.

#include <optional>

#include "sim/config/experiment.h"
#include "sim/fit/parameter_fit.h"
#include "sim/models/weather_grid.h"

namespace bough {

// Numbers that tell one tree from another, wherever it stands and whichever way it faces.
Parameters traits_of(const Tree& tree, double yaw_deg);
// Such as "height = 12 m, where the fit's has 10 m"; empty for the same tree.
std::optional<std::string> difference_between(const Parameters& traits, const Parameters& fitted,
                                              bool of_shape_alone = false);

struct FittedModel {
  std::string name;
  Fitted fitted;  // each parameter and score has a first axis of anchors; but see modal's
};

struct TreeFit {
  std::string name;
  double yaw_deg = 0;
  Parameters traits;
  std::vector<FittedModel> models;

  const FittedModel* find(std::string_view model) const;
};

struct Fit {
  WeatherGrid grid;
  Experiment made_with;
  std::vector<TreeFit> trees;
  // Of Bough, if another made it. That one may have given the same tree other radii, wood or leaves.
  std::string other_version;

  // For a tree with these traits, and by preference of this name. Another version's need only have its shape.
  const TreeFit* find(std::string_view name, const Parameters& traits) const;
};

}  // namespace bough
