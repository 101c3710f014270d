#include <fmt/core.h>

#include "sim/dynamics/statics.h"
#include "sim/tree/modes.h"
#include "sim/tree/skeleton.h"
#include "sim/validation/tree_cases.h"

namespace bough {
namespace {

// Euler-Bernoulli beams of solid circular section. tests/python/test_beam_references.py works the expected
// values out again, by finite elements and by shooting, with none of Bough's code.

constexpr int usual_segments = 40;
constexpr double beam_bound = 0.005;
constexpr double rod_length = 10;  // m
constexpr double air_density = 1.225;

// Of the error of `value(usual_segments)`, between half as many segments and as many.
template <class Value>
Check order_in_segments(std::string name, double expected, const Value& value) {
  return second_order_check(std::move(name), std::abs(value(usual_segments / 2) - expected),
                            std::abs(value(usual_segments) - expected));
}

// m, under 10 N on each metre.
double tip_deflection(const Skeleton& skeleton) {
  const auto count = static_cast<int>(skeleton.size());
  StaticLoad load;
  for (int n = 0; n < count; ++n)
    load.pulls.push_back({n, {(n + 1 < count ? 10 : 5) * rod_length / count, 0, 0}});
  return equilibrium(bare_tree(skeleton), load).pose.back().end.x;
}

std::vector<Check> cantilever_checks(double base_radius, double tip_radius,
                                     const std::array<double, 3>& frequencies, double deflection) {
  const auto beam = [&](int count) { return tapered_rod(rod_length, base_radius, tip_radius, count); };
  std::vector<Check> checks;
  checks.reserve(frequencies.size());
  const std::vector<Mode> modes = natural_modes(bare_tree(beam(usual_segments)).linkage, 6);
  // A round beam bends alike in two planes, so each frequency comes twice.
  for (std::size_t n = 0; n < frequencies.size(); ++n)
    checks.push_back(relative_check(fmt::format("frequency_{}", n + 1), frequencies[n],
                                    modes[2 * n].frequency, "Hz", beam_bound));
  checks.push_back(
      relative_check("deflection", deflection, tip_deflection(beam(usual_segments)), "m", beam_bound));
  checks.push_back(order_in_segments("order_of_frequency", frequencies[0],
                                     [&](int count) { return bare_tree(beam(count)).frequency; }));
  checks.push_back(order_in_segments("order_of_deflection", deflection,
                                     [&](int count) { return tip_deflection(beam(count)); }));
  return checks;
}

// Over the length. `load` is P L^2 / EI.
Vec3 tip_under_end_load(double load, int count) {
  const StaticLoad pull{.pulls = {{count - 1, {load * rigidity(0.1) / square(rod_length), 0, 0}}}};
  return Vec3{0, 0, 1} +
         equilibrium(bare_tree(rod(rod_length, 0.1, count)), pull).pose.back().end.as<double>() / rod_length;
}

// Over the drag of the same rod held straight.
double drag_ratio(double cauchy_number, int count) {
  constexpr double radius = 0.01;
  const double load = cauchy_number * rigidity(radius) / std::pow(rod_length, 3);  // N/m while it is straight
  const double speed = std::sqrt(load / (air_density * radius));
  return equilibrium(bare_tree(rod(rod_length, radius, count)), {{speed, 0, 0}, air_density}).drag.x /
         (load * rod_length);
}

}  // namespace

Skeleton tapered_rod(double length, double base_radius, double tip_radius, int segments) {
  Skeleton skeleton;
  for (int n = 0; n < segments; ++n) {
    skeleton.push_back({n - 1,
                        {0, 0, length * n / segments},
                        {0, 0, length * (n + 1) / segments},
                        base_radius + (tip_radius - base_radius) * (n + 0.5) / segments});
  }
  return skeleton;
}

Skeleton y_tree(bool with_gap, double longest) {
  const Vec3 fork{0, 0, 4};
  const Vec3 right{1, 0, 5.5};
  const Vec3 left{-0.8, 0.3, 5.2};
  Skeleton tree = subdivided({{-1, {}, {0, 0, 2}, 0.08},
                              {0, {0, 0, 2}, fork, 0.06},
                              {1, fork, right, 0.04},
                              {2, right, {1.8, 0.2, 7}, 0.025},
                              {1, fork, left, 0.035},
                              {4, left, {-1.7, 0.4, 6.2}, 0.02}},
                             longest);
  // The reference ties the left limb to the fork across the gap, so it moves only after it has been hung
  // there.
  for (Cylinder& segment : tree) {
    if (!with_gap || segment.end.x >= 0) continue;
    constexpr Vec3 gap{-0.2, 0.1, -0.3};
    segment.start += gap;
    segment.end += gap;
  }
  return tree;
}

Tree bare_tree(Skeleton skeleton, const Wood& wood, double gravity) {
  return make_tree("bare", std::move(skeleton), wood, {}, gravity);
}

Findings uniform_cantilever(const Trial& /*trial*/) {
  return {
      "A clamped rod, 10 m long and 0.1 m in radius, in 40 segments. Frequencies against finite elements "
      "with rotary inertia; the tip's deflection under 10 N/m against q L^4 / 8 EI. Errors are relative; "
      "orders are from 20 and 40 segments.",
      cantilever_checks(0.1, 0.1, {0.93840847, 5.8788654, 16.451774},
                        10 * std::pow(rod_length, 4) / (8 * rigidity(0.1)))};
}

Findings tapered_cantilever(const Trial& /*trial*/) {
  return {
      "The same, with a radius that falls evenly from 0.15 to 0.03 m. The deflection is against the integral "
      "of M x / EI.",
      cantilever_checks(0.15, 0.03, {2.4806216, 7.3591577, 15.939376}, 0.010874061)};
}

Findings elastica(const Trial& /*trial*/) {
  struct Known {
    double load, along, across;
  };
  constexpr std::array<Known, 4> known{{{1, 0.94356676, 0.30172077},
                                        {2, 0.83935828, 0.49345748},
                                        {5, 0.61237164, 0.71379152},
                                        {10, 0.4450044, 0.81060902}}};
  Findings findings{
      "A clamped rod in 40 segments, bent up to 82° by a dead load across its tip. The tip's place along and "
      "across the rod's first line, over its length, against the elastica at each P L^2 / EI. Errors are "
      "relative."};
  for (const auto& [load, along, across] : known) {
    const Vec3 tip = tip_under_end_load(load, usual_segments);
    findings.checks.push_back(relative_check(fmt::format("along_at_{}", load), along, tip.z, "", beam_bound));
    findings.checks.push_back(
        relative_check(fmt::format("across_at_{}", load), across, tip.x, "", beam_bound));
  }
  findings.checks.push_back(order_in_segments("order", known.back().across, [&](int count) {
    return tip_under_end_load(known.back().load, count).x;
  }));
  return findings;
}

Findings y_trees(const Trial& /*trial*/) {
  constexpr std::array<double, 6> joined{2.1971151, 2.2338017, 4.4435288, 5.0271109, 6.7670831, 6.9937841};
  constexpr std::array<double, 6> gapped{2.229824, 2.2810082, 4.3755334, 5.0584889, 6.7669808, 6.9642319};
  constexpr double longest_path = 7.5;  // m, from the base to the highest tip
  const auto modes_of = [&](bool gap, int along_path) {
    return natural_modes(bare_tree(y_tree(gap, longest_path / along_path)).linkage, 6);
  };
  Findings findings{
      "A forked tree of six cylinders, in which limbs bend and twist together; and the same with a limb that "
      "starts off its parent. Both have about 40 segments from the base to the highest tip. Against finite "
      "elements with rotary inertia. Errors are relative. The coarse tree has 41 segments in all; its worst "
      "mode is reported."};
  for (const bool gap : {false, true}) {
    const std::vector<Mode> modes = modes_of(gap, usual_segments);
    for (std::size_t n = 0; n < modes.size(); ++n) {
      findings.checks.push_back(relative_check(fmt::format("{}frequency_{}", gap ? "gap_" : "", n + 1),
                                               (gap ? gapped : joined)[n], modes[n].frequency, "Hz",
                                               beam_bound));
    }
  }
  findings.checks.push_back(order_in_segments(
      "order", joined[0], [&](int count) { return modes_of(false, 2 * count)[0].frequency; }));
  findings.checks.push_back(
      relative_check("coarse_frequency_5", joined[4], modes_of(false, 27)[4].frequency, "Hz", {}));
  return findings;
}

Findings greenhill_buckling(const Trial& /*trial*/) {
  constexpr double greenhill_number = 7.8373474;  // rho g A L^3 / EI
  constexpr double gravity = 9.81;
  const auto factor = [&](double radius, int count) {
    const double height =
        std::cbrt(greenhill_number * rigidity(radius) / (plain_wood.density * gravity * pi * square(radius)));
    return bare_tree(rod(height, radius, count), plain_wood, gravity).buckling_factor;
  };
  return {
      "Columns in 40 segments, each of Greenhill's critical height for its radius, must have a buckling "
      "factor of one.",
      {relative_check("radius_2_mm", 1, factor(0.002, usual_segments), "", beam_bound),
       relative_check("radius_300_mm", 1, factor(0.3, usual_segments), "", beam_bound),
       order_in_segments("order", 1, [&](int count) { return factor(0.1, count); })}};
}

Findings flexible_rod(const Trial& /*trial*/) {
  constexpr std::array<std::pair<double, double>, 7> known{{{1, 0.97483314},
                                                            {3, 0.84255058},
                                                            {10, 0.5236123},
                                                            {30, 0.30824586},
                                                            {100, 0.19178953},
                                                            {300, 0.1324582},
                                                            {1000, 0.089004666}}};
  Findings findings{
      "A clamped rod in 40 segments bends away from a uniform wind, whose drag acts across it. Its drag over "
      "that of a rigid rod, against the continuous rod's at each Cauchy number. Errors are relative."};
  for (const auto& [cauchy, ratio] : known)
    findings.checks.push_back(relative_check(fmt::format("cauchy_{}", cauchy), ratio,
                                             drag_ratio(cauchy, usual_segments), "", 0.01));
  return findings;
}

}  // namespace bough
