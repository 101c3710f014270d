#pragma once

// A run or a study of risk on several ranks: what the first does before it leads, and all that the others do.

#include "sim/step/orders.h"
#include "sim/step/simulation.h"

namespace bough {

// What one rank has used.
struct RankReport {
  Traffic sent;
  std::size_t peak_memory = 0;  // bytes
};

std::vector<RankReport> report_of_each(const Ranks& ranks);

inline bool all_go_on(const Ranks& ranks, bool own) {
  return ranks.reduce(static_cast<int>(own), std::ranges::min) == 1;
}

// Ready for a Recorder.
std::unique_ptr<Simulation> recorded_simulation(const Scene& scene, Backend backend, const Ranks& ranks);

// What a rank has read, or why it could not.
struct RankInputs {
  std::string identity, failure;
};
// Of all that the ranks must agree on, to reach the same bits.
std::string identity_on_ranks(std::span<const Scene* const> scenes, Backend backend);

// On the first rank. Throws an InputError unless every other has read just what it has.
void require_same_inputs(const Ranks& ranks, const std::string& identity);
// On the others. Returns false if they are to quit.
bool compare_inputs(const Ranks& ranks, const RankInputs& inputs);

// Obeys the first rank's run_and_record(), until it is told to quit. Once it `is_interrupted`, the run stops.
void follow_run(const Scene& scene, Backend backend, const Ranks& ranks,
                std::function<bool()> is_interrupted);

}  // namespace bough
