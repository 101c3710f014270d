#include "sim/scene/air.h"

#include <fmt/core.h>

#include "core/error.h"
#include "sim/land/terrain.h"

namespace bough {

namespace {

std::string title_of(const Experiment& experiment, std::size_t index) {
  const Vec3& at = experiment.blocks[index].position;
  return fmt::format("[[block]] number {}, at {},", index + 1, map_text(at));
}

[[noreturn]] void refuse(const Experiment& experiment, std::size_t index, std::string_view fault) {
  throw InputError(fmt::format("{}: {} {}", experiment.source.string(), title_of(experiment, index), fault));
}

bool overlaps(const PorousBlock& block, const Bounds& box) {
  return block.base.z < box.high.z && block.area_within(box) > 0;
}

}  // namespace

std::vector<PorousBlock> blocks_in_tunnel(const Experiment& experiment, const Landscape& land) {
  std::vector<PorousBlock> blocks;
  for (const BlockSection& given : experiment.blocks) {
    if (given.leaf_area_density.empty())
      refuse(experiment, blocks.size(),
             "has an empty block.leaf_area_density. Give one number, or one for each layer");
    if (!land.terrain && given.position.z + given.size.z <= 0)
      refuse(experiment, blocks.size(),
             "lies under the ground, which is z = 0. Raise the z of block.position");
    PorousBlock block{experiment.wind.to_tunnel()(land.standing_at(given.position)), given.size,
                      Yaw<double>::by(radians(given.yaw_deg - experiment.wind.heading_deg)),
                      given.leaf_area_density};
    for (double& density : block.drag_density) density *= given.drag_coefficient;
    blocks.push_back(std::move(block));
  }
  return blocks;
}

void place_blocks(const Experiment& experiment, const Landscape& land, Air& air,
                  std::vector<std::string>& warnings) {
  std::vector<PorousBlock> blocks = blocks_in_tunnel(experiment, land);
  if (blocks.empty()) return;
  if (!air.flow) {
    warnings.emplace_back(
        "with fluid.coupling = \"off\" there is no solver, so no [[block]] slows the wind. Use one_way or "
        "two_way");
    return;
  }
  const Bounds box = air.flow->grid.bounds();
  const Bounds inlet{box.low, {box.low.x + air.flow->grid.cell_size, box.high.y, box.high.z}};
  for (std::size_t n = 0; n < blocks.size(); ++n) {
    if (!overlaps(blocks[n], box)) {
      refuse(
          experiment, n,
          "is wholly outside the box. Move block.position, or leave out fluid.size and fluid.origin to have "
          "the box fitted");
    }
    if (overlaps(blocks[n], inlet) && !is_periodic(experiment.fluid.sides, 0)) {
      warnings.push_back(title_of(experiment, n) +
                         " reaches the inlet, where the wind enters undisturbed: the flow there is that "
                         "of a leading edge. Lower the x of fluid.origin to give the wind room");
    }
  }
  if (air.outer_flow) air.outer_flow->blocks = blocks;
  air.flow->blocks = std::move(blocks);
}

Outline outline_of(const Experiment& experiment, Stands stands, const Landscape& land) {
  const Yaw<double> to_tunnel = experiment.wind.to_tunnel();
  Outline outline{blocks_in_tunnel(experiment, land), bounds_of(stands, to_tunnel), top_height(stands)};
  auto& [blocks, bounds, height, wake] = outline;
  // A canopy may stretch far past the trees, which are what is looked at.
  if (bounds.empty()) {
    for (const PorousBlock& block : blocks) bounds.include(block.bounds());
  }
  if (bounds.empty()) {
    for (const std::shared_ptr<const Meadow>& meadow : land.meadows) {
      for (const ScatterPoint& tuft : meadow->tufts)
        bounds.include(
            {to_tunnel(tuft.position), to_tunnel(tuft.position) + Vec3{0, 0, tuft.scale * meadow->height}});
    }
  }
  if (bounds.empty()) bounds = land.landmarks(to_tunnel);
  if (const double size = experiment.wind.settings.reference_height; bounds.empty())
    bounds = {{-size / 2, -size / 2, land.ground_at({})}, {size / 2, size / 2, land.ground_at({}) + size}};
  if (!(height > 0)) height = bounds.high.z - land.within(to_tunnel, bounds).low.z;

  const double size = max(height, 0.01);
  wake = {bounds.low - size * Vec3{2, 0.6, 0},
          bounds.high + size * Vec3{singles_among(stands).empty() ? 10.0 : 3.0, 0.6, 0.8}};
  wake.low.z = land.within(to_tunnel, wake).low.z;
  return outline;
}

}  // namespace bough
