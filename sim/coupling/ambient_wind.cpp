#include "sim/coupling/ambient_wind.h"

namespace bough {
namespace {

GustVolume::Lattice lattice_round(const Scene& scene, const Tree& tree) {
  const Bounds bounds = bounds_in_tunnel(tree, scene.to_tunnel);
  const double size = bounds.longest_side();
  const WindSettings& wind = scene.wind.settings();
  // No finer than the shortest gust of the spectrum needs, nor than gusts that pass in a twentieth of a
  // second.
  const double spacing = greater(size / 40, greater(wind.length_scale / 384, wind.convection_speed / 60));
  const Vec3 margin = 0.2 * size * Vec3{1, 1, 1};
  Vec3 low = bounds.low - margin;
  low.z = greater(low.z, 0.0);
  // Bent by the wind, it reaches furthest downwind.
  const Index3 spacings = ((bounds.high + margin + Vec3{0.3 * size, 0, 0} - low) / spacing).as<int>();
  return {low, spacing, {spacings.x + 2, spacings.y + 2, spacings.z + 2}, GustVolume::Layout::interpolated};
}

GustVolume gusts_round(const Scene& scene, const Tree& tree, AmbientWind::Part part) {
  const GustVolume::Lattice lattice = lattice_round(scene, tree);
  Band band{.shortest = 3 * lattice.spacing};
  if (part == AmbientWind::Part::subgrid) band.longest = scene.shortest_resolved_gust();
  return {Backend::cpu, scene.wind, band, lattice};
}

}  // namespace

AmbientWind::AmbientWind(const Scene& scene, const Tree& tree, Part part)
    : gusts_(gusts_round(scene, tree, part)),
      mean_speed_(std::size_t{mean_levels} * gusts_.lattice().nodes.nz) {
  const auto& [origin, spacing, nodes, layout] = gusts_.lattice();
  for (int level = 0; part == Part::whole && level < std::ssize(mean_speed_); ++level) {
    mean_speed_[level] = static_cast<float>(scene.wind.mean_speed(origin.z + spacing * level / mean_levels));
  }
  reader_ = {
      .mean_speed = mean_speed_.data(),
      .to_tunnel = {static_cast<float>(scene.to_tunnel.cosine), static_cast<float>(scene.to_tunnel.sine)},
      .base = ((scene.to_tunnel(tree.base) - origin) / spacing).as<float>(),
      .farthest = Index3{nodes.nx, nodes.ny, nodes.nz}.as<float>() - Vec3f{1.001F, 1.001F, 1.001F},
      .per_metre = static_cast<float>(1 / spacing)};
}

AmbientWind::Reader AmbientWind::at(double time) {
  gusts_.move_to(time);
  reader_.gusts = gusts_.ring();
  return reader_;
}

}  // namespace bough
