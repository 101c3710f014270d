// Times the empty wind tunnel on the GPU. Google Benchmark is not used, since Debian has no static build of
// it.

#include <fmt/core.h>

#include <charconv>
#include <span>

#include "core/error.h"
#include "tests/benchmarks/fluid_shares.h"

namespace bough::bench {
namespace {

constexpr int steps = 25;

void time_tunnel(Extent cells) {
  fmt::print("\n{} x {} x {} cells: ", cells.nx, cells.ny, cells.nz);
  if (Flow::bytes_for(Backend::cuda, cells) > available_memory(Backend::cuda))
    return fmt::print("skipped, for lack of GPU memory\n");

  Flow flow(Backend::cuda, {.grid = {cells, cell_size}}, gusty_wind());
  double dt = flow.stable_step();
  std::vector<double> seconds(steps);
  for (double& elapsed : seconds) {
    timed(elapsed, [&] {
      flow.step(dt);
      dt = flow.stable_step();  // waits for the GPU
    });
  }
  fmt::print("{:.3f} ns a cell a step\n", 1e9 * median(seconds) / static_cast<double>(cells.count()));

  fmt::print("  {:<26}{:>10}{:>14}{:>8}\n", "Each launch waited for", "ns a cell", "Bytes a cell", "GB/s");
  for (const auto& [name, nanoseconds, bytes] : kernel_shares(flow, steps))
    fmt::print("  {:<26}{:>10.3f}{:>14.0f}{:>8.0f}\n", name, nanoseconds, bytes, bytes / nanoseconds);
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
  fmt::print("{}\n", describe(Backend::cuda));
  for (const Extent cells : grids) time_tunnel(cells);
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
