#pragma once

#include <filesystem>

#include "sim/run/following.h"

namespace bough {

struct RunOptions {
  // What becomes of an output that exists.
  enum class Earlier : std::uint8_t {
    refuse,
    replace,  // once the new one is complete
    resume,   // refuses it if the experiment has changed
    salvage,  // resumes it if it is unfinished and unchanged, and otherwise replaces it
  };

  Earlier earlier = Earlier::refuse;
  // s of wall time, or zero for no checkpoints. By default 10, or more where that would be costly.
  std::optional<double> checkpoint_interval;
  bool extendable = true;  // keeps a checkpoint from just before the end
  Ranks ranks;             // of which this is the first, while the others follow_run()

  // Is told the fraction done, and returns false to stop the run.
  std::function<bool(double)> watcher = [](double) { return true; };
  // Are told in a sentence where a resumed run starts, and why if that is the beginning.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// Of what this call simulated, spin-up included; but `frames` counts all that the recording has.
struct RunReport {
  double simulated_seconds = 0;
  std::int64_t fluid_steps = 0;
  std::size_t frames = 0;
  Costs costs;
  std::vector<RankReport> ranks = std::vector<RankReport>(1);
  std::string stopped_by;  // why the run ended early; empty if it did not
  bool can_resume = false;
  std::filesystem::path recording;   // the output, unless that is yet to be replaced
  std::filesystem::path superseded;  // where another version's recording has gone, if there was one
};

// The name under which a recording grows, until it is complete and replaces `output`.
std::filesystem::path replacement_of(const std::filesystem::path& output);

// Simulates a scene into a recording. A run that diverges, is stopped or is killed keeps the frames that it
// has.
RunReport run_and_record(const Scene& scene, Backend backend, const std::filesystem::path& named,
                         const RunOptions& options = {});

}  // namespace bough
