#include "sim/dynamics/stiffening.h"

#include <algorithm>
#include <numeric>

#include "sim/dynamics/air_load.h"
#include "sim/tree/allometry.h"
#include "sim/tree/linkage.h"
#include "sim/tree/modes.h"
#include "sim/tree/pipe_model.h"
#include "sim/tree/skeleton.h"

namespace bough {
namespace {

// Repairs aim this far past their limit, so that a repaired tree needs no more.
constexpr double margin = 1.03;

// The cylinders cut into segments, each of which has its cylinder's index as its source.
Skeleton segments_of(Skeleton cylinders, const Growing& tree) {
  for (int n = 0; n < std::ssize(cylinders); ++n) cylinders[n].source = n;
  return subdivided(cylinders, tree.longest_segment);
}

Stiffened apply_factors(Skeleton& cylinders, const std::vector<double>& factors) {
  Stiffened change;
  for (std::size_t n = 0; n < cylinders.size(); ++n) {
    cylinders[n].stiffness_factor *= factors[n];
    change.count += factors[n] > 1 ? 1 : 0;
    change.largest_factor = std::max(change.largest_factor, factors[n]);
  }
  return change;
}

// N m about each segment's start, from the drag on the unbent tree.
std::vector<Vec3> gale_moments(const Skeleton& segments, std::span<const double> leaf_area,
                               const Growing& tree, const Vec3& heading) {
  constexpr double air_density = 1.225;
  const LeafResponse response = leaf_response(tree.foliage);
  std::vector<Vec3> forces(segments.size());
  std::vector<Vec3> moments(segments.size());
  for (auto n = segments.size(); n-- > 0;) {
    const Cylinder& segment = segments[n];
    const Vec3 drag = drag_on(drag_factors(segment, leaf_area[n], tree.wood, tree.foliage, air_density),
                              response, segment.direction().as<float>(), (gale_speed * heading).as<float>())
                          .force.as<double>();
    forces[n] += drag;
    moments[n] += cross(segment.middle() - segment.start, drag);
    if (segment.parent < 0) continue;
    forces[segment.parent] += forces[n];
    moments[segment.parent] += moments[n] + cross(segment.start - segments[segment.parent].start, forces[n]);
  }
  return moments;
}

Linkage clamped_linkage(const Skeleton& segments, const Growing& tree) {
  std::vector<double> leaf_mass = spread_leaf_area(segments, tree.foliage.area);
  for (double& mass : leaf_mass) mass *= tree.foliage.mass_per_area;
  Wood wood = tree.wood;
  wood.root_stiffness.reset();
  return make_linkage(segments, wood, leaf_mass, tree.gravity);
}

// Each cylinder's share of a mode's elastic energy. A joint holds half its own segment, and may hold half its
// parent.
std::vector<double> energy_shares(const BucklingMode& mode, const Linkage& linkage, const Skeleton& segments,
                                  const Wood& wood) {
  std::vector<double> shares(segments.back().source + 1);
  for (std::size_t n = 0; n < linkage.links.size(); ++n) {
    const Link& link = linkage.links[n];
    const Vec3 moment = link.stiffness * mode.joint_turns[n];
    double energy = dot(moment, mode.joint_turns[n]);
    if (link.segment >= 0) {
      const double own = dot(moment, half_compliance(segments[link.segment], wood) * moment);
      shares[segments[link.segment].source] += own;
      energy = std::max(energy - own, 0.0);
    }
    if (const int before = link.parent < 0 ? -1 : linkage.links[link.parent].segment; before >= 0)
      shares[segments[before].source] += energy;
  }
  return shares;
}

// Under the same moments, factors f leave the sum of share / f of the mode's flexibility. The least
// stiffening by length that leaves only `remaining` has f in proportion to the root of the energy per metre,
// where that is above 1.
void raise_to_cure(std::vector<double>& factors, const Skeleton& cylinders, const std::vector<double>& shares,
                   double remaining) {
  std::vector<double> intensity(shares.size());
  for (std::size_t n = 0; n < shares.size(); ++n) intensity[n] = std::sqrt(shares[n] / cylinders[n].length());
  double high = std::ranges::max(intensity);
  double low = 1e-30 * high;
  while (high > 1.001 * low) {
    const double level = std::sqrt(low * high);
    const double left = std::transform_reduce(
        shares.begin(), shares.end(), intensity.begin(), 0.0, std::plus{},
        [&](double share, double value) { return share / std::max(1.0, value / level); });
    (left > remaining ? high : low) = level;
  }
  for (std::size_t n = 0; n < shares.size(); ++n) factors[n] = std::max(factors[n], intensity[n] / low);
}

}  // namespace

Stiffened stiffen_against_gale(Skeleton& cylinders, const Growing& tree) {
  constexpr double widest_bend = 3;  // rad, by linear theory
  const Skeleton segments = segments_of(cylinders, tree);
  const std::vector<double> leaf_area = spread_leaf_area(segments, tree.foliage.area);
  std::vector<double> factors(cylinders.size(), 1);
  for (const Vec3& heading : {Vec3{1, 0, 0}, Vec3{0, 1, 0}}) {
    const std::vector<Vec3> moments = gale_moments(segments, leaf_area, tree, heading);
    for (std::size_t n = 0; n < segments.size(); ++n) {
      const Cylinder& segment = segments[n];
      const double bend = norm(moments[n]) * segment.length() /
                          (tree.wood.youngs_modulus * segment.second_moment() * segment.stiffness_factor);
      if (bend > widest_bend)
        factors[segment.source] = std::max(factors[segment.source], margin * bend / widest_bend);
    }
  }
  return apply_factors(cylinders, factors);
}

Stiffened stiffen_against_buckling(Skeleton& cylinders, const Growing& tree) {
  const double aim = margin * tree.least_buckling_factor;
  // Each round costs an eigensolve. When they are spent, the whole tree is stiffened alike.
  const auto rounds = static_cast<int>(std::min<std::size_t>(60, 400'000 / cylinders.size()));
  const int modes_at_once = cylinders.size() < 20'000 ? 6 : 1;
  Skeleton stiffer = cylinders;
  for (int round = 0; round <= rounds; ++round) {
    const Skeleton segments = segments_of(stiffer, tree);
    const Linkage linkage = clamped_linkage(segments, tree);
    if (bears(linkage, tree.least_buckling_factor)) break;
    std::vector<double> factors(cylinders.size(), 1);
    if (round == rounds) {
      std::ranges::fill(factors, aim / buckling_factor(linkage));
    } else {
      for (const BucklingMode& mode : buckling_modes(linkage, modes_at_once)) {
        if (mode.factor < aim)
          raise_to_cure(factors, cylinders, energy_shares(mode, linkage, segments, tree.wood),
                        mode.factor / aim);
      }
    }
    apply_factors(stiffer, factors);
  }
  std::vector<double> factors(cylinders.size());
  for (std::size_t n = 0; n < factors.size(); ++n)
    factors[n] = stiffer[n].stiffness_factor / cylinders[n].stiffness_factor;
  return apply_factors(cylinders, factors);
}

void keep_stem_strength(const Skeleton& measured, Skeleton& stiffened) {
  const std::vector<int> branches = find_branches(measured).branch_of_segment;
  for (std::size_t n = 0; n < measured.size(); ++n) {
    if (branches[n] == 0 && stiffened[n].stiffness_factor != measured[n].stiffness_factor)
      stiffened[n].given_section_modulus = measured[n].section_modulus();
  }
}

// In a usual wood, so that a weaker one is weaker throughout.
Stiffened strengthen_thin_branches(Tree& tree) {
  constexpr Wood usual{.rupture_modulus = 50e6};
  constexpr double times_weight = 3;
  Skeleton& segments = tree.skeleton;
  const Growing growing{tree.wood, tree.foliage};
  const std::array gales{gale_moments(segments, tree.leaf_area, growing, {1, 0, 0}),
                         gale_moments(segments, tree.leaf_area, growing, {0, 1, 0})};
  const int bole = top_of_bole(tree);
  const double half_height = bounds_of(segments).high.z / 2;
  Stiffened change;
  for (int n = 0; n < std::ssize(segments); ++n) {
    if (n <= bole && tree.branching.level_of(n) == 0 && segments[n].start.z <= half_height) continue;
    const auto modulus_for = [&](const Vec3& moment) {
      const double twist = dot(moment, segments[n].direction());
      return max(norm(moment - twist * segments[n].direction()), usual.bend_per_twist() * std::abs(twist)) /
             usual.bending_strength();
    };
    const double for_weight = modulus_for(tree.linkage.links[tree.linkage.link_of_segment[n]].holding_torque);
    const double for_gale =
        segments[n].radius < resolved_radius ? max(modulus_for(gales[0][n]), modulus_for(gales[1][n])) : 0;
    const double factor =
        max(times_weight * for_weight, for_weight + for_gale) / segments[n].section_modulus();
    if (factor <= 1) continue;
    segments[n].given_section_modulus = factor * segments[n].section_modulus();
    change = {change.count + 1, max(change.largest_factor, factor)};
  }
  return change;
}

}  // namespace bough
