#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/tree/linkage.h"
#include "sim/tree/skeleton.h"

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

// The main axis, from the base to its tip.
std::vector<int> stem_segments(const Tree& tree);

// The last of those that is a quarter as thick as the first. Beyond it, the axis is only one more branch.
int top_of_bole(const Tree& tree);
// kg of that axis's wood.
double stem_mass(const Tree& tree);

struct StemPoint {
  int segment = 0;
  double along = 0;  // from 0 at its start to 1 at its end
};

// Where the stem first reaches a height (m) above its base, if it does.
std::optional<StemPoint> stem_at(const Tree& tree, double height);

// The tree with both moduli of its wood scaled so that it stands and sways at this frequency (Hz), with
// its leaves, its root spring and gravity as they are. Empty if no factor from 0.001 to 1000 does that.
std::optional<Tree> calibrated(Tree tree, double frequency);

// Picks a few segments to stand for a whole tree. Each list is in rising order.

// Up to `most` tips, spread evenly through the crown. The highest is picked first, then one of each level of
// branch. The top of the tree is added to those if it is no tip.
std::vector<int> spread_tips(const Tree& tree, int most);

// Up to `most` segments whose middles are spread evenly through the tree.
std::vector<int> spread_segments(const Skeleton& skeleton, int most);

struct Coarsened {
  Tree tree;
  std::vector<int> carrier;  // for each of the whole tree's segments, the coarse one that it moves with
};

// The tree in at most `budget` segments, with the same mass, leaf area, drag area and sway frequency.
// docs/forests.md has the method. A mesh is bound to the new segments.
Coarsened coarsened(const Tree& whole, std::size_t budget);

}  // namespace bough
