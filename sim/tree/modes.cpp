// The unknowns are each link's absolute rotation. Stiffness is then sparse, with the tree's own pattern;
// mass is dense, but two passes over the tree apply it.

#include "sim/tree/modes.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "sim/tree/eigenpairs.h"
#include "sim/tree/link_matrix.h"

namespace bough {
namespace {

using Rotations = std::span<const double>;

void find_pivot_displacements(const Linkage& linkage, Rotations rotations, std::vector<Vec3>& moved) {
  moved.resize(linkage.links.size());
  for (std::size_t n = 1; n < moved.size(); ++n) {
    const Link& link = linkage.links[n];
    moved[n] = moved[link.parent] + cross(part_of(rotations, link.parent), linkage.offset(link));
  }
}

class MassMatrix {
 public:
  explicit MassMatrix(const Linkage& linkage) : linkage_(linkage) {}

  void operator()(Rotations rotations, std::span<double> couples) {
    find_pivot_displacements(linkage_, rotations, moved_);
    forces_.assign(moved_.size(), {});
    std::ranges::fill(couples, 0);
    for (auto n = moved_.size(); n-- > 0;) {
      const Link& link = linkage_.links[n];
      const Vec3 rotation = part_of(rotations, n);
      const Vec3 own = link.mass * (moved_[n] + cross(rotation, 0.5 * link.span));
      forces_[n] += own;
      set_part(couples, n, part_of(couples, n) + link.inertia() * rotation + cross(0.5 * link.span, own));
      if (link.parent < 0) continue;
      forces_[link.parent] += forces_[n];
      set_part(couples, link.parent,
               part_of(couples, link.parent) + cross(linkage_.offset(link), forces_[n]));
    }
  }

 private:
  const Linkage& linkage_;
  std::vector<Vec3> moved_, forces_;
};

// The largest values of v in A x = v K x, with x . K x = 1.
std::vector<Eigenpair> largest_against(const SymmetricOperator& times_a, const Linkage& linkage,
                                       double gravity_factor, int count) {
  const std::optional<LinkFactors> factors = LinkFactors::of({linkage, 1, gravity_factor});
  if (!factors) throw RunError("the tree's stiffness is not positive");
  std::vector<double> shape(3 * linkage.links.size());
  const auto apply = [&](Rotations x, std::span<double> result) {
    std::ranges::copy(x, shape.begin());
    factors->solve_upper(shape);
    times_a(shape, result);
    factors->solve_lower(result);
  };
  std::vector<Eigenpair> pairs = largest_eigenpairs(apply, static_cast<int>(shape.size()), count);
  for (Eigenpair& pair : pairs) factors->solve_upper(pair.vector);
  return pairs;
}

Vec3 joint_turn(const Linkage& linkage, Rotations rotations, std::size_t link) {
  const int parent = linkage.links[link].parent;
  return part_of(rotations, link) - (parent < 0 ? Vec3{} : part_of(rotations, parent));
}

// With unit stiffness, the modal mass is the inverse square of the angular frequency.
Mode mode_of(const Linkage& linkage, Rotations rotations, double inverse_square) {
  Mode mode{1 / (2 * pi * std::sqrt(inverse_square)), 0,
            norm(linkage.links[0].stiffness * part_of(rotations, 0))};
  std::vector<Vec3> moved;
  find_pivot_displacements(linkage, rotations, moved);
  Vec3 mass_moved;
  double largest_turn = 0;
  double largest = 0;
  for (std::size_t n = 0; n < moved.size(); ++n) {
    const Link& link = linkage.links[n];
    const Vec3 turn = joint_turn(linkage, rotations, n);
    const Vec3 swing = cross(part_of(rotations, n), link.span);
    mode.elastic_share += dot(turn, link.stiffness * turn);
    mass_moved += link.mass * (moved[n] + 0.5 * swing);
    largest_turn = std::max(largest_turn, norm(part_of(rotations, n)));
    if (link.segment >= 0)
      largest = std::max(largest, norm(mode.displacement.emplace_back(moved[n] + swing)));
  }
  mode.effective_mass =
      Vec3{square(mass_moved.x), square(mass_moved.y), square(mass_moved.z)} / inverse_square;
  // A straight pole's twist moves no end: leave its rounding errors small.
  const bool moves = largest > 1e-6 * largest_turn * norm(linkage.links.front().span);
  for (Vec3& end : mode.displacement) end = moves ? end / largest : Vec3{};
  return mode;
}

}  // namespace

bool bears(const Linkage& linkage, double gravity_factor) {
  return LinkFactors::of({linkage, 1, gravity_factor}).has_value();
}

std::vector<BucklingMode> buckling_modes(const Linkage& linkage, int count) {
  const LinkStiffness softening(linkage, 0, -1);
  const auto times_softening = [&](Rotations x, std::span<double> result) { softening.multiply(x, result); };
  std::vector<BucklingMode> modes;
  for (const auto& [inverse_factor, shape] : largest_against(times_softening, linkage, 0, count)) {
    if (inverse_factor <= 1e-12) break;
    BucklingMode& mode = modes.emplace_back(BucklingMode{1 / inverse_factor});
    for (std::size_t n = 0; n < linkage.links.size(); ++n)
      mode.joint_turns.push_back(joint_turn(linkage, shape, n));
  }
  return modes;
}

double buckling_factor(const Linkage& linkage) {
  const std::vector<BucklingMode> modes = buckling_modes(linkage, 1);
  return modes.empty() ? std::numeric_limits<double>::infinity() : modes.front().factor;
}

std::vector<Mode> natural_modes(const Linkage& linkage, int count, bool with_gravity) {
  // Massless links add unknowns, but no modes worth the name.
  const int wanted = std::min(count, 3 * static_cast<int>(linkage.link_of_segment.size()));
  std::vector<Mode> modes;
  for (const auto& [inverse_square, shape] :
       largest_against(MassMatrix(linkage), linkage, with_gravity ? 1 : 0, wanted))
    modes.push_back(mode_of(linkage, shape, inverse_square));
  return modes;
}

}  // namespace bough
