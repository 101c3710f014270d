#include "render/draw/scales.h"

namespace bough::render {

double rounded_up(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  for (const double step : {1.0, 1.2, 1.6, 2.0, 2.4, 3.0, 4.0, 5.0, 6.0, 8.0}) {
    if (step * decade >= value * (1 - 1e-9)) return step * decade;
  }
  return 10 * decade;
}

double usual_speed(const WindSection& wind, double height) {
  WindSettings settings = wind.settings;
  settings.speed = wind.script == Script::steady
                       ? wind.scale * settings.speed
                       : max(settings.speed, wind.script_speed.value_or(2 * settings.speed));
  return mean_speed(settings, height);
}

std::optional<Scale> tree_scale(const Frame& frame, const ViewSection& view, const Staging& staging) {
  if (view.colour == ColourBy::sway && !frame.trees.empty()) {
    return Scale{"Displacement", "m", tree_ramp,
                 view.colour_max.value_or(rounded_up(max<double>(frame.peak_sway, 1e-3 * staging.height())))};
  }
  if (frame.trees.empty()) return std::nullopt;
  if (view.colour == ColourBy::stress) {
    if (frame.trees.front().posture.joint_angles.empty()) return std::nullopt;
    return Scale{"Bending stress", "MPa", tree_ramp,
                 view.colour_max.value_or(rounded_up(max<double>(frame.peak_stress, 0.01)))};
  }
  if (view.colour != ColourBy::error || frame.bake) return std::nullopt;
  // The worst tips are off by about twice the root mean square.
  double top = 1e-3 * staging.height();
  for (const PlotPoint& point : frame.plots) top = max(top, 1.6 * point.error);
  return Scale{"Error", "m", tree_ramp, view.colour_max.value_or(rounded_up(top))};
}

std::optional<Scale> slice_scale(const Frame& frame, const ViewSection& view, const Staging& staging) {
  if (view.slice == SliceOf::none || !frame.air) return std::nullopt;
  const double speed = max(usual_speed(frame.experiment->wind, staging.height()), 0.5);
  if (view.slice == SliceOf::speed) return Scale{"Wind speed", "m/s", speed_ramp, rounded_up(1.15 * speed)};
  // The edge of a wake is a few cells thick.
  return Scale{"Vorticity", "1/s", vorticity_ramp, rounded_up(speed / (3 * frame.air->grid.cell_size))};
}

}  // namespace bough::render
