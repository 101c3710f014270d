#include <algorithm>
#include <queue>
#include <utility>

#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough {
namespace {

// Wood feels only the wind across it. This is its drag over that of an upright piece, in winds from all
// round.
double exposure_of(const Cylinder& cylinder) {
  constexpr int headings = 8;
  const double level = std::hypot(cylinder.direction().x, cylinder.direction().y);
  double sum = 0;
  for (int n = 0; n < headings; ++n) {
    const double across = max(1 - square(level * std::cos((n + 0.5) * pi / (2 * headings))), 0.0);
    sum += across * std::sqrt(across);
  }
  return sum / headings;
}

// The areas (m^2) that a segment carries, and their first moment (m^3) about the base: the load of an even
// wind.
struct Carried {
  double area = 0;
  Vec3 moment;

  void add(const Carried& other) {
    area += other.area;
    moment += other.moment;
  }
  Carried less(const Carried& part) const { return {area - part.area, moment - part.moment}; }
  // Twice the mean, over headings, of the bending moment squared.
  double square_moment_about(const Vec3& point) const {
    const Vec3 lever = moment - area * point;
    return dot(lever, lever) + square(lever.z);
  }
};

class Coarsener {
 public:
  Coarsener(const Tree& whole, std::size_t budget)
      : whole_(whole),
        fine_(whole.skeleton),
        branching_(find_branches(fine_, every_level)),
        runs_(branching_.branches.size()),
        first_piece_(runs_.size()),
        carrier_(fine_.size()) {
    for (int n = 0; n < std::ssize(fine_); ++n) runs_[branching_.branch_of_segment[n]].push_back(n);
    Skeleton leafy = fine_;
    for (std::size_t n = 0; n < leafy.size(); ++n) leafy[n].leaf_area = whole.leaf_area[n];
    carried_ = carried_by(leafy);
    share_out(budget);
    for (std::size_t branch = 0; branch < runs_.size(); ++branch)
      pieces_[branch] > 0 ? cut(branch) : prune(branch);
    match_stiffness();
    match_strength();
  }

  const Skeleton& skeleton() const { return coarse_; }
  const std::vector<int>& carrier() const { return carrier_; }

 private:
  Carried own_load(const Cylinder& cylinder) const {
    // Leaves in a fresh wind have folded to about a third.
    const double area = whole_.wood.drag_coefficient * cylinder.drag_area() * exposure_of(cylinder) +
                        whole_.foliage.drag_coefficient / 3 * cylinder.leaf_area +
                        1e-3 * cylinder.drag_area();
    return {area, area * cylinder.middle()};
  }

  std::vector<Carried> carried_by(const Skeleton& skeleton) const {
    std::vector<Carried> carried(skeleton.size());
    for (auto n = skeleton.size(); n-- > 0;) {
      carried[n].add(own_load(skeleton[n]));
      if (n > 0) carried[skeleton[n].parent].add(carried[n]);
    }
    return carried;
  }

  double length_of(std::size_t branch) const {
    double length = 0;
    for (const int segment : runs_[branch]) length += fine_[segment].length();
    return length;
  }

  // Each segment goes to the branch that it helps most. One in n pieces errs as its load times its length
  // over (n + 1/2)^2.
  void share_out(std::size_t budget) {
    std::vector<std::vector<int>> children(runs_.size());
    for (int branch = 1; branch < std::ssize(runs_); ++branch)
      children[branching_.branches[branch].parent].push_back(branch);
    pieces_.assign(runs_.size(), 0);
    std::priority_queue<std::pair<float, int>> bids;
    const auto bid = [&](int branch) {
      const int n = pieces_[branch];
      if (n == std::ssize(runs_[branch])) return;
      const double weight = carried_[runs_[branch].front()].area * length_of(branch);
      bids.emplace(static_cast<float>(weight * (1 / square(n + 0.5) - 1 / square(n + 1.5))), -branch);
    };
    for (bid(0); budget > 0 && !bids.empty(); --budget) {
      const int branch = -bids.top().second;
      bids.pop();
      if (pieces_[branch]++ == 0) std::ranges::for_each(children[branch], bid);
      bid(branch);
    }
  }

  std::span<Cylinder> pieces_of(int branch) {
    return std::span(coarse_).subspan(first_piece_[branch], pieces_[branch]);
  }

  // A child moves with the far end of its parent, so it takes the nearer end of the piece that it grows from.
  int parent_for(const Cylinder& first) const {
    if (first.parent < 0) return -1;
    const int piece = carrier_[first.parent];
    const Cylinder& parent = coarse_[piece];
    const bool is_nearer_start = norm(first.start - parent.start) < norm(first.start - parent.end);
    return is_nearer_start && parent.parent >= 0 ? parent.parent : piece;
  }

  void cut(std::size_t branch) {
    first_piece_[branch] = static_cast<int>(coarse_.size());
    std::span<const int> rest = runs_[branch];
    double remaining = length_of(branch);
    int parent = parent_for(fine_[rest.front()]);
    for (int left = pieces_[branch]; left > 0; --left) {
      const std::size_t most = rest.size() - (left - 1);
      std::size_t count = 0;
      double length = 0;
      while (count < most &&
             (count == 0 || left == 1 || length + fine_[rest[count]].length() / 2 < remaining / left))
        length += fine_[rest[count++]].length();
      add_piece(rest.first(count), parent, length);
      parent = static_cast<int>(coarse_.size()) - 1;
      rest = rest.subspan(count);
      remaining -= length;
    }
  }

