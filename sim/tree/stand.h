#pragma once

#include <span>

#include "sim/tree/tree.h"

namespace bough {

// Where one copy of a tree stands, and how it differs from its model.
struct Placement {
  Vec3 base;                      // m, in the world
  double ground = 0;              // m, the z of the terrain under it, from which the wind's profile rises
  Mat3 axes = Mat3::diagonal(1);  // from the model's to the world's
  double scale = 1;               // on every length
  double girth = 1;               // on the wood's radii besides; the leaf area follows their square

  // m from the base in world axes, of a point or a displacement of the model.
  Vec3 placed(const Vec3& own) const { return scale * (axes * own); }
  // The gravity under which the model is stressed and bent as this copy is under the world's.
  Vec3 felt(const Vec3& gravity) const { return scale * (gravity * axes); }
  // Its masses and moments, over the model's.
  double bulk() const { return scale * square(scale * girth); }
  // It buckles if this passes its model's buckling factor.
  double burden() const { return scale / square(girth); }
};

// One model of a tree, and its placements. A tree by itself is a stand of one.
struct Stand {
  Tree tree;
  std::vector<Placement> copies{{}};
  bool is_scattered = false;

  // Of its [[tree]], whose name a stem map's class of slenderness adds to.
  std::string entry;
  double yaw_deg = 0;
  std::uint64_t leaf_seed = 1;

  // If a segment budget has coarsened it: the tree as it was, and the segment that carries each of those.
  std::shared_ptr<const Tree> uncoarsened;
  std::vector<int> carrier;

  const Tree& whole() const { return uncoarsened ? *uncoarsened : tree; }
  int carrier_of(int segment) const { return uncoarsened ? carrier[segment] : segment; }
  const Vec3& base() const { return copies.front().base; }
  // N m at the model's base, beyond that of its weight at rest.
  double uprooting_moment() const { return tree.wood.anchorage * stem_mass(whole()); }
  std::size_t segments() const { return copies.size() * tree.skeleton.size(); }
};

// The trees that stand by themselves come first.
using Stands = std::span<const Stand>;

std::size_t tree_count(Stands stands);
std::size_t segment_count(Stands stands);

// The scattered stands, unless they come to only one tree; and the others.
Stands forest_among(Stands stands);
Stands singles_among(Stands stands);

// m: the mean of the trees' sizes, each weighted by itself, so that an understorey counts for little.
double typical_size(Stands stands);
// m above their ground: the tallest single tree, or the forest. Zero with neither.
double top_height(Stands stands);

// m in axes turned by `yaw`. Those of several copies leave room for any yaw of their own.
Bounds bounds_of(const Stand& stand, const Yaw<double>& yaw);
Bounds bounds_of(Stands stands, const Yaw<double>& yaw);
// The same with z counted from the ground under each.
Bounds bounds_over_ground(const Stand& stand, const Yaw<double>& yaw);

// m in those axes, with z from the ground: points that stand for the wood. Leaves do not count, so that a
// tree meets the same gusts in every season.
std::vector<Vec3> crown_points(const Stand& stand, const Yaw<double>& yaw);

// Of the stand that holds a tree's copies of one slenderness. They are numbered from 1.
std::string name_of_class(std::string_view tree, int number);

}  // namespace bough
