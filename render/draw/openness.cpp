#include "render/draw/openness.h"

namespace bough::render {
namespace {

// Calls visit(index, weight) for the eight nodes round a place that is given in cells.
template <class Visit>
void for_corners(Vec3 place, int side, const Visit& visit) {
  for (int axis = 0; axis < 3; ++axis) place[axis] = clamp(place[axis], 0.0, side - 1.001);
  const Index3 first = place.as<int>();
  const Vec3 part = place - first.as<double>();
  for (int corner = 0; corner < 8; ++corner) {
    const Index3 step{corner % 2, corner / 2 % 2, corner / 4};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) weight *= step[axis] == 1 ? part[axis] : 1 - part[axis];
    visit(((first.z + step.z) * side + first.y + step.y) * side + first.x + step.x, weight);
  }
}

// `depths` is the optical depth of one cell at each node.
double sky_seen_from(const Index3& node, const std::vector<double>& depths, int side) {
  const auto inside = [&](const Index3& at) {
    return min(at.x, at.y) >= 0 && max(at.x, max(at.y, at.z)) < side;
  };
  double seen = 0;
  int rays = 0;
  for (int way = 0; way < 18; ++way) {
    const Index3 step{way % 3 - 1, way / 3 % 3 - 1, way / 9};
    if (step == Index3{}) continue;
    double depth = -0.5 * depths[(node.z * side + node.y) * side + node.x];
    for (Index3 at = node; inside(at); at += step) depth += depths[(at.z * side + at.y) * side + at.x];
    seen += std::exp(-depth * norm(step.as<double>()));
    ++rays;
  }
  return seen / rays;
}

}  // namespace

Openness::Openness(const Tree& tree) {
  const Bounds bounds = bounds_of(tree.skeleton);
  cell_size_ = bounds.longest_side() / (side - 3);
  corner_ = bounds.centre() - cell_size_ * (side - 1) / 2 * Vec3{1, 1, 1};
  // Leaves that face every way show half their area.
  std::vector<double> depths(std::size_t{side} * side * side);
  for (std::size_t n = 0; n < tree.skeleton.size(); ++n) {
    for_corners(in_cells(tree.skeleton[n].middle()), side, [&](int node, double weight) {
      depths[node] += weight * 0.5 * tree.leaf_area[n] / square(cell_size_);
    });
  }
  constexpr double scattered = 0.3;
  for (int node = 0; node < std::ssize(depths); ++node) {
    const double seen = sky_seen_from({node % side, node / side % side, node / (side * side)}, depths, side);
    values_.push_back(static_cast<float>(scattered + (1 - scattered) * seen));
  }
}

float Openness::at(const Vec3& place) const {
  double sum = 0;
  for_corners(in_cells(place), side, [&](int node, double weight) { sum += weight * values_[node]; });
  return static_cast<float>(sum);
}

}  // namespace bough::render
