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

  // Each of several ranks has only its own trees, and borrows those that reach them.
  explicit Contact(const Ranks& ranks = {}) : ranks_(ranks) {}

  // A tree has the nodes that were added since the last, and its capsules do not meet each other. Its number
  // is its place among the trees of all the ranks.
  int add_node(const Vec3& rest, double response);
  void add_tree(std::size_t number, std::span<const Capsule> capsules);

  std::span<Node> nodes() { return nodes_; }
  std::span<Capsule> capsules_of(std::size_t tree) { return trees_[tree].capsules.of(std::span(capsules_)); }

  // To be held for `interval` (s). They sum to zero, and do not depend on the number of threads or ranks.
  void find_forces(double interval);
  // Of some of this rank's trees, which follow the last rank's. Loading leaves them whole and at rest.
  void save_and_load(State& state, const Portion& trees);

 private:
  struct Crown {
    std::size_t number;
    Portion nodes, capsules;
    Bounds bounds;  // through the interval
  };
  struct Crowding {
    double stiffness = 0, touches = 0, excess = 1;
  };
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

  void bound_trees(std::size_t first, double interval);
  void find_peers();
  // The values of the trees that the peers lend, end to end. part_of(tree) is where one of this rank's are.
  template <class Value, class Part>
  std::vector<Value> borrowed(const std::vector<Value>& values, const Part& part_of) const;
  void borrow_trees();
  void fill_cells();
  Cell cell_of(double x, double y) const;
  std::size_t bucket_of(const Cell& cell) const;
  template <class Visit>
  void for_cells(const Bounds& bounds, const Visit& visit) const;
  template <class Visit>
  void for_trees_in(const Bounds& bounds, int after, const Visit& visit) const;
  void find_pairs();
  void find_touches(const Crown& tree, const Crown& other, double interval,
                    std::vector<Touch>& touches) const;
  void try_pair(const Capsule& a, const Capsule& b, double interval, std::vector<Touch>& touches) const;
  void measure_crowding();
  void apply_touches(double interval);

  // In find_forces(), the first three have the borrowed trees after this rank's own.
  std::vector<Crown> trees_;
  std::vector<Node> nodes_;
  std::vector<Capsule> capsules_;
  // The most, so far, by which the touches on each node were too stiff together.
  std::vector<double> excesses_;
  std::size_t own_trees_ = 0;

  Ranks ranks_;
  std::vector<int> peers_;              // whose trees may reach this rank's
  std::vector<std::vector<int>> lent_;  // the trees that each of those has borrowed

  std::vector<Bounds> capsule_bounds_;
  double cell_size_ = 1;  // m
  std::vector<int> buckets_;
  std::vector<Occupant> occupants_;
  std::vector<std::pair<int, int>> pairs_;   // of trees whose bounds overlap
  std::vector<std::vector<Touch>> touches_;  // of each group of those
  std::vector<Crowding> crowding_;           // on each node
};

}  // namespace bough
