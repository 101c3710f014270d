// Vortices whose fate is known: in a closed box, and at the outlet.

#include <cmath>

#include "sim/validation/flow_tools.h"
#include "sim/validation/validation.h"

namespace bough::flows {
namespace {

// The solver cannot be periodic in z, but this flow is mirrored in z = 0 and 2 pi, so slip walls do as well.
Flow taylor_green_flow(Backend backend, int cells, double reynolds_number) {
  Flow flow(backend,
            plain_settings({{cells, cells, cells}, 2 * pi / cells}, periodic_sides, 1 / reynolds_number),
            still_air());
  flow.assign([](const Vec3& p) {
    return std::cos(p.z) * Vec3{std::sin(p.x) * std::cos(p.y), -std::cos(p.x) * std::sin(p.y), 0};
  });
  return flow;
}

// With no exact answer, the order shows in how the differences between three grids shrink.
Check order_in_three_dimensions(Backend backend) {
  std::array<double, 3> energy{};
  for (int n = 0; n < 3; ++n) {
    Flow flow = taylor_green_flow(backend, 32 << n, 100);
    run_until(flow, 2);
    energy[n] = Snapshot(flow).kinetic_energy();
  }
  return second_order_check("space_3d", energy[0] - energy[1], energy[1] - energy[2]);
}

Check order_in_time(Backend backend) {
  const PlaneVortices vortices{0, 1, 1};
  const Snapshot converged = vortices.computed(backend, 16, 128);
  const auto error = [&](int steps) {
    return vortices.computed(backend, 16, steps).largest_error([&](const Vec3& p) {
      return converged.at(p);
    });
  };
  return absolute_check("time", 3, std::log2(error(8) / error(16)), "", 0.25);
}

// A vortex with a Gaussian core and no net circulation, in a uniform wind on cells of 1 m.
struct PassingVortex {
  static constexpr double wind_speed = 10, swirl = 3;  // m/s
  static constexpr int radius = 4, length = 16 * radius, width = 8 * radius;
  static constexpr int start = length - 5 * radius;
  int axis;

  Extent cells(int along) const { return {along, axis == 1 ? 2 : width, axis == 2 ? 2 : width}; }

  Flow flow(Backend backend, int along) const {
    FlowSettings settings{.grid = {cells(along)}, .rough_ground = false};
    for (const int side : {2 * axis, 2 * axis + 1}) settings.sides[side] = slip;
    Flow result(backend, settings, Wind({.speed = wind_speed}));
    result.assign([&](const Vec3& position) {
      Vec3 r = (position - Vec3{start, width / 2.0, width / 2.0}) / radius;
      r[axis] = 0;
      const Vec3 axis_of_turn = unit_step(axis).as<double>();
      return Vec3{wind_speed} +
             swirl * std::numbers::sqrt2 * std::exp(0.5 - dot(r, r)) * cross(axis_of_turn, r);
    });
    return result;
  }
};

// Between two flows, in their first cells.
struct Difference {
  double largest = 0, energy = 0;

  Difference(const Snapshot& one, const Snapshot& other, Extent cells) {
    for_each_cell(cells, [&](Index3 cell) {
      for (int c = 0; c < 3; ++c) {
        largest = worse(largest, std::abs(one(c, cell) - other(c, cell)));
        energy += square(one(c, cell) - other(c, cell));
      }
    });
  }
};

void check_exit(Backend backend, const PassingVortex& vortex, const std::string& name,
                std::vector<Check>& checks) {
  using V = PassingVortex;
  Flow flow = vortex.flow(backend, V::length);
  Flow longer = vortex.flow(backend, 2 * V::length);
  const Extent box = vortex.cells(V::length);
  const Snapshot undisturbed(Flow(backend, {.grid = {box}}, Wind({.speed = V::wind_speed})));
  const double energy = Difference(Snapshot(flow), undisturbed, box).energy;

  // Long enough for an echo to cross the whole box. The vortex is 5 radii past the outlet after 4 s.
  constexpr double dt = 0.08;
  double upwind = 0;
  Difference left(undisturbed, undisturbed, box);
  for (int step = 1; step <= 110; ++step) {
    flow.step(dt);
    longer.step(dt);
    const Snapshot got(flow);
    const Snapshot expected(longer);
    upwind = worse(upwind, Difference(got, expected, vortex.cells(V::length - 6 * V::radius)).largest);
    if (step == 50) left = Difference(got, expected, box);
  }
  checks.push_back(absolute_check(name + ".felt_upwind", 0, upwind / V::swirl, "of the swirl", 0.01));
  checks.push_back(absolute_check(name + ".speed_left", 0, left.largest / V::swirl, "of the swirl", 0.05));
  checks.push_back(absolute_check(name + ".energy_left", 0, left.energy / energy, "of its energy", 0.01));
}

}  // namespace

Findings taylor_green(const Trial& trial) {
  const std::vector<double> times = published("taylor_green", "time");
  const std::vector<double> energies = published("taylor_green", "kinetic_energy");
  Flow flow = taylor_green_flow(trial.backend, 64, 1600);
  std::vector<Check> checks{{.name = "energy_to_t3", .bound = 5e-5},
                            {.name = "energy_to_t10", .bound = 5e-3}};
  for (std::size_t n = 0; n < times.size(); ++n) {
    run_until(flow, times[n]);
    const double energy = Snapshot(flow).kinetic_energy();
    for (Check& worst : std::span(checks).subspan(times[n] <= 3 ? 0 : 1))
      worst = worse(worst, absolute_check(worst.name, energies[n], energy, "", worst.bound));
    trial.progress(times[n] / times.back());
  }
  return {
      "The Taylor-Green vortex at Re 1600 on 64^3 cells, with no subgrid model, against the High-Order CFD "
      "Workshop's 512^3 spectral run. The mean kinetic energy is compared every 0.5 units of time, and the "
      "worst moment is shown.",
      checks};
}

Findings convergence(const Trial& trial) {
  std::vector<Check> checks;
  for (const auto& [name, vortices] : {std::pair{"space_xy", PlaneVortices{0, 1, 1}},
                                       {"space_xz", {0, 2, 1}},
                                       {"space_yz", {1, 2, 1}},
                                       {"space_upwinded", {.a = 0, .b = 1, .drift = -1, .upwind = true}}}) {
    checks.push_back(
        second_order_check(name, vortices.error(trial.backend, 32), vortices.error(trial.backend, 64)));
  }
  checks.push_back(order_in_three_dimensions(trial.backend));
  checks.push_back(order_in_time(trial.backend));
  return {
      "Orders of convergence, with no subgrid model. In space: the largest error of drifting plane "
      "vortices, an exact solution, on 32 and 64 cells a side; and the energy of the Taylor-Green "
      "vortex at Re 100 and t = 2 on 32, 64 and 128. In time: 8 and 16 steps against 128.",
      checks};
}

Findings outlet(const Trial& trial) {
  std::vector<Check> checks;
  check_exit(trial.backend, {2}, "upright", checks);
  check_exit(trial.backend, {1}, "lying", checks);
  return {
      "A vortex 4 cells in radius, swirling at 30 % of the wind's speed, leaves by the outlet with the "
      "subgrid model and upwinding on. Shown is the difference from the same flow in a box twice as long: "
      "the largest at any time 6 radii or more upwind of the outlet, and what is left once the vortex is 5 "
      "radii past it.",
      checks};
}

}  // namespace bough::flows
