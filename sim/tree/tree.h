#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/tree/branches.h"
#include "sim/tree/linkage.h"

namespace bough {

struct TreeMesh;

// The mode in which the whole tree sways: the one that instruments measure, and to which damping is tuned.
struct Sway {
  double frequency = 0;      // Hz
  double elastic_share = 1;  // as in Mode
  double wood_share = 1;     // the same, without the root spring
  // m^2/kg: the wood's drag area and the leaves' area, by the square of their motion, over the modal mass.
  double wood_area = 0, leaf_area = 0;

  double rate() const { return 2 * pi * frequency; }  // rad/s
};

// All that never changes about one tree. Its geometry is measured from its base, so that
// floats keep their precision however far away it stands.
struct Tree {
  std::string name;
  Skeleton skeleton;
  Wood wood;
  Foliage foliage;

  std::vector<double> leaf_area;  // m^2 on each segment
  Linkage linkage;
  Branching branching;
  std::shared_ptr<const TreeMesh> mesh;  // if its file has one; bound to the segments

  double buckling_factor = 0;
  // The first mode, which may be one limb's. Both are without gravity if the tree cannot stand.
  double frequency = 0;      // Hz
  double elastic_share = 1;  // as in Mode
  Sway sway;

  double mass() const;       // kg, of wood and leaves
  double drag_area() const;  // m^2, times the drag coefficients
  bool is_stable() const { return buckling_factor > 1; }
};

Tree make_tree(std::string name, Skeleton skeleton, const Wood& wood, const Foliage& foliage, double gravity);

}  // namespace bough
