#include "sim/import/mesh/shell.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>

#include "sim/import/mesh/bucket_sort.h"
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
// Empty unless there are so many.
std::map<int, Patch> patches_of(const Shell& shell, std::span<const Vec3> normals, double crease,
                                int wanted) {
  const Piece& piece = shell.piece();
  const auto count = static_cast<int>(piece.triangles.size());
  const double least_cosine = std::cos(crease);
  DisjointSets sets(piece.triangles.size());
  std::vector<int> first_at_edge(shell.edges().size(), -1);
  for (int triangle = 0; triangle < count; ++triangle) {
    for (int side = 0; side < 3; ++side) {
      int& first = first_at_edge[shell.edges_of(triangle)[side]];
      if (first < 0) {
        first = triangle;
      } else if (std::abs(dot(normals[first], normals[triangle])) > least_cosine) {
        sets.join(first, triangle);
      }
    }
  }
  for (int triangle = 0; triangle < count; ++triangle) wanted -= sets.find(triangle) == triangle ? 1 : 0;
  if (wanted != 0) return {};
  std::map<int, Patch> patches;
  for (int triangle = 0; triangle < count; ++triangle) {
    const Vec3 area = area_vector(piece.points, piece.triangles[triangle]);
    Patch& patch = patches.try_emplace(sets.find(triangle), Patch{.normal = normals[triangle]}).first->second;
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

// The points of each flat cap of a piece that is one round wall with a cap at one end or both; otherwise
// none. Distance cannot tell the ends of a drum that is wider than long, but its creases can.
std::vector<std::vector<int>> flat_caps(const Shell& shell) {
  const Piece& piece = shell.piece();
  std::vector<Vec3> normals;
  normals.reserve(piece.triangles.size());
  for (const Index3& triangle : piece.triangles)
    normals.push_back(normalized(area_vector(piece.points, triangle)));
  // The first lets a wall have as few as five sides, and the second lets a rounder one taper more.
  for (const double crease : {radians(75), radians(48)}) {
    std::map<int, Patch> patches = patches_of(shell, normals, crease, shell.is_closed() ? 3 : 2);
    if (std::erase_if(patches, [](const auto& entry) { return !entry.second.is_flat(); }) != 1) continue;
    std::vector<std::vector<int>> caps;
    for (auto& [first, patch] : patches) {
      if (!is_roundish(patch, piece)) return {};
      std::ranges::sort(patch.points);
      caps.emplace_back(patch.points.begin(), std::ranges::unique(patch.points).begin());
    }
    const auto is_in_last = [&](int point) { return std::ranges::binary_search(caps.back(), point); };
    if (caps.size() == 1 || std::ranges::none_of(caps.front(), is_in_last)) return caps;
  }
  return {};
}

}  // namespace

Shell::Shell(const Piece& piece)
    : piece_(piece), edges_of_triangle_(piece.triangles.size()), first_at_point_(piece.points.size() + 1) {
  const Vec3 centre = bounds_of(piece.points).centre();
  std::vector<std::pair<std::pair<int, int>, int>> sides;  // an edge, and 3 x triangle + corner
  sides.reserve(3 * piece.triangles.size());
  for (const Index3& triangle : piece.triangles) {
    for (int corner = 0; corner < 3; ++corner) {
      const int from = triangle[corner];
      const int to = triangle[(corner + 1) % 3];
      sides.emplace_back(std::minmax(from, to), sides.size());
    }
    const Vec3 area = area_vector(piece.points, triangle);
    area_ += norm(area);
    facing_ += area;
    volume_ += dot(area, piece.points[triangle.x] - centre) / 3;
  }
  bucket_sort(sides, piece.points.size(), [](const auto& side) { return side.first.first; });
  for (const auto& [ends, side] : sides) {
    if (edges_.empty() || std::pair(edges_.back().from, edges_.back().to) != ends)
      edges_.push_back({ends.first, ends.second, 0});
    ++edges_.back().faces;
    edges_of_triangle_[side / 3][side % 3] = static_cast<int>(edges_.size()) - 1;
  }
  for (const Edge& edge : edges_) {
    ++first_at_point_[edge.from];
    ++first_at_point_[edge.to];
    if (edge.faces == 1) rim_length_ += length_of(edge);
  }
  std::partial_sum(first_at_point_.begin(), first_at_point_.end(), first_at_point_.begin());
  edges_by_point_.resize(2 * edges_.size());
  for (int edge = 0; edge < std::ssize(edges_); ++edge) {
    for (const int point : {edges_[edge].from, edges_[edge].to})
      edges_by_point_[--first_at_point_[point]] = edge;
  }
}

std::span<const int> Shell::edges_at(int point) const {
  return {edges_by_point_.begin() + first_at_point_[point],
          edges_by_point_.begin() + first_at_point_[point + 1]};
}

// A flat shape has rim^2 >= 4 pi area, and so has a stubby tube; but a tube is no disc, and faces all ways.
// A twig of a thousand radii still has volume = 0.006 area^1.5.
bool Shell::is_sheet() const {
  if (is_closed()) return std::abs(volume_) <= 5e-4 * std::pow(area_, 1.5);
  const bool is_disc = piece_.points.size() + piece_.triangles.size() == edges_.size() + 1;
  return square(rim_length_) > 10 * area_ && (is_disc || norm(facing_) > 0.2 * area_);
}

// area^1.5 / volume is 10.6 for a sphere, 11.7 for an icosahedron, and at least 13.03 for a cylinder.
bool Shell::is_ball() const { return is_closed() && std::pow(area_, 1.5) < 13 * std::abs(volume_); }

Geodesics Shell::geodesics_from(std::span<const int> points) const {
  Geodesics paths{std::vector(piece_.points.size(), Bounds::far), std::vector(piece_.points.size(), -1)};
  using Arrival = std::pair<double, int>;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> queue;
  for (const int point : points) queue.emplace(paths.distance[point] = 0, point);
  while (!queue.empty()) {
    const auto [distance, point] = queue.top();
    queue.pop();
    if (distance > paths.distance[point]) continue;
    paths.order.push_back(point);
    for (const int index : edges_at(point)) {
      const Edge& edge = edges_[index];
      const int next = edge.from + edge.to - point;
      const double further = distance + length_of(edge);
      if (further >= paths.distance[next]) continue;
      paths.last_edge[next] = index;
      queue.emplace(paths.distance[next] = further, next);
    }
  }
  return paths;
}

End Shell::end_of(std::vector<int> points, bool is_open) const {
  Vec3 sum;
  for (const int point : points) sum += piece_.points[point];
  const Vec3 centre = sum / static_cast<double>(points.size());
  return {std::move(points), centre, is_open};
}

std::vector<int> Shell::flood(int start, std::vector<bool>& is_chosen) const {
  std::vector points{start};
  for (std::size_t next = 0; next < points.size(); ++next) {
    const int point = points[next];
    for (const int edge : edges_at(point)) {
      if (!is_chosen[edge]) continue;
      is_chosen[edge] = false;
      points.push_back(edges_[edge].from + edges_[edge].to - point);
    }
  }
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  return points;
}

std::vector<bool> Shell::rim_edges() const {
  std::vector<bool> is_rim;
  is_rim.reserve(edges_.size());
  for (const Edge& edge : edges_) is_rim.push_back(edge.faces == 1);
  return is_rim;
}

std::optional<End> Shell::widest_rim() const {
  std::vector<bool> is_left = rim_edges();
  std::optional<End> widest;
  double width = 0;
  for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
    if (!is_left[edge]) continue;
    End rim = end_of(flood(edges_[edge].from, is_left), true);
    double spread = 0;
    for (const int point : rim.points) spread = max(spread, norm(piece_.points[point] - rim.centre));
    if (spread <= width) continue;
    width = spread;
    widest = std::move(rim);
  }
  return widest;
}

