#pragma once

// Cases whose answers are known from outside Bough, run through the code that experiments use.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/backend.h"

namespace bough {

// One number beside its known answer.
struct Check {
  std::string name;  // within its case
  double expected = 0, got = 0;
  std::string unit;
  double error = 0;
  std::optional<double> bound;  // none for a comparison, which is reported but not judged

  // A NaN fails.
  bool passed() const { return !bound || error <= *bound; }
};

// The error is |got - expected|, or that over |expected|.
Check absolute_check(std::string name, double expected, double got, std::string unit,
                     std::optional<double> bound);
Check relative_check(std::string name, double expected, double got, std::string unit,
                     std::optional<double> bound);
// Of the errors at two resolutions, the second twice as fine, against second order.
Check second_order_check(std::string name, double coarse_error, double fine_error);

// How a case is to be run.
struct Trial {
  Backend backend = Backend::cpu;
  bool quick = false;            // coarser or shorter, but never with a wider bound
  std::filesystem::path data{};  // the folder of any files that are not Bough's to ship
  std::function<void(double)> progress = [](double /*fraction*/) {};
};

struct Findings {
  std::string method;  // what was run, on which grid, against whose answer, and how the error is taken
  std::vector<Check> checks;
};

struct ValidationCase {
  std::string_view name;
  Findings (*run)(const Trial&);
  std::string_view needs;  // a file among the trial's data
};

std::vector<ValidationCase> validation_cases();

// A list of figures from data/validation/FILE.toml, which is compiled in. `key` may be dotted.
std::vector<double> published(std::string_view file, std::string_view key);

std::vector<ValidationCase> wind_cases();

namespace flows {

// The solver alone.
Findings taylor_green(const Trial& trial);
Findings convergence(const Trial& trial);
Findings square_cavity(const Trial& trial);
Findings cubic_cavity(const Trial& trial);
Findings outlet(const Trial& trial);

// Whole experiments, read at their probes.
Findings inflow(const Trial& trial);
Findings windbreak(const Trial& trial);
Findings forest_edge(const Trial& trial);
Findings hill(const Trial& trial);
Findings slope(const Trial& trial);
Findings solids(const Trial& trial);
Findings askervein(const Trial& trial);

// Whole experiments, averaged over the levels of their grids.
Findings canopies(const Trial& trial);
Findings planted_canopy(const Trial& trial);

// The same trial, for work that spans only this part of the progress bar.
Trial part_of(const Trial& trial, double from, double to);

// The one with the greater error. It keeps a NaN.
Check worse(const Check& check, const Check& other);

}  // namespace flows

}  // namespace bough
