#include "sim/scene/planting.h"

#include <fmt/core.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/tree/foliage.h"
#include "sim/tree/species.h"

namespace bough {
namespace {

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

  const double longest = section.max_segment_length.value_or(Bounds::far);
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
  scene.sources.push_back({format, facts, repairs});
  if (from_file) scene.inputs.push_back({section.file, sha256_of(section.file)});
  scene.warnings.insert(scene.warnings.end(), warnings.begin(), warnings.end());
}

}  // namespace

void plant_trees(Scene& scene) {
  for (TreeSection& section : scene.experiment.trees) plant(scene, section);
}

}  // namespace bough
