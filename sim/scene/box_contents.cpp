#include "sim/scene/box_contents.h"

#include "sim/land/terrain.h"
#include "sim/scene/land.h"
#include "sim/scene/obstacles.h"

namespace bough {
namespace {

// In sizes of a tree, from its base. docs/coupling.md measures what they cost in accuracy.
constexpr Vec3 before_tree{3, 3.2, 0};
constexpr Vec3 beyond_tree{3.4, 3.2, 4};
constexpr double cells_per_tree = 15;

// In heights of a block, from its outline. Air cannot pass round a long hedge, so it needs more room.
constexpr Vec3 before_block{5, 3, 0};
constexpr Vec3 beyond_block{10, 3, 5};
constexpr double cells_per_block = 8;

// In heights of a stand, or of the land.
constexpr Vec3 before_stand{4, 2, 0};
constexpr Vec3 beyond_stand{6, 2, 4};

void include_tree(const Bounds& bounds, const Vec3& base, BoxContents& contents) {
  const double size = bounds.longest_side();
  contents.cell_size = max(contents.cell_size, size / cells_per_tree);
  contents.solid.include(bounds);
  contents.room.include({base - size * before_tree, base + size * beyond_tree});
}

void include_outline(const Bounds& bounds, double height, const Vec3& before, const Vec3& beyond,
                     BoxContents& contents) {
  contents.solid.include(bounds);
  contents.room.include({bounds.low - height * before, bounds.high + height * beyond});
}

bool outreaches_box(const Scene& scene, const Bounds& bounds) {
  const std::optional<Vec3>& size = scene.experiment.fluid.size;
  return size && (bounds.size().x >= size->x || bounds.size().y >= size->y);
}

// A block that outreaches a box of given size counts only where it is nearest to the trees, or the probes.
void include_blocks(const Scene& scene, BoxContents& contents) {
  Bounds focus = contents.solid;
  if (focus.empty()) {
    for (const Vec3& probe : scene.experiment.record.probes) focus.include(scene.air.to_tunnel(probe));
  }
  for (const PorousBlock& block : blocks_in_tunnel(scene.experiment, scene.land)) {
    Bounds bounds = block.bounds();
    const double height = bounds.high.z - scene.land.ground_at(scene.air.to_tunnel.inverse()(block.base));
    if (outreaches_box(scene, bounds))
      bounds.low = bounds.high = block.nearest_to(focus.empty() ? block.base : focus.centre());
    contents.cell_size = max(contents.cell_size, height / cells_per_block);
    include_outline(bounds, height, before_block, beyond_block, contents);
  }
}

// A heightmap may stretch for miles, so it counts only if there is nothing on it.
void include_landmarks(const Scene& scene, BoxContents& contents) {
  const Bounds bounds = scene.land.landmarks(scene.air.to_tunnel);
  const bool is_bare = contents.solid.empty();
  if (bounds.empty() || (!is_bare && (scene.experiment.shapes.empty() || outreaches_box(scene, bounds))))
    return;
  const double height = max(bounds.size().z, bounds.longest_side() / 100);
  if (is_bare) contents.cell_size = height / cells_per_block;
  include_outline(bounds, height, before_stand, beyond_stand, contents);
}

}  // namespace

BoxContents contents_of(const Scene& scene) {
  BoxContents contents;
  for (const Stand& stand : singles_among(scene.stands))
    include_tree(bounds_of(stand, scene.air.to_tunnel), scene.air.to_tunnel(stand.base()), contents);
  if (!forest_among(scene.stands).empty()) {
    const double height = typical_size(forest_among(scene.stands));
    contents.cell_size = max(contents.cell_size, height / cells_per_block);
    include_outline(bounds_of(forest_among(scene.stands), scene.air.to_tunnel), height, before_stand,
                    beyond_stand, contents);
  }
  include_blocks(scene, contents);
  include_landmarks(scene, contents);
  if (contents.solid.empty()) {
    const Vec3 base = scene.air.to_tunnel(scene.land.standing_at({}));
    include_tree({base, base + Vec3{0, 0, scene.experiment.wind.settings.reference_height}}, base, contents);
  }
  if (scene.experiment.fluid.size) return contents;
  const Vec3 margin = cells_per_tree * contents.cell_size / 2 * Vec3{1, 1, 1};
  // A probe that the box holds anyway must not change the trees' wind.
  const Bounds room = contents.room;
  for (const Vec3& probe : scene.experiment.record.probes) {
    const Vec3 at = scene.air.to_tunnel(probe);
    if (scene.stands.empty() || !room.contains({at.x, at.y, max(at.z, room.low.z)}))
      contents.room.include({at - margin, at + margin});
  }
  return contents;
}

}  // namespace bough
