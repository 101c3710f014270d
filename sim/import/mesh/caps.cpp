#include "sim/import/mesh/caps.h"

#include <algorithm>
#include <map>

#include "sim/import/mesh/disjoint_sets.h"

namespace bough {
namespace {

// Triangles with no crease between them.
struct Patch {
  std::vector<int> points;
  Vec3 normal;  // of its first triangle
  double area = 0, area_along_normal = 0;

  bool is_flat() const { return area_along_normal > 0.98 * area; }
};

// Faces may be flipped, so only the lines of their normals count.
std::map<int, Patch> patches_of(const Shell& shell, double crease) {
  const Piece& piece = shell.piece();
  const auto count = static_cast<int>(piece.triangles.size());
  const auto area_of = [&](int triangle) { return area_vector(piece.points, piece.triangles[triangle]); };
  DisjointSets sets(piece.triangles.size());
  std::vector<int> first_at_edge(shell.edges().size(), -1);
  for (int triangle = 0; triangle < count; ++triangle) {
    for (int side = 0; side < 3; ++side) {
      int& first = first_at_edge[shell.edges_of(triangle)[side]];
      if (first < 0) {
        first = triangle;
      } else if (std::abs(dot(normalized(area_of(first)), normalized(area_of(triangle)))) >
                 std::cos(crease)) {
        sets.join(first, triangle);
      }
    }
  }
  std::map<int, Patch> patches;
  for (int triangle = 0; triangle < count; ++triangle) {
    const Vec3 area = area_of(triangle);
    Patch& patch = patches.try_emplace(sets.find(triangle), Patch{.normal = normalized(area)}).first->second;
    patch.area += norm(area);
    patch.area_along_normal += std::abs(dot(area, patch.normal));
    for (int corner = 0; corner < 3; ++corner) patch.points.push_back(piece.triangles[triangle][corner]);
  }
  return patches;
}

// As a section of wood is, and the flat side of a blade is not.
bool is_roundish(const Patch& patch, const Piece& piece) {
  const std::vector<Vec3> points = gathered(piece.points, patch.points);
  const Vec3 centre = bounds_of(points).centre();
  double furthest = 0;
  for (const Vec3& point : points) furthest = max(furthest, norm(point - centre));
  return patch.area > 0.4 * pi * square(furthest);
}

}  // namespace

std::vector<std::vector<int>> flat_caps(const Shell& shell) {
  // The first lets a wall have as few as five sides, and the second lets a rounder one taper more.
  for (const double crease : {radians(75), radians(48)}) {
    std::map<int, Patch> patches = patches_of(shell, crease);
    if (patches.size() != (shell.is_closed() ? 3 : 2)) continue;
    if (std::erase_if(patches, [](const auto& entry) { return !entry.second.is_flat(); }) != 1) continue;
    std::vector<std::vector<int>> caps;
    for (auto& [first, patch] : patches) {
      if (!is_roundish(patch, shell.piece())) return {};
      std::ranges::sort(patch.points);
      caps.emplace_back(patch.points.begin(), std::ranges::unique(patch.points).begin());
    }
    const auto is_in_last = [&](int point) { return std::ranges::binary_search(caps.back(), point); };
    if (caps.size() == 1 || std::ranges::none_of(caps.front(), is_in_last)) return caps;
  }
  return {};
}

}  // namespace bough
