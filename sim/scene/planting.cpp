#include "sim/scene/planting.h"

#include <fmt/core.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/tree/calibration.h"
#include "sim/tree/foliage.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

// A rod of so many has its first frequency to within 1 %.
constexpr double fewest_segments_across = 8;
constexpr double most_segments = 5e6;  // in all trees together

ImportedTree grown(const TreeSection& section) {
  Skeleton skeleton = grow_tree(section.species, section.seed, section.height);
  const FileFacts facts{static_cast<int>(skeleton.size()), bounds_of(skeleton).size().z,
                        wood_volume(skeleton)};
  return {"grown " + section.species, facts, std::move(skeleton)};
}

// Moves the stem's base to the origin, then scales and turns the tree about it.
void place(Skeleton& skeleton, double scale, double yaw_deg) {
  const Vec3 base = skeleton.front().start;
  const auto yaw = Yaw<double>::by(radians(yaw_deg));
  for (Cylinder& cylinder : skeleton) {
    cylinder.start = scale * yaw(cylinder.start - base);
    cylinder.end = scale * yaw(cylinder.end - base);
    cylinder.radius *= scale;
  }
}

void calibrate(Scene& scene, double frequency, const std::string& place_in_file) {
  Tree& tree = scene.trees.back();
  std::optional<Tree> matched = calibrated(tree, frequency);
  if (!matched) {
    throw InputError(
        fmt::format("{} sways at {:.3g} Hz, and no wood from a thousandth to a thousand times as stiff makes "
                    "that {:g} Hz. Check tree.measured_frequency{}",
                    place_in_file, tree.frequency, frequency,
                    tree.wood.root_stiffness ? ", or raise tree.root_stiffness" : ""));
  }
  const double factor = matched->wood.youngs_modulus / tree.wood.youngs_modulus;
  tree = std::move(*matched);
  if (factor > 0.5 && factor < 2) return;
  scene.warnings.push_back(
      fmt::format("tree {} needs wood {:.3g} times as stiff as was given ({:.3g} GPa) to sway at {:g} Hz. "
                  "Check its radii, "
                  "its leaf area and its roots",
                  in_quotes(tree.name), factor, tree.wood.youngs_modulus / 1e9, frequency));
}

void plant(Scene& scene, TreeSection& section) {
  const std::string place_in_file =
      fmt::format("{}: tree {}", scene.experiment.source.string(), in_quotes(section.name));
  if (section.position.z < 0) {
    throw InputError(fmt::format(
        "{} is outside the box: its base is {:g} m under the ground, which is z = 0. Raise tree.position",
        place_in_file, -section.position.z));
  }
  const bool from_file = !section.file.empty();
  auto [format, facts, skeleton, repairs, warnings] =
      from_file ? read_tree_file(section.file) : grown(section);
  if (from_file && section.height && facts.height == 0)
    throw InputError(place_in_file + " is flat, so tree.height cannot scale it");
  place(skeleton, from_file && section.height ? *section.height / facts.height : 1, section.yaw_deg);

  const double longest = section.max_segment_length.value_or(
      clamped(bounds_of(skeleton).longest_side() / fewest_segments_across, 1e-4, 1e3));
  section.max_segment_length = longest;
  if (static_cast<double>(scene.segments()) + subdivided_count(skeleton, longest) > most_segments) {
    throw InputError(
        fmt::format("{} takes the experiment past the limit of {:.0f} segments. Use fewer trees or a larger "
                    "tree.max_segment_length",
                    place_in_file, most_segments));
  }
  Foliage foliage = section.foliage;
  foliage.area = section.leaf_area.value_or(section.leaf_area_index * crown_plan_area(skeleton));

  scene.trees.push_back(make_tree(section.name, section.position, subdivided(skeleton, longest), section.wood,
                                  foliage, scene.experiment.run.gravity));
  if (section.measured_frequency) calibrate(scene, *section.measured_frequency, place_in_file);
  scene.sources.push_back({format, facts, repairs});
  if (from_file) scene.inputs.push_back({section.file, sha256_of(section.file)});
  scene.warnings.insert(scene.warnings.end(), warnings.begin(), warnings.end());
}

}  // namespace

void plant_trees(Scene& scene) {
  for (TreeSection& section : scene.experiment.trees) plant(scene, section);
}

}  // namespace bough
