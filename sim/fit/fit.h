#pragma once

// What `bough fit` learns, and a fit file holds.

#include <optional>

#include "sim/config/experiment.h"
#include "sim/fit/parameter_fit.h"
#include "sim/models/mixture.h"
#include "sim/record/layout.h"
#include "sim/record/output.h"
#include "sim/scene/scene.h"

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

// docs/fitting.md lists the layout.

inline constexpr int fit_file_format = 1;

void write_fit(const Output& output, const Experiment& experiment, std::span<const InputFile> inputs,
               const Fit& fit);

// The same datasets within another file. `prefix` is a group's path and a slash, and to be read that group
// needs the attribute bough_version.
void write_fit_into(hdf5::File& file, const std::string& prefix, const Fit& fit);
Fit read_fit_from(const hdf5::File& file, const std::string& prefix, Experiment made_with);

bool is_fit_file(const std::filesystem::path& path);
// Throws an InputError if the file is something else, or is damaged. The fit has at least one tree.
Fit read_fit(const std::filesystem::path& path);

// Which cheap models play in a scene.

// Reads compare.fit, unless the scene has a fit already, and settles compare.models. Throws an InputError
// for a fit of another tree, or a model that cannot play without one.
void settle_models(Scene& scene);

// An experiment with its trees, weather and models.
Scene make_scene(Experiment experiment);

}  // namespace bough
