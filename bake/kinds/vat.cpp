#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/float_texture.h"
#include "bake/kinds/kinds.h"
#include "core/cpu.h"

namespace bough {
namespace {

// A mirror reverses the sense of a turn.
Quaternion mirrored(const Quaternion& turn) { return {{-turn.v.x, turn.v.y, -turn.v.z}, turn.w}; }

// m. A piece's motion can be told about any point, so one whose joint is far from all its vertices, as on a
// broad card, takes the nearest point of their box.
std::vector<Vec3> pivots_of(const Armature& armature, std::span<const Vec3> finest) {
  std::vector<Bounds> boxes(armature.joints.size());
  for (std::size_t n = 0; n < finest.size(); ++n)
    boxes[armature.bindings[n].carriers.front()].include(finest[n]);
  const double slack = bounds_of(finest).longest_side() / 10;
  std::vector<Vec3> pivots;
  pivots.reserve(boxes.size());
  for (const Bounds& box : boxes) {
    Vec3& pivot = pivots.emplace_back(armature.joints[pivots.size()].pivot);
    for (int axis = 0; axis < 3 && box.size().x >= 0; ++axis)
      pivot[axis] = clamp(pivot[axis], box.low[axis] - slack, box.high[axis] + slack);
  }
  return pivots;
}

// Returns the furthest (cm) that rounding can move a vertex. `reach` (cm) is each piece's, from its pivot.
double add_frames(const Armature& armature, std::span<const Vec3> at_rest, const std::vector<double>& reach,
                  const std::string& prefix, Asset& asset) {
  FloatTexture offsets{prefix + "offset_texture", static_cast<int>(armature.joints.size()),
                       static_cast<int>(armature.turns.size()) + 1};
  FloatTexture rotations{prefix + "rotation_texture", offsets.width, offsets.height};
  std::vector<Rgba> rest;
  rest.reserve(armature.joints.size());
  for (const Vec3& pivot : at_rest) rest.push_back(as_halves(texel_of(to_unreal(pivot).as<float>())));
  double rounding = 0;
  for (const std::vector<Quaternion>& turns : armature.turns) {
    const std::vector<Vec3> pivots = armature.pivots_after(turns);
    for (std::size_t n = 0; n < rest.size(); ++n) {
      // Of the pivot as it was rounded, so that its rounding does no harm.
      const Vec3 stored = from_unreal(rgb_of(rest[n]));
      const Vec3 offset = to_unreal(pivots[n] + turns[n](stored - armature.joints[n].pivot) - stored);
      const Quaternion turn = mirrored(turns[n]);
      const Rgba& shift = offsets.texels.emplace_back(as_halves(texel_of(offset.as<float>())));
      const Rgba& kept =
          rotations.texels.emplace_back(as_halves(texel_of(turn.v.as<float>(), static_cast<float>(turn.w))));
      const double chord = 2 * norm((turn.inverse() * Quaternion{rgb_of(kept), kept[3]}.unit()).v);
      rounding = max(rounding, norm(rgb_of(shift) - offset) + chord * reach[n]);
    }
  }
  offsets.texels.insert(offsets.texels.end(), rest.begin(), rest.end());
  rotations.texels.resize(offsets.texels.size(), {0, 0, 0, 1});
  asset.textures.push_back({asset.name + "_" + prefix + "offsets.exr", std::move(offsets)});
  asset.textures.push_back({asset.name + "_" + prefix + "rotations.exr", std::move(rotations)});
  return rounding;
}

}  // namespace

void bake_vat(BakeJob& job, Asset& asset) {
  constexpr int usual_pieces = 500;
  auto [plant, clip, rig] = loop_for(job, usual_pieces, asset);
  const Armature& armature = rig.armature;
  LeafFlutter flutter = flutter_of(job, plant);
  asset.surface = std::move(plant.mesh.surface);
  const std::vector<Vec3> pivots =
      pivots_of(armature, std::span(asset.surface.positions).first(plant.finest_vertices));
  std::vector<int> pieces;
  std::vector<double> reach(armature.joints.size());
  for (const Binding& binding : armature.bindings) {
    const int piece = binding.carriers.front();
    reach[piece] = max(reach[piece], 100 * norm(asset.surface.positions[pieces.size()] - pivots[piece]));
    pieces.push_back(piece);
  }
  set_baked_uvs(asset, {lookups_of(pieces)}, job.warnings);

  asset.facts.push_back({"error/rounding_cm", add_frames(armature, pivots, reach, "", asset)});
  const WindSection& wind = job.scene.experiment.wind;
  std::optional<StrengthResponse> solved;
  std::array<std::vector<Vec3f>, 2> steady;
  in_parallel(2, [&](std::size_t task) {
    if (task == 0) solved = response_of(job);
    if (task == 1) steady = steady_angles(wind, job.scene.stands, 1e-2);
  });
  const StrengthResponse& response = solved.value();
  follow(plant.skeleton, clip.in_gale(steady, response.sway(gale_speed_for(wind))), rig);
  add_frames(armature, pivots, reach, "gale_", asset);

  std::vector<Uniform> constants = gale_constants(job, response, asset);
  constants.insert(constants.end(),
                   {constant("frames", static_cast<double>(clip.frames())), constant("rate", armature.rate)});
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_vat", constants, asset);
}

}  // namespace bough
