#include "bake/triangle_index.h"

#include <algorithm>

#include "sim/import/mesh/pieces.h"

namespace bough {
namespace {

double distance_to_box(const Bounds& box, const Vec3& point) {
  Vec3 gap;
  for (int axis = 0; axis < 3; ++axis)
    gap[axis] = point[axis] - clamp(point[axis], box.low[axis], box.high[axis]);
  return norm(gap);
}

// Of the nearest point of a triangle whose corners are measured from the point sought: its shares, and
// distance.
std::pair<Vec3, double> nearest_in_triangle(const std::array<Vec3, 3>& corners) {
  const auto& [a, b, c] = corners;
  const Vec3 normal = cross(b - a, c - a);
  const Vec3 within = Vec3{dot(cross(b, c), normal), dot(cross(c, a), normal), dot(cross(a, b), normal)} /
                      dot(normal, normal);
  if (within.x >= 0 && within.y >= 0 && within.z >= 0 && dot(normal, normal) > 0)
    return {within, std::abs(dot(a, normalized(normal)))};
  std::pair<Vec3, double> best{{}, Bounds::far};
  for (int from = 0; from < 3; ++from) {
    const int to = (from + 1) % 3;
    const Vec3 side = corners[to] - corners[from];
    const double along = clamp(-dot(corners[from], side) / max(dot(side, side), 1e-300), 0.0, 1.0);
    const double distance = norm(corners[from] + along * side);
    if (distance >= best.second) continue;
    best = {{}, distance};
    best.first[from] = 1 - along;
    best.first[to] = along;
  }
  return best;
}

}  // namespace

TriangleIndex::TriangleIndex(const Surface& surface, std::vector<int> triangles)
    : surface_(surface), order_(std::move(triangles)) {
  constexpr int most_in_a_box = 8;
  std::vector<std::pair<Vec3f, int>> middles;  // from the first vertex, so that floats will do
  middles.reserve(order_.size());
  for (const int triangle : order_) {
    const auto [a, b, c] = surface.triangles[triangle];
    const Vec3 middle = (surface.positions[a] + surface.positions[b] + surface.positions[c]) / 3;
    middles.emplace_back((middle - surface.positions.front()).as<float>(), triangle);
  }
  boxes_.push_back({.last = static_cast<int>(order_.size())});
  for (std::size_t n = 0; n < boxes_.size(); ++n) {
    const int first = boxes_[n].first;
    const int last = boxes_[n].last;
    if (last - first <= most_in_a_box) continue;
    Bounds spread;
    for (int at = first; at < last; ++at) spread.include(middles[at].first.as<double>());
    int axis = 0;
    while (spread.size()[axis] < spread.longest_side()) ++axis;
    const int half = (first + last) / 2;
    std::ranges::nth_element(middles.begin() + first, middles.begin() + half, middles.begin() + last, {},
                             [&](const auto& middle) { return middle.first[axis]; });
    boxes_[n].children = static_cast<int>(boxes_.size());
    boxes_.insert(boxes_.end(), {{{}, first, half}, {{}, half, last}});
  }
  std::ranges::transform(middles, order_.begin(), &std::pair<Vec3f, int>::second);
  for (std::size_t n = boxes_.size(); n-- > 0;) {
    Box& box = boxes_[n];
    if (box.children == 0)
      box.bounds = bounds_of(surface, std::span(order_).subspan(box.first, box.last - box.first));
    for (int child = 0; box.children > 0 && child < 2; ++child)
      box.bounds.include(boxes_[box.children + child].bounds);
  }
}

SurfacePoint TriangleIndex::nearest(const Vec3& point, const std::function<double(int)>& handicap) const {
  SurfacePoint best;
  std::vector<std::pair<double, int>> pending{{0, 0}};  // how far a box is, with the nearer of two on top
  while (!pending.empty()) {
    const auto [gap, index] = pending.back();
    pending.pop_back();
    if (gap >= best.distance) continue;
    const Box& box = boxes_[index];
    if (box.children > 0) {
      const auto entry = [&](int child) {
        return std::pair(distance_to_box(boxes_[child].bounds, point), child);
      };
      const std::pair one = entry(box.children);
      const std::pair other = entry(box.children + 1);
      pending.insert(pending.end(), {std::max(one, other), std::min(one, other)});
      continue;
    }
    for (const int triangle : std::span(order_).subspan(box.first, box.last - box.first)) {
      const double more = handicap ? handicap(triangle) : 0;
      if (gap + more >= best.distance) continue;
      const auto [a, b, c] = surface_.triangles[triangle];
      const auto [shares, distance] = nearest_in_triangle(
          {surface_.positions[a] - point, surface_.positions[b] - point, surface_.positions[c] - point});
      if (distance + more >= best.distance) continue;
      best = {triangle, shares, distance + more};
    }
  }
  return best;
}

}  // namespace bough
