#include "tests/benchmarks/fluid_shares.h"

#include <algorithm>
#include <array>

namespace bough::bench {
namespace {

struct Kind {
  std::string_view name;
  std::array<std::string_view, 3> kernels;  // parts of their types' names
  int floats_a_step = 0;                    // read or written for each cell
  int floats_a_pass = 0;                    // where the number of passes depends on the grid
};

constexpr int stages = runge_kutta_stages.size();
constexpr std::array kinds{// In the first stage, the starting velocity and the current one are the same.
                           Kind{"Momentum", {"AdvanceMomentum"}, stages * 10 - 3},
                           Kind{"Divergence", {"MeasureOutflow"}, stages * 4},
                           Kind{"Transforms", {"Butterflies", "SeparateLines", "TransformTiles"}, 0, 2},
                           Kind{"Transpositions", {"Transpose"}, 0, 2},
                           Kind{"Tridiagonal solves", {"EliminateUpward", "SubstituteDownward"}, stages * 4},
                           Kind{"Correction", {"CorrectHorizontal", "CorrectVertical"}, stages * 9},
                           Kind{"Viscosity and step size", {"UpdateViscosity"}, 4},
                           Kind{"Sides, ground and gusts"}};

std::size_t kind_of(std::string_view kernel) {
  const auto names_it = [&](std::string_view part) {
    return !part.empty() && kernel.find(part) != std::string_view::npos;
  };
  std::size_t n = 0;
  while (n + 1 < kinds.size() && std::ranges::none_of(kinds[n].kernels, names_it)) ++n;
  return n;
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

std::vector<KernelShare> kernel_shares(Flow& flow, int steps) {
  const Extent cells = flow.grid().cells;
  const int launches_a_pass = flow.backend() == Backend::cuda ? 1 : cells.nz;
  std::vector<std::vector<double>> seconds(kinds.size(), std::vector<double>(steps));
  std::vector<double> passes(kinds.size());
  for (int step = 0; step < steps; ++step) {
    const KernelTimer timer;
    flow.step(flow.stable_step());
    for (const auto& [kernel, entry] : timer.entries()) {
      seconds[kind_of(kernel)][step] += entry.seconds;
      passes[kind_of(kernel)] += static_cast<double>(entry.launches) / launches_a_pass / steps;
    }
  }
  std::vector<KernelShare> shares;
  shares.reserve(kinds.size());
  for (std::size_t n = 0; n < kinds.size(); ++n) {
    shares.push_back({kinds[n].name, 1e9 * median(seconds[n]) / static_cast<double>(cells.count()),
                      sizeof(float) * (kinds[n].floats_a_step + kinds[n].floats_a_pass * passes[n])});
  }
  return shares;
}

}  // namespace bough::bench
