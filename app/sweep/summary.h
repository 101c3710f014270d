#pragma once

#include "app/sweep/folder.h"

namespace bough::app {

inline constexpr const char* summary_name = "summary.csv";
inline constexpr const char* levels_name = "levels.csv";
inline constexpr const char* costs_name = "costs.csv";

struct SweepSummary {
  struct Fault {
    std::string name, status, cause;
  };
  struct Warning {
    std::string text;
    std::size_t cases = 0;
  };

  std::size_t done = 0;
  std::vector<Fault> faults;
  std::vector<Warning> warnings;
};

// Each draw has its own figures, so warnings that differ only in those are told once.
std::string without_figures(std::string_view warning);

// Gathers the cases' results into summary.csv, levels.csv and costs.csv.
SweepSummary summarise(const SweepFolder& folder);

}  // namespace bough::app