// A cap is the face at the point that looks most nearly along the piece, toward the middle of the few radii
// behind it, with the faces that lie flush with that one.
End Shell::end_at(int point, const Vec3& hint) const {
  std::vector<bool> is_rim = rim_edges();
  if (std::vector<int> rim = flood(point, is_rim); rim.size() > 1) return end_of(std::move(rim), true);
  for (std::vector<int>& cap : flat_caps(*this)) {
    if (std::ranges::binary_search(cap, point)) return end_of(std::move(cap), false);
  }

  const Geodesics paths = geodesics_from({&point, 1});
  const double girth = area_ / paths.longest();
  Vec3 inward;
  for (const auto& [a, b, c] : piece_.triangles) {
    if (std::min({paths.distance[a], paths.distance[b], paths.distance[c]}) > girth) continue;
    const Vec3 middle = (piece_.points[a] + piece_.points[b] + piece_.points[c]) / 3.0;
    inward += norm(area_vector(piece_.points, {a, b, c})) * (middle - piece_.points[point]);
  }
  const Vec3 along = normalized(normalized(inward) + hint);
  const auto normal_of = [&](const Index3& triangle) {
    return normalized(area_vector(piece_.points, triangle));
  };
  Vec3 cap_normal;
  for (const Index3& triangle : piece_.triangles) {
    if (triangle.x != point && triangle.y != point && triangle.z != point) continue;
    const Vec3 normal = normal_of(triangle);
    if (std::abs(dot(normal, along)) > max(std::abs(dot(cap_normal, along)), 0.6)) cap_normal = normal;
  }
  std::vector<bool> is_cap(edges_.size());
  for (int triangle = 0; triangle < std::ssize(piece_.triangles); ++triangle) {
    if (std::abs(dot(normal_of(piece_.triangles[triangle]), cap_normal)) < 0.9) continue;
    for (int side = 0; side < 3; ++side) is_cap[edges_of(triangle)[side]] = true;
  }
  std::vector<int> cap = flood(point, is_cap);
  return end_of(cap.size() < piece_.points.size() ? std::move(cap) : std::vector{point}, false);
}

std::array<End, 2> Shell::ends() const {
  if (const auto caps = flat_caps(*this); caps.size() == 2)
    return {end_of(caps[1], false), end_of(caps[0], false)};
  const auto furthest_from = [&](std::span<const int> points) {
    return end_at(geodesics_from(points).order.back());
  };
  const std::optional<End> rim = widest_rim();
  const End first = rim ? *rim : furthest_from(std::array{0});
  return {first, furthest_from(first.points)};
}

End Shell::foot() const {
  const Bounds bounds = bounds_of(piece_.points);
  const auto is_within = [&](double share, const Vec3& point) {
    return point.z - bounds.low.z <= share * bounds.size().z;
  };
  if (const std::optional<End> rim = widest_rim(); rim && is_within(0.15, rim->centre)) return *rim;
  const auto lowest = std::ranges::min_element(piece_.points, {}, &Vec3::z);
  return end_at(static_cast<int>(lowest - piece_.points.begin()), {0, 0, 1});
}

}  // namespace bough
