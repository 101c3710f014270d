#include <fmt/format.h>

#include <algorithm>

#include "bake/engine/shader_files.h"
#include "bake/kinds/kinds.h"

namespace bough {
namespace {

// An engine's skeleton has one root.
void hang_from_one_root(Armature& armature, std::vector<int>& groups) {
  for (Armature::Joint& joint : armature.joints) ++joint.parent;
  armature.joints.emplace(armature.joints.begin());
  for (std::vector<Quaternion>& turns : armature.turns) turns.emplace(turns.begin());
  for (auto& [joints, weights] : armature.bindings) {
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) ++joints[n];
  }
  groups.insert(groups.begin(), 0);
}

// Unreal's own simulation moves the bones from these, by a formula that is not published. So nothing is
// fitted: in every group the influence rises from a half at a chain's base to one at its end.
std::string dynamic_wind(const Armature& armature, const std::vector<int>& groups, bool is_ground_cover) {
  std::vector<std::string> joints;
  joints.reserve(armature.joints.size());
  for (const Armature::Joint& joint : armature.joints)
    joints.push_back(fmt::format(R"(    {{"JointName": "{}", "SimulationGroupIndex": {}}})", joint.name,
                                 groups[joints.size()]));
  std::vector<std::string> settings;
  for (int group = 0; group <= std::ranges::max(groups); ++group) {
    settings.push_back(fmt::format(
        R"(    {{"bUseDualInfluence": true, "Influence": 0.0, "MinInfluence": 0.5, "MaxInfluence": 1.0, )"
        R"("ShiftTop": 0.5, "bIsTrunkGroup": {}}})",
        group == 0));
  }
  return fmt::format(
      "{{\n  \"Joints\": [\n{}\n  ],\n  \"SimulationGroups\": [\n{}\n  ],\n  \"bIsGroundCover\": {},\n  "
      "\"GustAttenuation\": 0.0\n}}\n",
      fmt::join(joints, ",\n"), fmt::join(settings, ",\n"), is_ground_cover);
}

// A bone's group is its level of branch, with no level left empty.
std::vector<int> groups_of(const Rig& rig, const TreeMesh& mesh) {
  std::vector<int> groups;
  for (const Armature::Joint& joint : rig.armature.joints) {
    const int level = mesh.elements[mesh.element_of_cylinder[rig.first_segment[groups.size()]]].level;
    groups.push_back(joint.parent < 0 ? 0 : std::min({level, groups[joint.parent] + 1, branch_levels - 1}));
  }
  return groups;
}

}  // namespace

void bake_skeleton(BakeJob& job, Asset& asset) {
  constexpr int usual_bones = 200;
  auto [plant, clip, rig] = loop_for(job, usual_bones, asset);
  LeafFlutter flutter = flutter_of(job, plant);
  std::vector<int> groups = groups_of(rig, plant.mesh);
  Armature& armature = asset.armature.emplace(std::move(rig.armature));
  if (plant.trees.size() > 1) hang_from_one_root(armature, groups);
  armature.joints.front().name = "root";
  asset.files[asset.dynamic_wind_file()] =
      dynamic_wind(armature, groups, plant.trees.size() > 1 && bounds_of(plant.skeleton).size().z < 1);
  asset.surface = std::move(plant.mesh.surface);
  std::vector<Uniform> constants;
  std::move(flutter).add_to(asset, constants);
  if (asset.leaf_uv_set) add_shader("plant_skeleton", constants, asset);
}

}  // namespace bough
