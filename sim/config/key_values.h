#pragma once

#include <toml++/toml.h>

#include "sim/config/keys.h"

namespace bough {

// Finds sections and keys by name. An unknown name is an InputError that starts with `place`.

// Every section once. Their targets are shared, and not to be assigned.
const std::vector<Section>& known_sections();

const Section& find_section(std::string_view name, const std::string& place);
const Key& find_key(const Section& section, std::string_view name, const std::string& place);

// By "section.key".
struct KeyPlace {
  std::size_t section = 0, key = 0;  // as in sections_of(specimen_experiment())
};
KeyPlace find_dotted_key(std::string_view name, const std::string& place);

// Between a key's value and TOML. Internal to this folder, which alone knows toml++.

inline constexpr std::size_t largest_experiment_file = 16 << 20;  // bytes

// Throws an InputError that names the line.
toml::table parse_document(std::string_view text, const std::filesystem::path& file);
std::string place_of(const std::filesystem::path& file, const toml::node& node);
// A table with the text as its "value", if that is TOML.
std::optional<toml::table> parsed_as_value(std::string_view text);

// Stores a value, or throws an InputError that starts with `place`. Relative paths start from `folder`.
void assign(const Key& key, const toml::node& value, const std::string& place,
            const std::filesystem::path& folder);

// The same from a command line, where words need no quotes and lists need no brackets.
void assign(const Key& key, std::string_view text, const std::string& place);

// A hint such as "Did you mean X?", or else the known words in full.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& known);

}  // namespace bough
