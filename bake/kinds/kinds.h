#pragma once

// The bakes, and what they share.

#include "bake/bakes.h"
#include "bake/motion/clip.h"
#include "bake/motion/wind_response.h"
#include "sim/models/motion_model.h"

namespace bough {

void bake_pivot_painter(BakeJob& job, Asset& asset);
void bake_grass(BakeJob& job, Asset& asset);
void bake_morph(BakeJob& job, Asset& asset);
void bake_modal(BakeJob& job, Asset& asset);
void bake_vat(BakeJob& job, Asset& asset);
void bake_skeleton(BakeJob& job, Asset& asset);
void bake_articulated(BakeJob& job, Asset& asset);

std::size_t tallest_tree(Stands stands);

// For a bake that steps through no time, so with no warnings of that.
Scene steady_scene(Experiment experiment);
// Gives the job that scene, and places the asset in it.
Plant plant_for(BakeJob& job, Scene scene, Asset& asset);

// The experiment's, but by default no longer than a bake needs.
FitSection fit_settings(const Experiment& experiment);

struct ModelFit {
  Parameters parameters;
  std::vector<Fact> facts;  // of how well it fits
};

// From compare.fit if that holds the model, or else fitted now to `tree`, which stands for one of the
// scene's.
ModelFit fit_for(BakeJob& job, const ModelKind& kind, std::size_t index, const Tree& tree,
                 const FitSection& settings);
bool is_in_fit(const Fit* fit, const ModelKind& kind);

struct Loop {
  Plant plant;
  Clip clip;
  Rig rig;
};

// Simulates it, and states its facts. `usual_bones` is for a plant with few stems and fronds.
Loop loop_for(BakeJob& job, int usual_bones, Asset& asset);

LeafFlutter flutter_of(const BakeJob& job, const Plant& plant);
// Of the tallest tree, which stands for all.
StrengthResponse response_of(const BakeJob& job);
// The constants of a shader that blends toward a gale.
std::vector<Uniform> gale_constants(const BakeJob& job, const StrengthResponse& response, Asset& asset);
inline Uniform constant(std::string name, double value) {
  return {std::move(name), {static_cast<float>(value)}};
}

void warn_if_still(BakeJob& job, double displacement, const Plant& plant);

// The noise of gusts, which two shaders read.
BakedTexture baked_noise(const Asset& asset);

}  // namespace bough
