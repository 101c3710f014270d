#pragma once

#include <vector>

#include "core/vec3.h"

namespace bough {

// Of the foot that joins several stems into one plant.
inline constexpr double rigid_stiffness_factor = 1e4;

struct Cylinder {
  int parent = -1;              // an earlier cylinder; -1 for the root
  Vec3 start, end;              // m; the start may lie anywhere along the parent, or off it
  double radius = 0;            // m
  double stiffness_factor = 1;  // on both moduli
  double leaf_area = 0;         // m^2, one-sided, of leaves that the tree's file puts here
  int source = -1;  // the place, among its file's cylinders, of the one that this is or was cut from
  // Of wood beyond its own: what a segment budget has merged into it, or the twigs that a scan missed.
  double twig_volume = 0;  // m^3
  double twig_area = 0;    // m^2, as diameter times length
  // m^3, if it is not that of its radius: it stands for other wood, or was scanned too thin.
  double given_section_modulus = 0;

  bool is_common_foot() const { return parent < 0 && stiffness_factor == rigid_stiffness_factor; }
  double length() const { return norm(end - start); }
  Vec3 direction() const { return normalized(end - start); }
  Vec3 middle() const { return 0.5 * (start + end); }
  double second_moment() const { return pi / 4 * square(square(radius)); }  // m^4
  double volume() const { return pi * square(radius) * length() + twig_volume; }
  double drag_area() const { return 2 * radius * length() + twig_area; }  // m^2
  // m^3: a bending moment over the stress at the surface. A stiffened cylinder is taken to be as much thicker
  // as would explain its stiffness.
  double section_modulus() const {
    return given_section_modulus > 0 ? given_section_modulus
                                     : second_moment() / radius * std::pow(stiffness_factor, 0.75);
  }
};

// The wood of one tree. Cylinder 0 is the only root, parents come before their children, and every
// length and radius is positive.
using Skeleton = std::vector<Cylinder>;

// Of the cylinders' ends.
Bounds bounds_of(const Skeleton& skeleton);
// m^3, counting overlaps twice.
double wood_volume(const Skeleton& skeleton);
// m^2.
double own_leaf_area(const Skeleton& skeleton);

// The same wood in pieces no longer than `longest` (m). A child moves with the far end of the piece that it
// hangs on, so a parent is also cut where a child starts, to within an eighth of that length.
Skeleton subdivided(const Skeleton& skeleton, double longest);

// The least number of pieces that this makes, which may be far too many to make.
double subdivided_count(const Skeleton& skeleton, double longest);

// Game shaders move this many levels of branch.
inline constexpr int branch_levels = 4;
inline constexpr int every_level = std::numeric_limits<int>::max();

// A run of segments that a shader turns as one.
struct Branch {
  int parent = -1;          // an earlier branch
  int level = 0;            // 0 for the stem
  Vec3 pivot, tip;          // m
  int first = 0, last = 0;  // the segments at those two ends

  Vec3 middle() const { return 0.5 * (pivot + tip); }
};

struct Branching {
  std::vector<Branch> branches;
  std::vector<int> branch_of_segment;

  int level_of(int segment) const { return branches[branch_of_segment[segment]].level; }
};

// At each fork a branch goes on into the child that carries the most wood. Branches beyond the last level
// are folded into their ancestor there.
Branching find_branches(const Skeleton& skeleton, int levels = branch_levels);

}  // namespace bough
