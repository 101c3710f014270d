#pragma once

// Which woody pieces stand on the ground, and which hang from which.

#include "sim/import/mesh/limb.h"

namespace bough {

// A woody piece whose place in its plant is not yet known.
struct Stick {
  int piece = 0;
  std::array<End, 2> ends;
  Limb limb;  // traced from the first end
  Bounds bounds;
  // A name is an object of the file, or a group of the artist's.
  std::vector<int> names;
  int named_parent = -1;  // the name that it hangs from
  bool is_ruled = false;  // the artist has said what it hangs from
  bool is_rooted = false;

  double slenderness() const { return bounds.longest_side() / limb.widest; }
  // Too slender to be a mass of leaves.
  bool is_pole() const { return slenderness() > 25; }
  double radius_at(int end) const {
    return limb.cylinders[limb.cylinder_of_point[ends[end].points.front()]].radius;
  }
};

struct Joint {
  int stick = 0;
  int parent = -1;        // a stick; none for a stem
  int end = 0;            // by which it hangs
  bool is_loose = false;  // it touches nothing, and has taken the nearest wood
};

// Marks more sticks: those that reach down to the ground and do not grow from another, as a surface root or a
// weeping branch does: one at least. `all` bounds the whole mesh.
void find_stems(std::span<Stick> sticks, const Bounds& all);

// One for each stick, parents first, unless named parents go round in a circle. At least one stick must
// stand.
std::vector<Joint> find_joints(std::span<const Stick> sticks, const Bounds& all);

}  // namespace bough
