#include "sim/models/parameters.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/error.h"

namespace bough {

void Parameters::set(Parameter parameter) {
  (has(parameter.name) ? all_[index_of(parameter.name)] : all_.emplace_back()) = std::move(parameter);
}

bool Parameters::has(std::string_view name) const {
  return std::ranges::count(all_, name, &Parameter::name) > 0;
}

std::size_t Parameters::index_of(std::string_view name) const {
  const auto found = std::ranges::find(all_, name, &Parameter::name);
  if (found == all_.end()) refuse(name, "is missing");
  return found - all_.begin();
}

std::vector<double>& Parameters::operator[](std::string_view name) { return all_[index_of(name)].values; }

const std::vector<double>& Parameters::operator[](std::string_view name) const {
  return all_[index_of(name)].values;
}

std::span<const double> Parameters::list(std::string_view name, std::size_t size) const {
  const std::vector<double>& values = (*this)[name];
  if (values.size() == size) return values;
  refuse(name, fmt::format("has {} values, where {} are needed", values.size(), size));
}

void Parameters::refuse(std::string_view name, std::string_view cause) const {
  throw InputError(
      fmt::format("{}{}the parameter {} {}", origin_, origin_.empty() ? "" : " is damaged: ", name, cause));
}

Parameters default_parameters(std::span<const ParameterSpec> specs) {
  Parameters parameters;
  for (const ParameterSpec& spec : specs)
    parameters.set({std::string(spec.name), std::string(spec.unit), spec.defaults});
  return parameters;
}

void override_with(const Parameters& given, Parameters& parameters) {
  for (const Parameter& parameter : given.all()) {
    if (parameter.values.empty() || !parameters.has(parameter.name)) continue;
    std::vector<double>& values = parameters[parameter.name];
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = parameter.values[std::min(n, parameter.values.size() - 1)];
  }
}

void append_row(const Parameters& row, Parameters& all) {
  for (Parameter parameter : row.all()) {
    const std::size_t size = parameter.values.size();
    if (parameter.shape.empty() && size > 1) parameter.shape = {size};
    if (all.has(parameter.name)) {
      const std::vector<double>& earlier = all[parameter.name];
      parameter.values.insert(parameter.values.begin(), earlier.begin(), earlier.end());
    }
    parameter.shape.insert(parameter.shape.begin(), parameter.values.size() / size);
    all.set(std::move(parameter));
  }
}

Parameters row_of(const Parameters& all, std::size_t row, std::size_t rows) {
  Parameters result(all.origin());
  for (const Parameter& parameter : all.all()) {
    const std::size_t size = parameter.values.size() / rows;
    const std::span<const double> values = all.list(parameter.name, size * rows).subspan(row * size, size);
    result.set({parameter.name, parameter.unit, {values.begin(), values.end()}});
  }
  return result;
}

}  // namespace bough
