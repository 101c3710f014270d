#include "sim/record/layout.h"

#include <fmt/core.h>
#include <algorithm>

namespace bough {

void write_parameters(hdf5::File& file, const std::string& group, const Parameters& parameters) {
  for (const auto& [name, unit, values, given_shape] : parameters.all()) {
    const std::string path = fmt::format("{}/{}", group, name);
    const hdf5::Shape shape = given_shape.empty() ? hdf5::Shape{values.size()} : given_shape;
    // Poses and tables of gains are large, and models hold them as floats.
    if (shape.size() > 2) {
      file.write(path, std::vector<float>(values.begin(), values.end()), shape, unit);
    } else {
      file.write(path, values, shape, unit);
    }
  }
}

Parameters read_parameters(const hdf5::File& file, const std::string& group) {
  constexpr double most_values = 2e9;
  Parameters parameters(fmt::format("{}: /{}", file.path().string(), group));
  for (const std::string& name : file.children(group)) {
    const std::string path = fmt::format("{}/{}", group, name);
    const hdf5::Shape shape = file.shape(path);
    double size = 1;
    for (const std::size_t length : shape) size *= static_cast<double>(length);
    if (size > most_values)
      file.refuse(path, fmt::format("has more than the limit of {:g} values", most_values));
    std::vector<double> values = file.read<double>(path, 0, shape.front(), {shape.begin() + 1, shape.end()});
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      file.refuse(path, "holds a value that is not a number");
    parameters.set(
        {name, file.has_attribute(path, "units") ? file.text(path, "units") : "1", std::move(values), shape});
  }
  return parameters;
}

}  // namespace bough
