#include "bake/blades.h"

#include <algorithm>
#include <tuple>

#include "sim/import/mesh/pieces.h"

namespace bough {

void GrassBlade::take_base_from(std::vector<Vec3> points) {
  std::ranges::sort(points, {}, [](const Vec3& point) { return std::tuple(point.z, point.x, point.y); });
  points.erase(std::ranges::unique(points).begin(), points.end());
  // Points as low as the last of the quarter count too, or the pivot of a card would be one of its corners.
  const double top = points[(points.size() - 1) / 4].z + 1e-4 * (points.back().z - points.front().z);
  std::erase_if(points, [&](const Vec3& point) { return point.z > top; });
  base = bounds_of(points);
  for (const Vec3& point : points) pivot += point / static_cast<double>(points.size());
}

std::vector<GrassBlade> find_blades(MeshModel& model) {
  std::vector<GrassBlade> blades;
  for (Piece& piece : cut_into_pieces(model)) {
    GrassBlade& blade = blades.emplace_back(GrassBlade{.bounds = bounds_of(piece.points)});
    for (const auto& [vertex, point] : piece.vertices) blade.vertices.push_back(vertex);
    blade.take_base_from(std::move(piece.points));
  }
  return blades;
}

}  // namespace bough
