#include "sim/import/plausibility.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/import/loose_pieces.h"

namespace bough {
namespace {

constexpr double largest_tree = 130;    // m; the tallest known is 116
constexpr double smallest_tree = 0.05;  // m

// From the base toward the centre of the wood's volume.
Vec3 growth_direction(const Skeleton& skeleton) {
  Vec3 moment;
  for (const Cylinder& cylinder : skeleton)
    moment += cylinder.volume() * (cylinder.middle() - skeleton.front().start);
  return normalized(moment);
}

std::string nearest_axis(const Vec3& direction) {
  const int axis = std::ranges::max({0, 1, 2}, {}, [&](int index) { return std::abs(direction[index]); });
  return {direction[axis] < 0 ? '-' : '+', "xyz"[axis]};
}

double widest_gap(const Skeleton& skeleton) {
  double widest = 0;
  for (int child = 1; child < std::ssize(skeleton); ++child)
    widest = std::max(widest, gap_to_parent(skeleton, child));
  return widest;
}

bool contradicts_its_ends(const CylinderRecord& record) {
  const double length = record.shape.length();
  return std::abs(record.stated_length.value_or(length) - length) >
         0.002 + 0.01 * length;  // allows for rounding
}

}  // namespace

std::vector<std::string> doubts_about(const ListedTree& listed, const Skeleton& skeleton) {
  const std::vector<CylinderRecord>& records = listed.cylinders;
  std::vector<std::string> doubts;
  const double size = bounds_of(skeleton).longest_side();
  if (size > largest_tree || size < smallest_tree) {
    doubts.push_back(
        fmt::format("the tree spans {:.4g} m, which suggests that the file is not in metres; set tree.units, "
                    "or scale it with tree.height",
                    size));
  }
  if (const double radius = std::ranges::max(skeleton, {}, &Cylinder::radius).radius; radius > size / 5) {
    doubts.push_back(
        fmt::format("a radius of {:.4g} m in a tree that spans {:.4g} m suggests that the radii are in "
                    "another unit; set tree.radius_units",
                    radius, size));
  }
  if (const Vec3 direction = growth_direction(skeleton); direction.z < 0.5) {
    doubts.push_back(
        fmt::format("the tree grows along {}, but up is +z; set tree.up_axis, unless it really leans so far",
                    nearest_axis(direction)));
  }
  if (const double gap = widest_gap(skeleton); gap > size / 5) {
    doubts.push_back(
        fmt::format("a cylinder starts {:.4g} m from its parent, and the gap is taken as rigid; check "
                    "the parents, and that the file holds only one tree",
                    gap));
  }
  if (const auto first = std::ranges::find_if(records, contradicts_its_ends); first != records.end()) {
    doubts.push_back(
        fmt::format("the stated length differs from the distance between the ends in {} of the rows, first "
                    "on line {}; the ends are used",
                    std::ranges::count_if(records, contradicts_its_ends), first->place));
  }
  return doubts;
}

}  // namespace bough