  void add_piece(std::span<const int> segments, int parent, double length) {
    const Cylinder& first = fine_[segments.front()];
    Cylinder piece{
        .parent = parent, .start = first.start, .end = fine_[segments.back()].end, .source = first.source};
    if (piece.length() < 1e-3 * length) piece.end = first.end;  // it has come full circle
    // Gaps between the segments may make the chord the longer.
    for (const int segment : segments)
      piece.radius += fine_[segment].radius * fine_[segment].length() / max(length, piece.length());
    piece.twig_volume = -piece.volume();
    piece.twig_area = -piece.drag_area();
    for (const int segment : segments) {
      carrier_[segment] = static_cast<int>(coarse_.size());
      merge(segment, piece);
    }
    coarse_.push_back(piece);
  }

  void merge(int segment, Cylinder& piece) const {
    const Cylinder& wood = fine_[segment];
    piece.twig_volume += wood.volume();
    piece.twig_area += wood.drag_area() * exposure_of(wood) / exposure_of(piece);
    piece.leaf_area += whole_.leaf_area[segment];
  }

  // It moves with the piece that it grows from, and loads the nearest pieces of that branch.
  void prune(std::size_t branch) {
    int kept = branching_.branches[branch].parent;
    while (pieces_[kept] == 0) kept = branching_.branches[kept].parent;
    for (const int segment : runs_[branch]) {
      carrier_[segment] = carrier_[fine_[segment].parent];
      const auto distance = [&](const Cylinder& piece) {
        return norm(piece.middle() - fine_[segment].middle());
      };
      const std::span<Cylinder> pieces = pieces_of(kept);
      merge(segment, *std::ranges::min_element(pieces, {}, distance));
    }
  }

  // In an even wind, each piece holds the energy that its segments would. The plain sum of their compliances
  // would be ruled by the thin end, which bears the least.
  void match_stiffness() {
    const auto energy_in = [&](const Cylinder& cylinder, const Carried& carried, const Carried& own) {
      return (carried.square_moment_about(cylinder.start) +
              carried.less(own).square_moment_about(cylinder.end)) *
             cylinder.length() / (cylinder.second_moment() * cylinder.stiffness_factor);
    };
    std::vector<double> wanted(coarse_.size());
    for (std::size_t n = 0; n < fine_.size(); ++n) {
      if (pieces_[branching_.branch_of_segment[n]] == 0) continue;
      Cylinder leafy = fine_[n];
      leafy.leaf_area = whole_.leaf_area[n];
      wanted[carrier_[n]] += energy_in(leafy, carried_[n], own_load(leafy));
    }
    const std::vector<Carried> carried = carried_by(coarse_);
    for (std::size_t n = 0; n < coarse_.size(); ++n)
      coarse_[n].stiffness_factor = energy_in(coarse_[n], carried[n], own_load(coarse_[n])) / wanted[n];
  }

  // In an even wind, a piece's start is stressed as the weakest of the segments nearer that than its end.
  void match_strength() {
    std::vector<double> stresses(coarse_.size());
    for (std::size_t n = 0; n < fine_.size(); ++n) {
      const Cylinder& piece = coarse_[carrier_[n]];
      const Vec3& start = fine_[n].start;
      if (pieces_[branching_.branch_of_segment[n]] == 0 ||
          norm(start - piece.start) > norm(start - piece.end))
        continue;
      double& stress = stresses[carrier_[n]];
      stress = max(stress, std::sqrt(carried_[n].square_moment_about(start)) / fine_[n].section_modulus());
    }
    const std::vector<Carried> carried = carried_by(coarse_);
    for (std::size_t n = 0; n < coarse_.size(); ++n)
      coarse_[n].given_section_modulus =
          std::sqrt(carried[n].square_moment_about(coarse_[n].start)) / stresses[n];
  }

  const Tree& whole_;
  const Skeleton& fine_;
  Branching branching_;
  std::vector<std::vector<int>> runs_;     // the segments of each branch
  std::vector<int> pieces_, first_piece_;  // of each branch
  std::vector<int> carrier_;
  std::vector<Carried> carried_;
  Skeleton coarse_;
};

TreeMesh rebound(TreeMesh mesh, std::span<const int> carrier) {
  for (Binding& binding : mesh.bindings) {
    const auto [segments, weights] = std::exchange(binding, {});
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) binding.add(carrier[segments[n]], weights[n]);
    binding.normalise();
  }
  return mesh;
}

}  // namespace

Coarsened coarsened(const Tree& whole, std::size_t budget) {
  const Coarsener coarsener(whole, budget);
  Skeleton skeleton = coarsener.skeleton();
  const auto made = [&] {
    return make_tree(whole.name, skeleton, whole.wood, whole.foliage, -whole.linkage.gravity.z);
  };
  Tree tree = made();
  if (const std::optional<Tree> tuned =
          whole.is_stable() ? calibrated(tree, whole.sway.frequency) : std::nullopt) {
    for (Cylinder& piece : skeleton)
      piece.stiffness_factor *= tuned->wood.youngs_modulus / whole.wood.youngs_modulus;
    tree = made();
  }
  if (whole.mesh) tree.mesh = std::make_shared<const TreeMesh>(rebound(*whole.mesh, coarsener.carrier()));
  return {std::move(tree), coarsener.carrier()};
}

}  // namespace bough
