#pragma once

// Cases whose answers are known from outside Bough, run through the code that experiments use.

#include <functional>
#include <optional>
#include <string>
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
  bool quick = false;  // coarser or shorter, but never with a wider bound
  std::function<void(double)> progress = [](double /*fraction*/) {};
};

struct Findings {
  std::string method;  // what was run, on which grid, against whose answer, and how the error is taken
  std::vector<Check> checks;
};

struct ValidationCase {
  std::string_view name;
  Findings (*run)(const Trial&);
};

std::vector<ValidationCase> validation_cases();

}  // namespace bough
