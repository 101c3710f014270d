#include "sim/record/origin.h"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "sim/config/named_files.h"
#include "sim/config/read_experiment.h"
#include "sim/config/write_experiment.h"
#include "sim/version.h"

namespace bough {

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
