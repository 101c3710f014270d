#include "sim/validation/validation.h"

#include <fmt/core.h>
#include <toml++/toml.h>
#include <cmath>
#include <map>
#include <stdexcept>

#include "sim/validation/tree_cases.h"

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
  for (const ValidationCase& storm_case : storm_cases()) cases.push_back(storm_case);
  return cases;
}

std::vector<double> published(std::string_view file, std::string_view key) {
  const std::map<std::string_view, std::string_view> files{
#include "validation.inc"
  };
  const toml::table table = toml::parse(files.at(file));
  const toml::array* list = table.at_path(key).as_array();
  if (list == nullptr)
    throw std::logic_error(fmt::format("data/validation/{}.toml has no list {}", file, key));
  std::vector<double> figures;
  for (const toml::node& item : *list) figures.push_back(item.value_or(std::nan("")));
  return figures;
}

std::vector<ValidationCase> wind_cases() {
  return {{"taylor_green", flows::taylor_green},
          {"fluid_convergence", flows::convergence},
          {"square_cavity", flows::square_cavity},
          {"cubic_cavity", flows::cubic_cavity},
          {"outlet", flows::outlet},
          {"inflow", flows::inflow},
          {"windbreak", flows::windbreak},
          {"forest_edge", flows::forest_edge},
          {"canopies", flows::canopies},
          {"planted_canopy", flows::planted_canopy},
          {"hill", flows::hill},
          {"slope", flows::slope},
          {"solids", flows::solids},
          {"askervein", flows::askervein, "askervein.asc"}};
}

Trial flows::part_of(const Trial& trial, double from, double to) {
  Trial part = trial;
  part.progress = [whole = trial.progress, from, to](double done) { whole(from + done * (to - from)); };
  return part;
}

Check flows::worse(const Check& check, const Check& other) {
  return std::isnan(check.error) || check.error > other.error ? check : other;
}

}  // namespace bough
