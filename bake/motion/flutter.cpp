#include "bake/motion/flutter.h"

#include <algorithm>

#include "bake/files/texture_file.h"
#include "sim/dynamics/air_load.h"

namespace bough {

LeafFlutter::LeafFlutter(const Plant& plant, Stands stands, const WindSection& wind) {
  const TreeMesh& mesh = plant.mesh;
  std::vector<int> leaf_of_element(mesh.elements.size(), -1);
  lookups_.reserve(mesh.element_of_vertex.size());
  for (std::size_t vertex = 0; vertex < mesh.element_of_vertex.size(); ++vertex) {
    const MeshElement& element = mesh.elements[mesh.element_of_vertex[vertex]];
    int& leaf = leaf_of_element[mesh.element_of_vertex[vertex]];
    if (leaf < 0) {
      const auto tree = std::ranges::upper_bound(plant.trees, mesh.bindings[vertex].carriers.front(), {},
                                                 &Plant::Member::first_segment) -
                        1;
      const Foliage& own = stands[tree - plant.trees.begin()].tree.foliage;
      const bool flutters = element.kind == ElementKind::leaf && own.flutter_deg > 0 &&
                            std::ssize(texels_) < std::ptrdiff_t{2} * lookup_side * lookup_side;
      leaf = flutters ? static_cast<int>(texels_.size() / 2) : 0;
      if (flutters) {
        foliage_ = own;
        // What hangs to the ground is in the wind of its stalk.
        const double exposure =
            profile_scale(wind.settings, max(element.pivot.z - tree->base.z, element.extent));
        // A card that stands for a whole sprig turns less than one of its leaves would.
        texels_.push_back(
            as_halves(texel_of(to_unreal(element.pivot).as<float>(),
                               static_cast<float>(std::sqrt(own.size / max(element.extent, own.size)) *
                                                  radians(own.flutter_deg)))));
        texels_.push_back(as_halves(
            texel_of(normalized(to_unreal(element.direction)).as<float>(), static_cast<float>(exposure))));
      }
    }
    lookups_.push_back(texel_centre(leaf, lookup_side, lookup_side));
  }
}

void LeafFlutter::add_to(Asset& asset, std::vector<Uniform>& constants) && {
  if (texels_.size() == 2) return;
  std::vector<std::vector<Uv>>& sets = asset.surface.uv_sets;
  if (sets.empty()) sets.emplace_back(lookups_.size());
  asset.leaf_uv_set = static_cast<int>(sets.size());
  sets.push_back(std::move(lookups_));
  // Unreal reads only eight.
  if (constexpr int last_read = 7; *asset.leaf_uv_set > last_read) {
    std::swap(sets[last_read], sets.back());
    for (Material& material : asset.surface.materials) {
      for (Texture& texture : material.textures)
        texture.uv_set = texture.uv_set == last_read ? *asset.leaf_uv_set : texture.uv_set;
    }
    asset.leaf_uv_set = last_read;
  }
  asset.textures.push_back({asset.name + "_leaves.exr", in_rows("leaf_texture", std::move(texels_))});
  const LeafResponse response = leaf_response(foliage_);
  constants.push_back({"flutter_per_metre", {response.flutter_per_metre}});
  constants.push_back({"flutter_rates", {flutter_rate(response, 1.5F), flutter_rate(response, 20)}});
}

}  // namespace bough
