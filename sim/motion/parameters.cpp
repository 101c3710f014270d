#include "sim/motion/parameters.h"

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
  if (found == all_.end()) throw InputError(fmt::format("the parameter {} is missing", name));
  return found - all_.begin();
}

std::vector<double>& Parameters::operator[](std::string_view name) { return all_[index_of(name)].values; }

const std::vector<double>& Parameters::operator[](std::string_view name) const {
  return all_[index_of(name)].values;
}

std::span<const double> Parameters::list(std::string_view name, std::size_t size) const {
  const std::vector<double>& values = (*this)[name];
  if (values.size() == size) return values;
  throw InputError(
      fmt::format("the parameter {} has {} values, where {} are needed", name, values.size(), size));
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

}  // namespace bough
