#include "bake/channels.h"
#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/kinds/kinds.h"

namespace bough {
namespace {

// A mirror reverses the sense of a turn.
Quaternion mirrored(const Quaternion& turn) { return {{-turn.v.x, turn.v.y, -turn.v.z}, turn.w}; }

// Returns the furthest (cm) that rounding can move a vertex. `reach` (cm) is each piece's, from its pivot.
double add_frames(const Armature& armature, const std::vector<double>& reach, FloatTexture& offsets,
                  FloatTexture& rotations) {
  std::vector<Rgba> rest;
  rest.reserve(armature.joints.size());
  for (const Armature::Joint& joint : armature.joints)
    rest.push_back(as_halves(texel_of(to_unreal(joint.pivot).as<float>())));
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
  return rounding;
}

}  // namespace

void bake_vat(BakeJob& job, Asset& asset) {
  constexpr int usual_pieces = 500;
  Plant plant;
  const Armature armature =
      looped_rig(job, static_cast<int>(job.experiment.bake.bones.value_or(usual_pieces)), plant, asset)
          .armature;
  asset.surface = std::move(plant.mesh.surface);
  std::vector<int> pieces;
  std::vector<double> reach(armature.joints.size());
  for (const Binding& binding : armature.bindings) {
    const int piece = binding.carriers.front();
    reach[piece] =
        max(reach[piece], 100 * norm(asset.surface.positions[pieces.size()] - armature.joints[piece].pivot));
    pieces.push_back(piece);
  }
  set_baked_uvs(asset, {lookups_of(pieces)}, job.warnings);

  const auto frames = static_cast<int>(armature.turns.size());
  FloatTexture offsets{"offset_texture", static_cast<int>(armature.joints.size()), frames + 1};
  FloatTexture rotations{"rotation_texture", offsets.width, offsets.height};
  asset.facts.push_back({"error/rounding_cm", add_frames(armature, reach, offsets, rotations)});
  asset.textures = {{asset.name + "_offsets.exr", std::move(offsets)},
                    {asset.name + "_rotations.exr", std::move(rotations)}};
  add_shader(std::vector<Uniform>{{"frames", {static_cast<float>(frames)}},
                                  {"rate", {static_cast<float>(armature.rate)}}},
             asset);
}

}  // namespace bough
