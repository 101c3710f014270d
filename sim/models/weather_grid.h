#pragma once

#include <array>
#include <vector>

#include "core/vec3.h"

namespace bough {

// The winds in which a fit was made: every speed at every heading. Each is an anchor, and the heading runs
// fastest through their numbers.
struct WeatherGrid {
  std::vector<double> speeds;        // m/s, rising
  std::vector<double> headings_deg;  // rising, within one turn

  struct Share {
    int anchor = 0;
    float weight = 0;
  };

  std::size_t anchors() const { return speeds.size() * headings_deg.size(); }
  bool is_sound() const;
  // Bilinear, round the circle of headings, and level beyond the first and last speeds. The weights add up
  // to one, and no anchor has weight twice.
  std::array<Share, 4> blend(const Vec3f& weather) const;
  // Whether a fit can be trusted there.
  bool covers(const Vec3f& weather) const;
};

}  // namespace bough
