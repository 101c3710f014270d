#pragma once

#include <filesystem>

#include "sim/simulation.h"

namespace bough {

// All of it includes the spin-up.
struct RunReport {
  double simulated_seconds = 0;
  std::int64_t fluid_steps = 0;
  std::size_t frames = 0;
  Costs costs;
  std::string stopped_by;  // why the run ended early; empty if it did not
};

// Is told the fraction done, and returns false to stop the run.
using RunWatcher = std::function<bool(double)>;

// Simulates a scene into a recording. A run that diverges or is stopped keeps the frames that it has.
RunReport run_and_record(const Scene& scene, Backend backend, const std::filesystem::path& output,
                         bool replace = false, const RunWatcher& watcher = {});

}  // namespace bough
