#include "sim/scene/steady_load.h"

#include "core/error.h"

namespace bough {

StaticLoad steady_load(const WindSection& wind, const Tree& tree, const Placement& copy) {
  StaticLoad load{wind.mean(), wind.air_density};
  for (const Cylinder& segment : tree.skeleton)
    load.exposure.push_back(
        profile_scale(wind.settings, copy.base.z - copy.ground + copy.placed(segment.middle()).z));
  return load;
}

StaticBend unsheltered_bend(const WindSection& wind, const Stand& stand, const Stations& stations,
                            std::vector<int> tips) {
  const Tree& tree = stand.tree;
  const Placement copy = stand.copies.size() == 1 ? stand.copies.front() : Placement{};
  const StaticLoad load = steady_load(wind, tree, copy);
  const Vec3 toward = load.wind * copy.axes;
  StaticBend bend{.pose = Pose(tree.skeleton.size()), .weather = toward.as<float>(), .tips = std::move(tips)};
  for (const int segment : stations.segments())
    bend.wind.push_back((load.exposure[segment] * toward).as<float>());
  try {
    bend.pose = equilibrium(tree, load, copy).pose;
  } catch (const Divergence&) {
    return bend;  // a tree that folds up leaves its models at rest
  }
  return bend;
}

}  // namespace bough
