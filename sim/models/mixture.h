#pragma once

#include <array>
#include <vector>

#include "core/vec3.h"
#include "sim/models/motion_model.h"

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

// Copies of one model, each with parameters of its own, whose motions are added with fixed weights. That is
// how a model is played between the winds of its fit: its parameters multiply each other, so their own mean
// would be no model of anything.

// Adds a copy to a mixture's parameters, each of which has a first axis that counts the copies.
void add_to_mixture(Parameters copy, double weight, Parameters& mixture);
// Empty for any other parameters.
std::vector<WeatherGrid::Share> mixture_shares(const Parameters& mixture);

// A mixture, or else the model alone.
std::unique_ptr<MotionModel> make_model(const ModelKind& kind, const ModelContext& context,
                                        const Parameters& parameters);

}  // namespace bough
