#pragma once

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

}  // namespace bough
