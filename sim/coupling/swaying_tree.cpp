#include "sim/coupling/swaying_tree.h"

#include "core/cpu.h"

namespace bough {

SwayingTree::SwayingTree(const Scene& scene, const Tree& tree)
    : dynamics_(tree, scene.timing.dt, scene.experiment.wind.air_density),
      ambient_(scene, tree, scene.flow ? AmbientWind::Part::subgrid : AmbientWind::Part::whole),
      resolved_(dynamics_.drag_points().size()) {
  for (const Slot slot : dynamics_.segment_slots()) set_resolved(slot, {});
}

void SwayingTree::feel_wind(double time, double strength) {
  const AmbientWind::Reader shared = ambient_.at(time);
  const std::span<DragPoints> rows = dynamics_.drag_points();
  cpu::vectorised([&] {
    AmbientWind::Reader ambient = shared;
    const auto scale = static_cast<float>(strength);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      DragPoints& points = rows[row];
      const Lanes<ResolvedWind>& held = resolved_[row];
      for_lanes([&](int lane) BOUGH_LANE {
        ResolvedWind resolved = held.get(lane);
        points.wind.set(lane, scale * (resolved.velocity +
                                       resolved.ambient_gain * ambient.at(points.position.get(lane))));
      });
    }
  });
}

}  // namespace bough
