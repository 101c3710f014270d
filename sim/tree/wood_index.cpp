#include "sim/tree/wood_index.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace bough {
namespace {

constexpr int cylinders_in_a_box = 4;

double distance_to(const Bounds& bounds, const Vec3& point) {
  Vec3 outside;
  for (int axis = 0; axis < 3; ++axis)
    outside[axis] = point[axis] - clamp(point[axis], bounds.low[axis], bounds.high[axis]);
  return norm(outside);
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

WoodIndex::WoodIndex(Skeleton cylinders) : cylinders_(std::move(cylinders)), order_(cylinders_.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  if (!order_.empty()) boxes_.push_back({.last = static_cast<int>(order_.size())});
  for (std::size_t index = 0; index < boxes_.size(); ++index) {
    const int first = boxes_[index].first;
    const int last = boxes_[index].last;
    Bounds middles;
    for (int n = first; n < last; ++n) {
      const Cylinder& cylinder = cylinders_[order_[n]];
      const Vec3 margin{cylinder.radius, cylinder.radius, cylinder.radius};
      for (const Vec3& end : {cylinder.start, cylinder.end})
        boxes_[index].bounds.include(Bounds{end - margin, end + margin});
      middles.include(cylinder.middle());
    }
    if (last - first <= cylinders_in_a_box) continue;
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int n) { return middles.size()[n]; });
    const int half = std::midpoint(first, last);
    std::ranges::nth_element(order_.begin() + first, order_.begin() + half, order_.begin() + last, {},
                             [&](int cylinder) { return cylinders_[cylinder].middle()[axis]; });
    boxes_[index].children = static_cast<int>(boxes_.size());
    boxes_.push_back({.first = first, .last = half});
    boxes_.push_back({.first = half, .last = last});
  }
}

template <class Visit>
void WoodIndex::search(const Vec3& point, const double& reach, const Visit& visit) const {
  std::array<int, 64> pending{};  // each level halves the cylinders, and leaves one box here
  for (int count = boxes_.empty() ? 0 : 1; count > 0;) {
    const Box& box = boxes_[pending[--count]];
    if (distance_to(box.bounds, point) > max(reach, 0.0)) continue;
    if (box.children > 0) {
      const bool second_is_nearer = distance_to(boxes_[box.children + 1].bounds, point) <
                                    distance_to(boxes_[box.children].bounds, point);
      pending[count++] = box.children + (second_is_nearer ? 0 : 1);
      pending[count++] = box.children + (second_is_nearer ? 1 : 0);
      continue;
    }
    for (int n = box.first; n < box.last; ++n) {
      if (const double gap = gap_to_bark(cylinders_[order_[n]], point); gap <= reach)
        visit(Hit{order_[n], gap});
    }
  }
}

WoodIndex::Hit WoodIndex::nearest(const Vec3& point, const std::function<bool(int)>& accepts,
                                  double reach) const {
  Hit best;
  search(point, reach, [&](const Hit& hit) {
    if (accepts && !accepts(hit.cylinder)) return;
    best = hit;
    reach = hit.gap;
  });
  return best;
}

std::vector<WoodIndex::Hit> WoodIndex::within(const Vec3& point, double reach) const {
  std::vector<Hit> hits;
  search(point, reach, [&](const Hit& hit) { hits.push_back(hit); });
  return hits;
}

}  // namespace bough
