#pragma once

// Rigid bodies on ball joints, and their small bends under steady loads: the links of some trees, or their
// bones.

#include <functional>

#include "sim/tree/link_matrix.h"
#include "sim/tree/tree.h"

namespace bough {

inline double trace(const Sym3& a) { return a.xx + a.yy + a.zz; }
// The outer product.
inline Mat3 product_of(const Vec3& a, const Vec3& b) { return {a.x * b, a.y * b, a.z * b}; }

// Of the wind, the share that is across wood of any direction.
inline constexpr double across_share = 0.85;

// Sums over some wood and leaves, with moments about the origin. They add.
struct Lump {
  // Of a quantity that is spread through space.
  struct Moments {
    double total = 0;
    Vec3 first;
    Sym3 second;

    Vec3 centre_or(const Vec3& otherwise) const { return total > 0 ? first / total : otherwise; }
    Sym3 inertia_about(const Vec3& point) const;
  };

  Moments mass;         // kg
  Moments drag;         // kg/m: half the air's density times the drag area, in a usual wind
  Sym3 wood;            // kg/m: the wood's, each across its own axis
  double leaves = 0;    // kg/m, before they fold
  double stirring = 0;  // kg/s

  Lump& operator+=(const Lump& other);
};

struct Bodies {
  struct Load {
    Vec3 force, moment;  // about its link's pivot
  };
  struct Motion {
    Vec3 turn, shift;  // from rest, of a link and its pivot
    Vec3 angle;        // of its joint

    Vec3 at(const Vec3& lever) const { return shift + cross(turn, lever); }
  };

  Linkage linkage;
  std::vector<Lump> lumps;  // for each link
  double folding = 1;       // the factor on the leaves' drag in a usual wind

  std::size_t size() const { return lumps.size(); }
  // A bend is a wind's load for each unit of drag factor: in a usual wind, its velocity times its speed.
  Load drag(std::size_t link, const Vec3& bend) const;
  LinkFactors factors() const;
  std::vector<Motion> bent(const LinkFactors& stiffness,
                           const std::function<Load(std::size_t link)>& load_on) const;
  // Under a unit of bend along each axis.
  std::array<std::vector<Motion>, 3> bent_evenly() const;
};

struct PlacedTree {
  const Tree* tree;
  Vec3 base;  // m
};

// The links of some trees, as one.
struct JoinedTrees : Bodies {
  Skeleton skeleton;
  std::vector<const Tree*> tree_of_link;

  JoinedTrees(std::span<const PlacedTree> trees, double air_density);
  // A massless link goes with the segment whose end it is at.
  int segment_of(int link) const;

 private:
  void add(const Tree& tree, const Vec3& base, double air_density);
};

}  // namespace bough
