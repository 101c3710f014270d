#include "bake/blades.h"

#include <algorithm>

#include "sim/import/mesh/pieces.h"

namespace bough {

std::vector<GrassBlade> find_blades(MeshModel& model) {
  std::vector<GrassBlade> blades;
  for (Piece& piece : cut_into_pieces(model)) {
    GrassBlade& blade = blades.emplace_back(GrassBlade{.bounds = bounds_of(piece.points)});
    for (const auto& [vertex, point] : piece.vertices) blade.vertices.push_back(vertex);
    std::ranges::sort(piece.points, {}, &Vec3::z);
    // Points as low as the last of the quarter count too, or the pivot of a card would be one of its corners.
    const double top = piece.points[(piece.points.size() - 1) / 4].z + 1e-4 * blade.bounds.size().z;
    std::erase_if(piece.points, [&](const Vec3& point) { return point.z > top; });
    for (const Vec3& point : piece.points) blade.pivot += point / static_cast<double>(piece.points.size());
  }
  return blades;
}

}  // namespace bough
