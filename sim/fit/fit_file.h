#pragma once

// docs/fitting.md lists the layout.

#include "sim/fit/fit.h"
#include "sim/record/origin.h"
#include "sim/record/output.h"

namespace bough {

inline constexpr int fit_file_format = 1;

void write_fit(const Output& output, const Experiment& experiment, std::span<const InputFile> inputs,
               const Fit& fit);

// The same datasets within another file. `prefix` is a group's path and a slash, and to be read that group
// needs the attribute bough_version.
void write_fit_into(hdf5::File& file, const std::string& prefix, const Fit& fit);
Fit read_fit_from(const hdf5::File& file, const std::string& prefix, Experiment made_with);

bool is_fit_file(const std::filesystem::path& path);
// Throws an InputError if the file is something else, or is damaged. The fit has at least one tree.
Fit read_fit(const std::filesystem::path& path);

}  // namespace bough
