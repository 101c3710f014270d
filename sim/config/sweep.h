#pragma once

// The [sweep] of an experiment file: which keys vary, and the cases that they make.

#include <span>

#include "sim/config/draws.h"
#include "sim/config/experiment.h"

namespace bough {

inline constexpr std::size_t most_sweep_cases = 100'000;
// The axis that counts the draws, in a sweep that draws any key.
inline constexpr std::string_view draw_axis = "draw";

struct SweepValue {
  std::string text;  // as a table shows it
  bool is_number = false;
  std::vector<std::string> settings;  // as for --set
  std::string tag;                    // for a folder's name; no other value of its axis has the same
};

struct SweepAxis {
  std::string name;  // "section.key", "variant" or "draw"
  std::vector<SweepValue> values;
  // Of a key that is drawn. It makes no cases of its own: its values go with those of the draw_axis.
  std::optional<Distribution> distribution;
  std::vector<double> shares;  // of that distribution, below each value
};

struct SweepCase {
  std::string name;  // safe in a path and in a shell, and the same when other values join the sweep
  std::vector<const SweepValue*> values;  // one for each axis
  Experiment experiment;
};

// Whether it is of the form sweep.section.key=a,b.
bool is_sweep_axis(std::string_view setting);

class Sweep {
 public:
  // A setting "sweep.section.key=a,b" replaces or adds an axis; any other holds its key still. Throws an
  // InputError that names the line or setting at fault.
  Sweep(std::filesystem::path file, std::span<const std::string> settings);

  // The listed ones, then any draw_axis, then the drawn keys.
  const std::vector<SweepAxis>& axes() const { return axes_; }
  std::size_t size() const;
  // The last axis, or the draw, changes fastest.
  SweepCase at(std::size_t index) const { return make_case(index, ""); }
  // What a case has in common with those that differ from it only in run.seed.
  SweepCase without_seed(std::size_t index) const { return make_case(index, "run.seed"); }

 private:
  void draw(std::size_t draws, std::uint64_t seed);
  SweepCase make_case(std::size_t index, std::string_view left_out) const;
  std::string word_for(const SweepAxis& axis) const;

  std::filesystem::path file_;
  std::vector<std::string> settings_;
  std::vector<SweepAxis> axes_;
};

// Reads the axes of a sweep. Each fault is an InputError that names its line or setting.

// In the file's order, with the variants first. An axis that is drawn, or is named in `replaced`, is left
// without values.
std::vector<SweepAxis> read_axes(const std::filesystem::path& file, std::span<const std::string> replaced);

// From "--set sweep.KEY=LIST".
SweepAxis axis_from_setting(std::string_view key, std::string_view list);
// Likewise from "--set sweep.variants=LIST", which picks among those of the file.
SweepAxis chosen_variants(const SweepAxis& all, std::string_view list);

}  // namespace bough
