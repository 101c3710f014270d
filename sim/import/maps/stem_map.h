#pragma once

#include <optional>

#include "sim/land/land_sections.h"

namespace bough {

// One row of a stem map. What it leaves out, the scatter decides.
struct Stem {
  double x = 0, y = 0;  // m
  std::optional<double> z, yaw_deg, scale, width_scale, crown_scale;
  std::optional<double> height, diameter;  // m; the second at breast height
  std::string species;                     // as the file has it
  std::optional<int> tree;                 // among the scatter's, once match_species() has found it
  std::optional<Vec3> up;
  int line = 0;
};

struct StemMap {
  std::vector<Stem> stems;    // at least one
  bool z_may_be_top = false;  // by its name
};

// Throws an InputError.
StemMap read_stem_map(const ScatterSection& scatter, std::vector<std::string>& warnings);

}  // namespace bough
