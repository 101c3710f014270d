#include "sim/tree/skeleton.h"

#include <algorithm>

namespace bough {

namespace {

constexpr double finest_cut = 1.0 / 8;  // of the longest piece

double pieces_in(double length, double longest) { return max(1.0, std::ceil(length / longest - 1e-9)); }

// m along the parent's axis.
double reach_along(const Cylinder& parent, const Vec3& point) {
  return dot(point - parent.start, parent.direction());
}

// The parents that need a cut for a side branch, and how far along them, in rising order.
std::vector<std::pair<int, double>> branch_points(const Skeleton& skeleton, double shortest) {
  std::vector<std::pair<int, double>> points;
  for (const Cylinder& child : skeleton) {
    if (child.parent < 0) continue;
    const Cylinder& parent = skeleton[child.parent];
    const double reach = max(reach_along(parent, child.start), shortest);
    if (reach <= parent.length() - shortest) points.emplace_back(child.parent, reach);
  }
  std::ranges::sort(points);
  return points;
}

// Of the consecutive pieces from `first` to `last`, the one whose end is nearest to a point's place along
// them.
int piece_ending_near(const Skeleton& pieces, int first, int last, const Vec3& point) {
  const Vec3 axis = pieces[first].direction();
  const auto beyond = [&](const Cylinder& piece) { return dot(piece.end - point, axis); };
  const auto next = std::partition_point(pieces.begin() + first, pieces.begin() + last,
                                         [&](const Cylinder& piece) { return beyond(piece) < 0; });
  const auto index = static_cast<int>(next - pieces.begin());
  return index > first && -beyond(next[-1]) < beyond(*next) ? index - 1 : index;
}

}  // namespace

Bounds bounds_of(const Skeleton& skeleton) {
  Bounds bounds;
  for (const Cylinder& cylinder : skeleton) {
    bounds.include(cylinder.start);
    bounds.include(cylinder.end);
  }
  return bounds;
}

double wood_volume(const Skeleton& skeleton) {
  double volume = 0;
  for (const Cylinder& cylinder : skeleton) volume += cylinder.volume();
  return volume;
}

double own_leaf_area(const Skeleton& skeleton) {
  double area = 0;
  for (const Cylinder& cylinder : skeleton) area += cylinder.leaf_area;
  return area;
}

double subdivided_count(const Skeleton& skeleton, double longest) {
  double count = 0;
  for (const Cylinder& cylinder : skeleton) count += pieces_in(cylinder.length(), longest);
  return count;
}

Skeleton subdivided(const Skeleton& skeleton, double longest) {
  const double shortest = finest_cut * longest;
  const std::vector<std::pair<int, double>> points = branch_points(skeleton, shortest);
  auto point = points.begin();
  Skeleton pieces;
  pieces.reserve(static_cast<std::size_t>(subdivided_count(skeleton, longest)) + points.size());
  std::vector<int> first_piece;
  for (const Cylinder& cylinder : skeleton) {
    const auto index = static_cast<int>(first_piece.size());
    first_piece.push_back(static_cast<int>(pieces.size()));
    Cylinder piece = cylinder;
    if (const int parent = cylinder.parent; parent >= 0)
      piece.parent =
          piece_ending_near(pieces, first_piece[parent], first_piece[parent + 1] - 1, cylinder.start);

    const double length = cylinder.length();
    double done = 0;  // m
    const auto cut_up_to = [&](double reach) {
      const auto count = static_cast<int>(pieces_in(reach - done, longest));
      for (double Cylinder::* borne : {&Cylinder::leaf_area, &Cylinder::twig_volume, &Cylinder::twig_area})
        piece.*borne = cylinder.*borne * (reach - done) / length / count;
      for (int n = 1; n <= count; ++n) {
        piece.end =
            cylinder.start + (done + (reach - done) * n / count) / length * (cylinder.end - cylinder.start);
        pieces.push_back(piece);
        piece.parent = static_cast<int>(pieces.size()) - 1;
        piece.start = piece.end;
      }
      done = reach;
    };
    for (; point != points.end() && point->first == index; ++point) {
      if (point->second - done >= shortest) cut_up_to(point->second);
    }
    cut_up_to(length);
    pieces.back().end = cylinder.end;
  }
  return pieces;
}

namespace {

// -1 at a tip.
std::vector<int> heaviest_children(const Skeleton& skeleton) {
  std::vector<double> carried(skeleton.size());
  std::vector<int> heaviest(skeleton.size(), -1);
  for (auto n = static_cast<int>(skeleton.size()); n-- > 1;) {
    const int parent = skeleton[n].parent;
    carried[n] += skeleton[n].volume();
    carried[parent] += carried[n];
    // Of twins, the first, however the tree was moved or rounded.
    if (heaviest[parent] < 0 || carried[n] >= (1 - 1e-6) * carried[heaviest[parent]]) heaviest[parent] = n;
  }
  return heaviest;
}

}  // namespace

Branching find_branches(const Skeleton& skeleton, int levels) {
  const std::vector<int> heir = heaviest_children(skeleton);
  Branching result;
  auto& [branches, branch_of_segment] = result;
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    const int parent = skeleton[n].parent;
    const int inherited = parent < 0 ? -1 : branch_of_segment[parent];
    const int level = parent < 0 ? 0 : branches[inherited].level + 1;
    if (parent >= 0 && (heir[parent] == n || level == levels)) {
      branch_of_segment.push_back(inherited);
      continue;
    }
    int last = n;
    while (heir[last] >= 0) last = heir[last];
    branch_of_segment.push_back(static_cast<int>(branches.size()));
    branches.push_back({inherited, level, skeleton[n].start, skeleton[last].end, n, last});
  }
  return result;
}

}  // namespace bough
