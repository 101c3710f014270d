#pragma once

// Forces between the capsules of different trees. docs/damage.md has the law, and why it adds no energy.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/state.h"
#include "core/vec3.h"

namespace bough {

class Contact {
 public:
  struct Node {
    Vec3 rest, position;  // m
    Vec3 velocity;        // m/s
    // m/N: how far a force that is held for an interval moves it, on its tree and once it has left that.
    double standing_response = 0, falling_response = 0;
    Vec3 force;  // N, from the last find_forces()

    // It never falls, since a spring that stiffened while it was pressed would add energy.
    double response() const { return max(standing_response, falling_response); }
  };
  struct Capsule {
    int from, to;       // nodes
    double radius;      // m
    double compliance;  // m/N
    bool is_solid = true;
  };

  // A tree's capsules do not meet each other.
  int add_node(const Vec3& rest, double response);
  void add_tree(std::span<const Capsule> capsules);

  std::span<Node> nodes() { return nodes_; }
  std::span<Capsule> capsules_of(std::size_t tree) {
    return std::span(capsules_).subspan(first_capsules_[tree],
                                        first_capsules_[tree + 1] - first_capsules_[tree]);
  }

  // To be held for `interval` (s). They sum to zero, and do not depend on the number of threads.
  void find_forces(double interval);
  void save_and_load(State& state) { state(excesses_); }

 private:
  struct Touch {
    std::array<int, 4> nodes;
    std::array<double, 4> shares;  // of the force: the first capsule's sum to 1, and the second's to -1
    Vec3 normal, slip;             // toward the first capsule, and m/s of that over the second
    double stiffness, depth;       // N/m, and m at the end of the interval
    double response;               // m/N, of both
  };
  struct Cell {
    std::int64_t x, y;

    bool operator==(const Cell&) const = default;
  };
  struct Occupant {
    Cell cell;
    int tree, next;  // in its bucket
  };

  void bound_trees(double interval);
  void fill_cells();
  Cell cell_of(double x, double y) const;
  std::size_t bucket_of(const Cell& cell) const;
  template <class Visit>
  void for_cells(const Bounds& bounds, const Visit& visit) const;
  void find_touches(int tree, int other, double interval, std::vector<Touch>& touches) const;
  void try_pair(const Capsule& a, const Capsule& b, double interval, std::vector<Touch>& touches) const;
  void apply_touches(double interval);

  std::vector<Node> nodes_;
  std::vector<double> excesses_;  // the most, so far, by which the touches on each were too stiff together
  std::vector<Capsule> capsules_;
  std::vector<int> first_capsules_{0};  // of each tree, and one more

  std::vector<Bounds> capsule_bounds_, tree_bounds_;
  double cell_size_ = 1;  // m
  std::vector<int> buckets_;
  std::vector<Occupant> occupants_;
  std::vector<std::vector<Touch>> touches_;  // of each group of trees
  struct Crowding {
    double stiffness = 0, touches = 0;
  };
  std::vector<Crowding> crowding_;  // on each node
};

}  // namespace bough
