// Times the empty wind tunnel, an oak and forests on the GPU, beside this machine's CPU. Google Benchmark is
// not used, since Debian has no static build of it.

#include <fmt/core.h>

#include <charconv>
#include <fstream>
#include <span>

#include "core/error.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree.h"
#include "tests/benchmarks/fluid_shares.h"
#include "tests/support/plantation.h"

namespace bough::bench {
namespace {

constexpr int steps = 25;

// The CPU's turn is left out where it would take minutes.
constexpr std::int64_t most_cpu_cells = 20'000'000;

template <class Time>
void compare_with_cpu(Extent cells, double on_gpu, const Time& time_on) {
  if (cells.count() <= most_cpu_cells)
    fmt::print(", {:.1f} times as fast as the CPU", time_on(Backend::cpu) / on_gpu);
  fmt::print("\n");
}

Flow tunnel_on(Backend backend, Extent cells) {
  return {backend, {.grid = {cells, cell_size}}, gusty_wind()};
}

double nanoseconds_a_cell(Flow& flow) {
  double dt = flow.stable_step();
  std::vector<double> seconds(steps);
  for (double& elapsed : seconds) {
    timed(elapsed, [&] {
      flow.step(dt);
      dt = flow.stable_step();  // waits for the GPU
    });
  }
  return 1e9 * median(seconds) / static_cast<double>(flow.grid().cells.count());
}

void time_tunnel(Extent cells) {
  fmt::print("\n{} x {} x {} cells: ", cells.nx, cells.ny, cells.nz);
  if (Flow::bytes_for(Backend::cuda, cells) > available_memory(Backend::cuda))
    return fmt::print("skipped, for lack of GPU memory\n");

  Flow flow = tunnel_on(Backend::cuda, cells);
  const double on_gpu = nanoseconds_a_cell(flow);
  fmt::print("{:.3f} ns a cell a step", on_gpu);
  compare_with_cpu(cells, on_gpu, [&](Backend backend) {
    Flow twin = tunnel_on(backend, cells);
    return nanoseconds_a_cell(twin);
  });

  fmt::print("  {:<26}{:>10}{:>14}{:>8}\n", "Each launch waited for", "ns a cell", "Bytes a cell", "GB/s");
  for (const auto& [name, nanoseconds, bytes] : kernel_shares(flow, steps)) {
    if (nanoseconds > 0)
      fmt::print("  {:<26}{:>10.3f}{:>14.0f}{:>8.0f}\n", name, nanoseconds, bytes, bytes / nanoseconds);
  }
}

// From `bough export`, since growing one needs the TOML library.
Tree read_oak() {
  std::ifstream table("oak.csv");
  Skeleton skeleton;
  std::string line;
  for (std::getline(table, line); std::getline(table, line);) {
    auto& [parent, a, b, radius, factor, leaves, source, volume, area, modulus] = skeleton.emplace_back();
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion,cert-err34-c): Bough wrote it
    if (std::sscanf(line.c_str(), "%*d,%d,%lf,%lf,%lf,%lf,%lf,%lf,%lf", &parent, &a.x, &a.y, &a.z, &b.x, &b.y,
                    &b.z, &radius) != 8)
      throw InputError("oak.csv: a row is damaged");
  }
  if (skeleton.empty()) throw InputError("oak.csv: it is missing. Run this in the bundle's folder");
  return make_tree("oak", subdivided(skeleton, 1.25), {}, {.area = 120}, 9.81);
}

// With 30 frames a second of each tree's loads and a few tips.
void time_trees(Stand stand, Extent cells, double cell_size) {
  fmt::print("\n{} x {} segments in {} x {} x {} cells: ", stand.copies.size(), stand.tree.skeleton.size(),
             cells.nx, cells.ny, cells.nz);
  Scene scene = test::plantation({std::move(stand)}, cells, cell_size);
  scene.air.empty_flow.reset();
  scene.timing = {1.0 / 120, 120, 61, 240};
  try {
    require_memory(scene, Backend::cuda);
  } catch (const InputError&) {
    return fmt::print("skipped, for lack of memory\n");
  }
  const auto time_on = [&](Backend backend) {
    Simulation simulation(scene, backend,
                          observation_for(scene.stands, {.stand_tips = 4, .stand_wind_points = 8}));
    while (simulation.step() < 0) simulation.advance(0);
    const Stopwatch watch;
    simulation.run_to_end();
    return watch.seconds() / simulation.time();
  };
  const double on_gpu = time_on(Backend::cuda);
  fmt::print("{:.3f} s a simulated s", on_gpu);
  compare_with_cpu(cells, on_gpu, time_on);
}

void time_coupled() {
  const Tree oak = read_oak();
  time_trees(test::stand_of(oak, 1, 0), {96, 96, 60}, 0.667);
  auto [coarse, carrier] = coarsened(oak, 200);
  for (const auto& [copies, cells] : {std::pair{1'000, Extent{256, 128, 32}},
                                      {10'000, Extent{384, 384, 32}},
                                      {100'000, Extent{1024, 1024, 32}}}) {
    Stand stand = test::stand_of(coarse, copies, 6);
    stand.uncoarsened = std::make_shared<const Tree>(oak);
    time_trees(std::move(stand), cells, 2);
  }
}

std::vector<Extent> grids_for(std::span<char*> sides) {
  if (sides.empty()) return {{96, 96, 60}, {128, 128, 128}, {256, 256, 256}, {512, 512, 256}};
  std::vector<Extent> grids;
  for (const std::string_view text : sides) {
    int side = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), side);
    if (end != text.end() || side < 2 || side > 2048 || transformable_count(side) != side) {
      throw InputError(fmt::format(
          "'{}' is not a cube's side: an even number up to 2048, with no prime factor above 7", text));
    }
    grids.push_back({side, side, side});
  }
  return grids;
}

void run(std::span<char*> sides) {
  const std::vector<Extent> grids = grids_for(sides);
  if (const auto reason = cuda::why_unavailable()) throw RunError(*reason);
  fmt::print("{}, beside a CPU with {}\n", describe(Backend::cuda), describe(Backend::cpu));
  for (const Extent cells : grids) time_tunnel(cells);
  if (sides.empty()) time_coupled();
}

}  // namespace
}  // namespace bough::bench

int main(int count, char** words) {
  try {
    bough::bench::run(std::span(words, count).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
