#pragma once

#include <toml++/toml.h>

#include <string_view>
#include <variant>

#include "sim/config/experiment.h"

namespace bough {

// The numbers that a key takes, ends included.
struct Range {
  double low = 0, high = 0;
};

inline constexpr Range anywhere{-1e8, 1e8};
inline constexpr Range any_angle{-720, 720};
inline constexpr Range any_seed{0, 9e18};

// An enumeration, by its names in order.
struct Choice {
  std::uint8_t* index;
  std::vector<std::string_view> names;
};

template <class Enumeration>
Choice choice(Enumeration& value, std::vector<std::string_view> names) {
  static_assert(sizeof(Enumeration) == 1);
  return {reinterpret_cast<std::uint8_t*>(&value), std::move(names)};
}

// One known name, or none.
struct Name {
  std::string* value;
  std::vector<std::string_view> known;
  bool or_species_file = false;  // whether the path of one will do too
};

struct NameList {
  std::vector<std::string>* values;
  std::vector<std::string_view> known;  // empty if any will do
};

// One number or a short list, and empty unless it is given.
struct Numbers {
  std::vector<double>* values;
  std::size_t most;
  std::vector<double> usual;  // empty if that depends on the tree
};

// A key of the experiment file, bound to where its value lives. Reading, --set, the resolved experiment
// and the reference page all work from these.
struct Key {
  std::string_view name;
  std::variant<bool*, std::optional<bool>*, std::int64_t*, std::optional<std::int64_t>*, double*,
               std::optional<double>*, std::string*, std::filesystem::path*, Vec3*, std::optional<Vec3>*,
               std::vector<Vec3>*, std::vector<double>*, std::map<std::string, std::string>*, Choice, Name,
               NameList, Numbers>
      target;
  std::string_view unit;
  Range range;
  std::string_view help;
};

struct Section {
  std::string_view name;
  bool repeated = false;  // as [[name]]
  std::vector<Key> keys;
};

Section section_of(TreeSection& tree);
Section section_of(BlockSection& block);
Section section_of(TerrainSection& terrain);
Section section_of(ShapeSection& shape);
Section section_of(ScatterSection& scatter);

// In the order of a file, with one for each entry of a section that repeats.
std::vector<Section> sections_of(Experiment& experiment);

// The defaults, with one of each section that can repeat.
Experiment specimen_experiment();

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
