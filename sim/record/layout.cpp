#include "sim/record/layout.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/version.h"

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

std::filesystem::path folder_of(const hdf5::File& file) { return full_path(file.path()).parent_path(); }

hdf5::File with_origin(hdf5::File file, const Experiment& experiment, std::span<const InputFile> inputs) {
  std::set<std::string> lines;  // as sha256sum prints them
  for (const auto& [input, checksum] : inputs)
    lines.insert(fmt::format("{}  {}\n", checksum, stored_path(input, folder_of(file)).string()));
  file.set_text(".", "bough_version", version());
  file.set_text(".", "config", experiment_as_toml(experiment, folder_of(file)));
  file.set_text(".", "input_checksums", fmt::format("{}", fmt::join(lines, "")));
  return file;
}

std::vector<InputFile> recorded_inputs(const hdf5::File& file) {
  std::vector<InputFile> inputs;
  std::istringstream lines(file.text(".", "input_checksums"));
  for (std::string checksum, path; std::getline((lines >> checksum).ignore(2), path);)
    inputs.push_back({full_path(find_file(folder_of(file), path)), checksum});
  return inputs;
}

Experiment recorded_experiment(const hdf5::File& file) {
  return with_files_renamed(parse_experiment(file.text(".", "config"), full_path(file.path())), full_path);
}

}  // namespace bough
