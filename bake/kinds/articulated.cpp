#include <fmt/core.h>

#include <map>

#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/kinds/kinds.h"
#include "core/error.h"
#include "sim/models/runtime.h"

namespace bough {
namespace {

Armature skin_for(const Bones& plant, std::span<const Binding> to_segments) {
  Armature armature;
  // With +X for every direction, no bone is turned at rest, and the runtime's transforms are the joints' own.
  for (const PlantBone& bone : plant.bones) {
    const std::string name = bone.parent < 0 ? "root" : fmt::format("bone_{:03}", armature.joints.size());
    armature.joints.push_back({name, bone.parent, bone.pivot, {1, 0, 0}});
  }
  for (const auto& [segments, weights] : to_segments) {
    Binding& binding = armature.bindings.emplace_back();
    for (int n = 0; n < Binding::most; ++n) binding.add(plant.segments[segments[n]].bone, weights[n]);
    binding.normalise();
  }
  return armature;
}

// As plant_articulated.glsl reads it, `along` its segment from 0 to 1.
std::array<Rgba, 4> twig_texels(const Bones::Segment& segment, float along) {
  const Mat3f per_bend = (1 - along) * segment.start.per_bend + along * segment.end.per_bend;
  const Vec3f arm = (1 - along) * segment.start.arm + along * segment.end.arm;
  const int bone = segment.bone;
  const auto texel = [](const Vec3f& vector, int alpha) {
    return as_halves(texel_of(to_unreal(vector.as<double>()).as<float>(), static_cast<float>(alpha)));
  };
  // The runtime's bends have y up.
  return {texel(per_bend * Vec3f{1, 0, 0}, bone % lookup_side),
          texel(per_bend * Vec3f{0, 0, 1}, bone / lookup_side), texel(per_bend * Vec3f{0, -1, 0}, 0),
          texel(arm, 0)};
}

// Vertices that are about as far along one segment share their texels. A leaf goes by its stalk, and so keeps
// its shape.
std::vector<int> add_twigs(const Plant& plant, const Bones& bones, Asset& asset) {
  const TreeMesh& mesh = plant.mesh;
  const int steps = clamp(square(lookup_side) / static_cast<int>(plant.skeleton.size()) - 1, 1, 16);
  std::map<std::pair<int, int>, int> places;
  std::vector<Rgba> texels;
  std::vector<int> numbers;
  numbers.reserve(mesh.bindings.size());
  for (const Binding& binding : mesh.bindings) {
    const MeshElement& element = mesh.elements[mesh.element_of_vertex[numbers.size()]];
    const bool is_stiff = element.kind == ElementKind::leaf || element.kind == ElementKind::rigid;
    const Vec3& point = is_stiff ? element.pivot : mesh.surface.positions[numbers.size()];
    const int segment = binding.carriers.front();
    const Cylinder& wood = plant.skeleton[segment];
    const double along = clamp(dot(point - wood.start, wood.direction()) / wood.length(), 0.0, 1.0);
    const auto step = static_cast<int>(std::lround(along * steps));
    const auto [place, is_new] = places.try_emplace({segment, step}, places.size());
    numbers.push_back(place->second);
    if (!is_new) continue;
    const auto own =
        twig_texels(bones.segments[segment], static_cast<float>(step) / static_cast<float>(steps));
    texels.insert(texels.end(), own.begin(), own.end());
  }
  asset.textures.push_back({asset.name + "_twigs.exr", in_rows("twig_texture", std::move(texels))});
  asset.textures.push_back(
      {asset.name + "_bends.exr", in_rows("bend_texture", std::vector<Rgba>(bones.bones.size()))});
  return numbers;
}

}  // namespace

void bake_articulated(BakeJob& job, Asset& asset) {
  Plant plant = plant_for(job, steady_scene(job.experiment), asset);
  const Experiment& experiment = job.scene.experiment;
  if (plant.trees.size() >= BOUGH_MOST_BONES) {
    throw InputError(
        fmt::format("{}: its {} plants are past the runtime's limit of {} bones. Pick one with tree.index",
                    experiment.source.string(), plant.trees.size(), int{BOUGH_MOST_BONES}));
  }
  std::vector<PlacedTree> trees;
  trees.reserve(plant.trees.size());
  for (const Plant::Member& member : plant.trees)
    trees.push_back({&job.scene.stands[trees.size()].tree, member.base});
  const Bones bones = bones_for(trees,
                                static_cast<int>(max<std::int64_t>(
                                    experiment.bake.bones.value_or(experiment.compare.options.bones), 2)),
                                experiment.wind.air_density);
  WindSettings profile = experiment.wind.settings;
  profile.speed = 1;
  const double ground = bounds_of(plant.skeleton).low.z;
  const std::vector<std::uint32_t> words =
      runtime_data(bones, [&](double z) { return mean_speed(profile, max(z - ground, 0.0)); });
  asset.files[asset.runtime_file()].assign(reinterpret_cast<const char*>(words.data()),
                                           std::span(words).size_bytes());
  asset.files["bough_runtime.h"] = shipped_file("bough_runtime");
  asset.armature = skin_for(bones, plant.mesh.bindings);
  asset.facts.insert(asset.facts.end(), {{"bones", std::ssize(bones.bones)},
                                         {"runtime_format_version", std::int64_t{BOUGH_FORMAT_VERSION}},
                                         {"state_bytes", std::ssize(bones.bones) * BOUGH_BYTES_PER_BONE}});

  LeafFlutter flutter = flutter_of(job, plant);
  const std::vector<int> twigs = add_twigs(plant, bones, asset);
  asset.surface = std::move(plant.mesh.surface);
  set_baked_uvs(asset, {lookups_of(twigs)}, job.warnings);
  std::vector<Uniform> constants;
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_articulated", constants, asset);
}

}  // namespace bough
