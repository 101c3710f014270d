// OBJ and FBX come with a vertex for each corner of each face. So their points are found again by welding,
// and a quad may have been cut along either diagonal.

#include "bake/matching.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/import/mesh/disjoint_sets.h"

namespace bough {
namespace {

// For each vertex, the first that lies in its place.
std::vector<int> welded(const Surface& surface) {
  std::vector<int> order(surface.positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int n) {
    const auto& [x, y, z] = surface.positions[n];
    return std::tuple(x, y, z);
  });
  std::vector<int> first(order.size());
  for (std::size_t n = 0; n < order.size(); ++n) {
    const bool repeats = n > 0 && surface.positions[order[n]] == surface.positions[order[n - 1]];
    first[order[n]] = repeats ? first[order[n - 1]] : order[n];
  }
  return first;
}

std::string shown(const Vec3& point) {
  return fmt::format("({:.5g}, {:.5g}, {:.5g})", point.x + 0, point.y + 0, point.z + 0);
}

std::string where_is(const Surface& rest, std::size_t triangle) {
  return fmt::format("triangle {}, at {} m with z up,", triangle + 1,
                     shown(rest.positions[rest.triangles[triangle].x]));
}

std::optional<std::size_t> first_other_triangle(const Surface& rest, const Surface& bent, bool has_polygons) {
  DisjointSets polygons(rest.vertices());
  for (const auto& [a, b, c] : rest.triangles) {
    polygons.join(a, b);
    polygons.join(a, c);
  }
  for (std::size_t n = 0; n < rest.triangles.size(); ++n) {
    const auto is_in_polygon = [&](int vertex) {
      return polygons.find(vertex) == polygons.find(rest.triangles[n].x);
    };
    const auto [a, b, c] = bent.triangles[n];
    if (has_polygons ? !std::ranges::all_of(std::array{a, b, c}, is_in_polygon)
                     : rest.triangles[n] != bent.triangles[n])
      return n;
  }
  return std::nullopt;
}

// Points may part, or meet. A corner that leaves its fellows to join others has changed its point.
std::optional<std::size_t> first_rewired_triangle(const Surface& rest, const Surface& bent) {
  const std::array points{welded(rest), welded(bent)};
  std::array parts{std::vector<bool>(points[0].size()), std::vector<bool>(points[0].size())};
  for (const int own : {0, 1}) {
    for (std::size_t n = 0; n < points[own].size(); ++n) {
      if (points[1 - own][n] != points[1 - own][points[own][n]]) parts[own][points[own][n]] = true;
    }
  }
  for (std::size_t n = 0; n < rest.triangles.size(); ++n) {
    for (const int vertex : {rest.triangles[n].x, rest.triangles[n].y, rest.triangles[n].z}) {
      if (parts[0][points[0][vertex]] && parts[1][points[1][vertex]]) return n;
    }
  }
  return std::nullopt;
}

std::size_t count_of_points(const Surface& surface) {
  const std::vector<int> points = welded(surface);
  return std::set(points.begin(), points.end()).size();
}

}  // namespace

std::optional<std::string> first_difference(const Surface& rest, const Surface& bent, bool has_polygons) {
  if (rest.triangles.size() != bent.triangles.size() || rest.vertices() != bent.vertices()) {
    const auto [own, other] = std::ranges::mismatch(rest.triangles, bent.triangles);
    const auto alike = static_cast<std::size_t>(own - rest.triangles.begin());
    return fmt::format(
        "it has {} triangles and {} vertices on {} points, where the first has {}, {} and {}; they part at "
        "triangle {}",
        bent.triangles.size(), bent.vertices(), count_of_points(bent), rest.triangles.size(), rest.vertices(),
        count_of_points(rest), alike + 1);
  }
  std::optional<std::size_t> triangle = first_other_triangle(rest, bent, has_polygons);
  if (!triangle && has_polygons) triangle = first_rewired_triangle(rest, bent);
  if (!triangle) return std::nullopt;
  return where_is(rest, *triangle) + " joins other points than in the first";
}

}  // namespace bough
