#pragma once

#include <functional>

#include "bake/asset.h"
#include "core/backend.h"
#include "sim/scene/scene.h"

namespace bough {

// tree.least_sway, where a bake is not given it.
inline constexpr double least_sway_of_a_bake = 0.015;

// What one bake is asked for, and what it finds on the way.
struct BakeJob {
  Experiment experiment;       // which then plays beside the bake in the viewer
  std::filesystem::path bent;  // the second mesh of a morph
  Backend backend = Backend::cpu;
  // Says that long work begins, and returns what is told its fraction done.
  std::function<std::function<void(double)>(const std::string&)> begin;

  Scene scene;  // once the bake has needed it
  std::vector<std::string> warnings;
};

// To add one, write a file in bake/kinds, its how-to in bake/shipped, and a line in bakes.cpp.
struct BakeKind {
  std::string_view name;
  // Fills in an asset that has only its kind and name.
  void (*bake)(BakeJob& job, Asset& asset);
};

std::span<const BakeKind> bake_kinds();
// Throws an InputError that lists them.
const BakeKind& bake_kind_named(std::string_view name);

// With its how-to and its script for Unreal.
Asset bake(const BakeKind& kind, BakeJob& job);

}  // namespace bough
