#include "sim/tree/nearest.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace bough {

namespace {

double squared_distance_to(const Bounds& bounds, const Vec3& point) {
  Vec3 outside;
  for (int axis = 0; axis < 3; ++axis)
    outside[axis] = point[axis] - clamp(point[axis], bounds.low[axis], bounds.high[axis]);
  return dot(outside, outside);
}

std::vector<Bounds> boxes_round(const Skeleton& cylinders) {
  std::vector<Bounds> boxes(cylinders.size());
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    const Vec3 margin = cylinders[n].radius * Vec3{1, 1, 1};
    for (const Vec3& end : {cylinders[n].start, cylinders[n].end})
      boxes[n].include(Bounds{end - margin, end + margin});
  }
  return boxes;
}

std::vector<Bounds> boxes_round(const Surface& surface, std::span<const int> triangles) {
  std::vector<Bounds> boxes(triangles.size());
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    for (int corner = 0; corner < 3; ++corner)
      boxes[n].include(surface.positions[surface.triangles[triangles[n]][corner]]);
  }
  return boxes;
}

}  // namespace

double share_along(const Cylinder& cylinder, const Vec3& point) {
  const Vec3 axis = cylinder.end - cylinder.start;
  return dot(axis, axis) > 0 ? dot(point - cylinder.start, axis) / dot(axis, axis) : 0;
}

Vec3 nearest_on_axis(const Cylinder& cylinder, const Vec3& point) {
  return cylinder.start + clamp(share_along(cylinder, point), 0.0, 1.0) * (cylinder.end - cylinder.start);
}

double gap_to_bark(const Cylinder& cylinder, const Vec3& point) {
  return norm(point - nearest_on_axis(cylinder, point)) - cylinder.radius;
}

BoxTree::BoxTree(std::span<const Bounds> items) {
  constexpr int most_in_a_box = 4;
  std::vector<std::pair<Vec3, int>> middles;
  middles.reserve(items.size());
  for (const Bounds& item : items) middles.emplace_back(item.centre(), middles.size());
  if (!items.empty()) boxes_.push_back({.last = static_cast<int>(items.size())});
  for (std::size_t index = 0; index < boxes_.size(); ++index) {
    const int first = boxes_[index].first;
    const int last = boxes_[index].last;
    if (last - first <= most_in_a_box) continue;
    Bounds spread;
    for (int n = first; n < last; ++n) spread.include(middles[n].first);
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int n) { return spread.size()[n]; });
    const int half = std::midpoint(first, last);
    std::ranges::nth_element(middles.begin() + first, middles.begin() + half, middles.begin() + last, {},
                             [&](const auto& middle) { return middle.first[axis]; });
    boxes_[index].children = static_cast<int>(boxes_.size());
    boxes_.insert(boxes_.end(), {{{}, first, half}, {{}, half, last}});
  }
  order_.reserve(middles.size());
  for (const auto& [middle, item] : middles) order_.push_back(item);
  for (std::size_t index = boxes_.size(); index-- > 0;) {
    auto& [bounds, first, last, children] = boxes_[index];
    for (int n = first; children == 0 && n < last; ++n) bounds.include(items[order_[n]]);
    for (int n = 0; children > 0 && n < 2; ++n) bounds.include(boxes_[children + n].bounds);
  }
}

template <class Visit>
void BoxTree::search(const Vec3& point, const double& reach, const Visit& visit) const {
  if (boxes_.empty()) return;
  const auto entry = [&](int box) { return std::pair(squared_distance_to(boxes_[box].bounds, point), box); };
  // Each level halves the items, and leaves one box here. The nearer of two is on top.
  std::array<std::pair<double, int>, 40> pending{entry(0)};
  for (int count = 1; count > 0;) {
    const auto [squared_gap, index] = pending[--count];
    if (squared_gap > square(max(reach, 0.0))) continue;
    const Box& box = boxes_[index];
    for (int n = box.first; box.children == 0 && n < box.last; ++n) visit(order_[n], std::sqrt(squared_gap));
    if (box.children == 0) continue;
    const std::pair one = entry(box.children);
    const std::pair other = entry(box.children + 1);
    pending[count++] = std::max(one, other);
    pending[count++] = std::min(one, other);
  }
}

WoodIndex::WoodIndex(Skeleton cylinders)
    : cylinders_(std::move(cylinders)), boxes_(boxes_round(cylinders_)) {}

WoodIndex::Hit WoodIndex::nearest(const Vec3& point, const std::function<bool(int)>& accepts,
                                  double reach) const {
  Hit best;
  boxes_.search(point, reach, [&](int cylinder, double /*to_box*/) {
    const double gap = gap_to_bark(cylinders_[cylinder], point);
    if (!(gap <= reach) || (accepts && !accepts(cylinder))) return;
    best = {cylinder, gap};
    reach = gap;
  });
  return best;
}

std::vector<WoodIndex::Hit> WoodIndex::within(const Vec3& point, double reach) const {
  std::vector<Hit> hits;
  boxes_.search(point, reach, [&](int cylinder, double /*to_box*/) {
    if (const double gap = gap_to_bark(cylinders_[cylinder], point); gap <= reach)
      hits.push_back({cylinder, gap});
  });
  return hits;
}

SurfacePoint nearest_on_triangle(const Surface& surface, int triangle, const Vec3& point) {
  const auto corner = [&](int n) { return surface.positions[surface.triangles[triangle][n]] - point; };
  const std::array corners{corner(0), corner(1), corner(2)};
  const auto& [a, b, c] = corners;
  const Vec3 normal = cross(b - a, c - a);
  const Vec3 within = Vec3{dot(cross(b, c), normal), dot(cross(c, a), normal), dot(cross(a, b), normal)} /
                      dot(normal, normal);
  if (within.x >= 0 && within.y >= 0 && within.z >= 0 && dot(normal, normal) > 0)
    return {triangle, within, std::abs(dot(a, normalized(normal)))};
  SurfacePoint best;
  for (int from = 0; from < 3; ++from) {
    const int to = (from + 1) % 3;
    const Vec3 side = corners[to] - corners[from];
    const double along = clamp(-dot(corners[from], side) / max(dot(side, side), 1e-300), 0.0, 1.0);
    const double distance = norm(corners[from] + along * side);
    if (distance >= best.distance) continue;
    best = {triangle, {}, distance};
    best.shares[from] = 1 - along;
    best.shares[to] = along;
  }
  return best;
}

TriangleIndex::TriangleIndex(const Surface& surface, std::vector<int> triangles)
    : surface_(surface), triangles_(std::move(triangles)), boxes_(boxes_round(surface, triangles_)) {}

SurfacePoint TriangleIndex::nearest(const Vec3& point, const std::function<double(int)>& handicap) const {
  SurfacePoint best;
  boxes_.search(point, best.distance, [&](int index, double to_box) {
    const double more = handicap ? handicap(triangles_[index]) : 0;
    if (to_box + more >= best.distance) return;
    SurfacePoint own = nearest_on_triangle(surface_, triangles_[index], point);
    own.distance += more;
    if (own.distance < best.distance) best = own;
  });
  return best;
}

}  // namespace bough
