#include "render/draw/tracers.h"

#include <utility>

#include "render/draw/palette.h"
#include "render/draw/scales.h"

namespace bough::render {
namespace {

Bounds seeded_box(const WindVolume& air, const Staging& staging) {
  Bounds box{staging.from_tunnel(air.grid.bounds().low), staging.from_tunnel(air.grid.bounds().high)};
  const double half_width = max(0.25 * staging.obstacles().size().y, 0.1 * staging.height());
  const double middle = clamp(0.0, box.low.y, box.high.y);
  box.low.y = max(box.low.y, middle - half_width);
  box.high.y = min(box.high.y, middle + half_width);
  return box;
}

}  // namespace

Tracers::Speck Tracers::new_speck(const Bounds& box, double age) {
  return {{random_.uniform(box.low.x, box.high.x), random_.uniform(box.low.y, box.high.y),
           random_.uniform(box.low.z, box.high.z)},
          age};
}

std::vector<Stroke> Tracers::streaks(const Frame& frame, const Staging& staging, const Detail& detail) {
  const WindVolume& air = *frame.air;
  const Bounds box = seeded_box(air, staging);
  const auto velocity = [&](const Vec3& place) {
    return frame.site->to_tunnel(air.at(staging.to_tunnel(place)).as<double>());
  };
  const auto drifted = [&](const Vec3& place, double dt) {
    return place + dt * velocity(place + dt / 2 * velocity(place));
  };
  // s: for the wind to cross a tree's height.
  const double crossing = staging.height() / max(usual_speed(frame.experiment->wind, staging.height()), 0.5);
  const double life = 1.5 * crossing;

  // After a jump in time they start afresh, and always alike.
  double dt = frame.time - std::exchange(time_, frame.time);
  if (dt < 0 || dt > life || std::ssize(specks_) != detail.tracers) {
    random_ = Random(1);
    specks_.resize(detail.tracers);
    for (Speck& speck : specks_) speck = new_speck(box, random_.uniform());
    dt = 0;
  }

  std::vector<Stroke> strokes;
  const int steps = detail.tracer_steps;
  for (Speck& speck : specks_) {
    speck = {drifted(speck.place, dt), speck.age + dt / life};
    if (speck.age >= 1) speck = new_speck(box, speck.age - 1);
    const double to_end =
        min(speck.place.x - box.low.x, box.high.x - speck.place.x) / (0.3 * staging.height());
    const double opacity = 0.85 * clamp(min(to_end, 4 * min(speck.age, 1 - speck.age)), 0.0, 1.0);
    Vec3 place = speck.place;
    for (int step = 0; step < steps && opacity > 0; ++step) {
      const Vec3 earlier = drifted(place, -0.3 * crossing / steps);
      strokes.push_back(fading_stroke(place, earlier, 1.1F, paper, opacity * (steps - step) / steps,
                                      opacity * (steps - step - 1) / steps));
      place = earlier;
    }
  }
  return strokes;
}

}  // namespace bough::render
