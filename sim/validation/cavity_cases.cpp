// Boxes of unit side, stirred by a lid at y = 1 that slides along x at unit speed.

#include <fmt/core.h>

#include "sim/validation/flow_tools.h"
#include "sim/validation/validation.h"

namespace bough::flows {
namespace {

constexpr double cavity_bound = 0.02;
constexpr Side wall{SideKind::wall};
constexpr Side lid{SideKind::wall, {1, 0, 0}};

struct Cavity {
  std::string_view figures;  // the name of their file
  int reynolds_number;
  int settling_time;
  Extent cells;
  Side front, back;
  double z;  // of the centre lines
};

// The worst point of each centre line.
void check_cavity(const Trial& trial, const Cavity& cavity, std::vector<Check>& checks) {
  const Sides sides{wall, wall, wall, lid, cavity.front, cavity.back};
  Flow flow(trial.backend,
            plain_settings({cavity.cells, 1.0 / cavity.cells.nx}, sides, 1.0 / cavity.reynolds_number),
            still_air());
  for (int time = 1; time <= cavity.settling_time; ++time) {
    run_until(flow, time);
    trial.progress(static_cast<double>(time) / cavity.settling_time);
  }
  const Snapshot settled(flow);
  for (int c = 0; c < 2; ++c) {
    const std::string name = fmt::format("re{}.{}", cavity.reynolds_number, c == 0 ? "u" : "v");
    const std::vector<double> places = published(cavity.figures, c == 0 ? "y" : "x");
    const std::vector<double> speeds = published(cavity.figures, name);
    Check worst;
    for (std::size_t n = 0; n < places.size(); ++n) {
      Vec3 position{0.5, 0.5, cavity.z};
      position[1 - c] = places[n];
      worst = worse(worst, absolute_check(name, speeds[n], settled.at(position)[c], "of the lid's speed",
                                          cavity_bound));
    }
    checks.push_back(worst);
  }
}

}  // namespace

Findings square_cavity(const Trial& trial) {
  const int slow = trial.quick ? 32 : 64;
  const int fast = trial.quick ? 96 : 128;
  std::vector<Check> checks;
  check_cavity(part_of(trial, 0, 0.2), {"square_cavity", 100, 20, {slow, slow, 2}, slip, slip, 1.0 / slow},
               checks);
  check_cavity(part_of(trial, 0.2, 1), {"square_cavity", 1000, 60, {fast, fast, 2}, slip, slip, 1.0 / fast},
               checks);
  return {fmt::format(
              "The lid-driven square cavity from rest, at Re 100 on {}^2 cells to t = 20 and at Re 1000 on "
              "{}^2 to t = 60, against Ghia, Ghia and Shin 1982. The worst of 15 points on each centre "
              "line is shown.",
              slow, fast),
          checks};
}

Findings cubic_cavity(const Trial& trial) {
  const int n = trial.quick ? 80 : 128;
  std::vector<Check> checks;
  check_cavity(
      trial,
      {"cubic_cavity", 1000, 40, {n, n, trial.quick ? n / 2 : n}, wall, trial.quick ? slip : wall, 0.5},
      checks);
  return {fmt::format(
              "The lid-driven cube from rest, at Re 1000 on {}^3 cells{} to t = 40, against Albensoeder and "
              "Kuhlmann 2005. The worst of 15 points on each centre line is shown.",
              n, trial.quick ? " (only the half on one side of its mirror plane)" : ""),
          checks};
}

}  // namespace bough::flows
