#pragma once

#include <map>
#include <span>

#include "sim/config/experiment.h"

namespace bough {

// Whether a file is an experiment rather than a tree, by its ending or else its first lines.
bool is_experiment_file(const std::filesystem::path& file);

// The "section.key" of a setting.
std::string_view key_set_by(std::string_view setting);

// Reads an experiment file, or a tree file as an experiment with that one tree. Each of `settings` is
// "section.key=value", and overrides the file. Throws an InputError that names the line or setting at fault.
Experiment read_experiment(const std::filesystem::path& file, std::span<const std::string> settings = {});

// The same from text, as if it were in `file`.
Experiment parse_experiment(std::string_view text, const std::filesystem::path& file,
                            std::span<const std::string> settings = {});

// A [[tree]] with nothing but the defaults of a species: a preset's name, or a species file's path.
TreeSection tree_of_species(std::string_view species);

// TOML with every key that has a value. It reads back to the same experiment, bit for bit, from `folder`; or
// if that is empty, from any.
std::string experiment_as_toml(Experiment experiment, const std::filesystem::path& folder = {});

// The same before a scene is made of it, when a wind record or a fit may yet change some defaults.
std::string unsettled_experiment_as_toml(const Experiment& experiment,
                                         const std::filesystem::path& folder = {});

// The same values by their keys' names, such as wind.speed or tree[2].density.
std::map<std::string, std::string> settings_in(Experiment experiment);

// In quotes, with escapes.
std::string toml_string(std::string_view text);

// Markdown that lists every key with its default, unit, range and meaning.
std::string key_reference();

}  // namespace bough
