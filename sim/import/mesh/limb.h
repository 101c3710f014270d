#pragma once

#include "sim/import/mesh/shell.h"
#include "sim/tree/skeleton.h"

namespace bough {

// One connected contour of the distance from a piece's base: a cut across a limb.
struct CrossSection {
  int parent = -1;  // an earlier section, one level nearer the base
  Vec3 centre;
  std::vector<std::pair<Vec3, Vec3>> chords;
  double perimeter = 0;   // m
  double area = 0;        // m^2 of the surface about it
  double leafy_area = 0;  // the part of that which the file calls leaf

  // m, of a circle with the area that it encloses when seen along a unit vector.
  double radius_along(const Vec3& direction) const;
};

// The Reeb graph of that distance, cut to a tree. CrossSection 0 is the base itself, and has no chords.
struct LevelSets {
  std::vector<CrossSection> sections;
  std::vector<int> section_of_point;  // the last on the way to it
  double spacing = 0;                 // m between levels
};

// The levels are the closer the finer the mesh is, and at most `widest_spacing` (m) apart.
LevelSets level_sets(const Shell& shell, const End& base, double widest_spacing);

// The wood of one piece: a chain of cylinders along its centre line, which forks where the piece does.
struct Limb {
  struct Role {
    bool starts_branch = false;
    bool is_in_crown = false;  // so that its radius is a guess, and the surface about it is its leaf area
  };

  Skeleton cylinders;
  std::vector<Role> roles;  // for each cylinder
  std::vector<int> cylinder_of_point;
  double widest = 0;      // m, the greatest radius of the surface, crown and all
  double flat_share = 0;  // of its length, where its section has far more girth than a round one

  int crowns() const;
};

// Follows a piece from one end, in cylinders of at most about `longest` (m).
Limb trace_limb(const Shell& shell, const End& base, double longest);

}  // namespace bough
