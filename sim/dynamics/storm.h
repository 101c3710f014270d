#pragma once

// The winds that break a stem and uproot a tree, in a storm of a stated length and intensity. docs/risk.md
// has the method.

#include <functional>
#include <optional>
#include <string>

#include "core/ranks.h"
#include "fluid/wind.h"
#include "sim/tree/stand.h"

namespace bough {

struct Storm {
  WindSettings wind;  // but for its speeds and its seed
  Vec3 heading{1, 0, 0};
  double duration = 600;       // s
  double air_density = 1.225;  // kg/m^3
};

// Where each of a tree's segments stands in the wind.
struct TreeExposure {
  std::vector<double> site;     // the mean wind there with no trees, over that at the reference height
  std::vector<double> shelter;  // the wind that it felt over that with no trees; empty for none
  double speed = 0;             // m/s at the reference height, in which it had that shelter

  // In a forest, from the run itself: the greatest base moment (N m) to expect of a storm at that speed, or
  // zero if it is not known; and its deviation, as a share of the wind that would give it.
  double peak_moment = 0, peak_doubt = 0;
};

struct CriticalWind {
  std::optional<double> speed;  // m/s: the storm's mean at the reference height
  double error = 0;             // m/s, one deviation: the scatter, and any doubt in the estimate
  double height = 0;            // m above the base, where it fails
  std::string note;    // why there is no speed, or why it is zero or rough, or that the top goes first
  double scatter = 0;  // m/s, one deviation from one such storm to the next
};

// Each is found as if the other could not happen first, and with every branch on the tree.
struct CriticalWinds {
  CriticalWind breaking;  // of the stem below half its height
  CriticalWind uprooting;

  const CriticalWind& first() const {
    return uprooting.speed.value_or(Bounds::far) < breaking.speed.value_or(Bounds::far) ? uprooting
                                                                                        : breaking;
  }
};

// For each copy, at the storm's expected peak; or for `some`, which start at a multiple of lane_count.
std::vector<CriticalWinds> estimate_critical_winds(
    const Stand& stand, const Storm& storm, const std::function<TreeExposure(std::size_t copy)>& exposure_of,
    std::optional<Portion> some = {});

}  // namespace bough
