#include "sim/validation/validation.h"

#include <cmath>

#include "sim/validation/tree_cases.h"
#include "sim/validation/wind_cases.h"

namespace bough {

Check absolute_check(std::string name, double expected, double got, std::string unit,
                     std::optional<double> bound) {
  return {std::move(name), expected, got, std::move(unit), std::abs(got - expected), bound};
}

Check relative_check(std::string name, double expected, double got, std::string unit,
                     std::optional<double> bound) {
  return {std::move(name), expected, got, std::move(unit), std::abs(got / expected - 1), bound};
}

Check second_order_check(std::string name, double coarse_error, double fine_error) {
  // Well clear of first and third order, with room for the next term of the error.
  constexpr double bound = 0.25;
  return absolute_check(std::move(name), 2, std::log2(coarse_error / fine_error), "", bound);
}

std::vector<ValidationCase> validation_cases() {
  std::vector<ValidationCase> cases = wind_cases();
  for (const ValidationCase& tree_case : tree_cases()) cases.push_back(tree_case);
  return cases;
}

}  // namespace bough
