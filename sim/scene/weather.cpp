#include "sim/scene/weather.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "sim/dynamics/damping.h"
#include "sim/import/wind/measured_wind.h"
#include "sim/scene/box.h"

namespace bough {

namespace {

constexpr double slowest_gusty_interval = 1;  // s; a record any slower misses the gusts that sway a tree

[[noreturn]] void refuse(const Scene& scene, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", scene.experiment.source.string(), cause));
}

WindHistory scripted_wind(Scene& scene) {
  const WindSection& wind = scene.experiment.wind;
  const double from = wind.settings.speed;
  const double to = scripted_speed(wind);
  if (to == from) scene.warnings.emplace_back("the wind's script changes nothing. Set wind.script_speed");
  const double end = wind.script_start + (wind.script == Script::step ? 0 : wind.script_duration);
  if (end > scene.experiment.run.duration) {
    scene.warnings.push_back(fmt::format("the wind's script lasts until {:g} s, but the run ends at {:g} s",
                                         end, scene.experiment.run.duration));
  }
  if (wind.script == Script::step) return WindHistory::step(from, to, wind.script_start);
  const auto shape = wind.script == Script::ramp ? WindHistory::ramp : WindHistory::gust;
  return shape(from, to, wind.script_start, wind.script_duration);
}

// A record never loops. Its last sample stands for one more interval, so 18,000 rows at 20 Hz give 900 s.
void fit_run_to(const MeasuredWind& measured, Scene& scene) {
  RunSection& run = scene.experiment.run;
  const double start = scene.experiment.wind.file_start;
  const double rate = scene.experiment.record.rate;
  const double left = measured.duration() - start;
  const double whole_frames = std::floor(left * rate + 1e-6) / rate;
  if (left <= 0 || (whole_frames <= 0 && !run.duration_is_given)) {
    measured.refuse(
        fmt::format("the record lasts {:g} s, which leaves no frame after wind.file_start = {:g} s. "
                    "Lower that, or raise record.rate",
                    measured.duration(), start));
  }
  if (run.duration <= left + (run.duration_is_given ? measured.interval : 0) + 1e-6) return;
  if (run.duration_is_given) {
    measured.refuse(
        fmt::format("the record has {:g} s left after wind.file_start = {:g} s, but run.duration is "
                    "{:g} s. Lower either",
                    left, start, run.duration));
  }
  run.duration = whole_frames;
  scene.warnings.push_back(
      fmt::format("the run is shortened to {:g} s, where the wind record ends", run.duration));
}

void warn_about(const MeasuredWind& measured, const WindFacts& mean, const WindFacts& in_run, Scene& scene) {
  const auto warn = [&](std::string_view text) {
    scene.warnings.push_back(fmt::format("{}: {}", measured.file.string(), text));
  };
  for (const Repair& repair : measured.repairs) warn(repair.description);
  for (const std::string& assumption : measured.assumptions) warn("assumed that " + assumption);
  for (const std::string& warning : warnings_about(measured, mean)) warn(warning);
  const double start = scene.experiment.wind.file_start;
  if (const auto gap = long_gap_between(measured, start, start + scene.experiment.run.duration)) {
    warn(
        fmt::format("the run crosses a gap of {:g} s, which starts {:g} s into the record and has no gusts. "
                    "Move wind.file_start",
                    gap->length, gap->start));
  }
  if (const double share = in_run.mean_speed / mean.mean_speed;
      mean.mean_speed > 0 && std::abs(share - 1) > 0.1) {
    warn(
        fmt::format("this run's mean wind is {:.0f} % of the record's, by which wind.speed is given. "
                    "To give it by its own, set wind.mean_over = \"run\"",
                    100 * share));
  }
  if (in_run.peak_speed == 0) {
    const WindFacts whole = facts_of(measured);
    warn(fmt::format("this stretch is calm. The record's fastest, {:.3g} m/s, is at wind.file_start = {:.8g}",
                     whole.peak_speed, whole.peak_time));
  }
  const double veer = std::abs(std::remainder(in_run.heading - mean.heading, 2 * pi));
  if (veer > radians(45) && in_run.mean_speed > 0) {
    warn(
        fmt::format("in this run the wind blows {:.0f}° from the record's mean direction, and so from "
                    "wind.heading_deg. To turn it by its own mean, set wind.mean_over = \"run\"",
                    veer * 180 / pi));
  }
}

// The factor on the record. The resolved wind.speed is its measured mean unless one was given, so a resolved
// experiment finds the same factor.
double settle_scale(const MeasuredWind& measured, const WindFacts& mean, WindSection& wind) {
  if (!wind.speed_is_given) wind.settings.speed = mean.mean_speed;
  if (wind.settings.speed == mean.mean_speed) return wind.scale;
  if (mean.mean_speed == 0)
    measured.refuse("its mean wind is zero, so wind.speed cannot set it. Use wind.scale instead");
  return wind.scale * wind.settings.speed / mean.mean_speed;
}

void settle_height(const MeasuredWind& measured, Scene& scene) {
  WindSection& wind = scene.experiment.wind;
  const std::optional<double> given = wind.reading.height;
  if (given && measured.height && std::abs(*given / *measured.height - 1) > 0.01) {
    scene.warnings.push_back(
        fmt::format("{}: it was measured at {:g} m, but wind.reference_height puts it at {:g} m",
                    measured.file.string(), *measured.height, *given));
  }
  if (!given && !measured.height && wind.settings.profile != Profile::uniform)
    measured.refuse(
        "it does not say how high it was measured. Set wind.reference_height to the anemometer's height "
        "above the ground, in m");
  wind.settings.reference_height = given.value_or(measured.height.value_or(wind.settings.reference_height));
}

// A slow record's samples are means, so the gusts within each are made. A neutral wind's intensity is
// 1 / ln(z / z0) (EN 1991-1-4, 4.4), and the means keep a part of it, by an exponential correlation.
void settle_gusts(const MeasuredWind& measured, const WindFacts& in_run, double scale,
                  Experiment& experiment) {
  WindSettings& wind = experiment.wind.settings;
  if (experiment.wind.intensity_is_given || measured.interval <= slowest_gusty_interval ||
      wind.speed * experiment.wind.scale == 0)
    return;
  const double intensity = 1 / max(std::log(wind.reference_height / wind.roughness_length), 2.0);
  const double speed = scale * in_run.mean_scalar_speed;
  const double eddies = max(measured.interval * speed / wind.length_scale, 1e-3);  // in one sample
  const double kept = 2 * (eddies + std::expm1(-eddies)) / square(eddies);
  wind.turbulence_intensity =
      min(intensity * std::sqrt(1 - kept) * speed / (wind.speed * experiment.wind.scale), 1.0);
}

WindHistory measured_history(Scene& scene) {
  WindSection& wind = scene.experiment.wind;
  const RunSection& run = scene.experiment.run;
  const MeasuredWind measured = read_wind_record(scene);
  fit_run_to(measured, scene);

  const double start = wind.file_start;
  const WindFacts in_run = facts_between(measured, start, start + run.duration);
  // Weather turns and changes over such a record, so its own mean says little of the run's.
  if (!wind.mean_over_is_given && measured.interval >= 60) wind.mean_over = MeanOver::run;
  const WindFacts mean = wind.mean_over == MeanOver::run ? in_run : facts_of(measured);
  warn_about(measured, mean, in_run, scene);
  const double scale = settle_scale(measured, mean, wind);
  settle_gusts(measured, in_run, scale, scene.experiment);
  settle_spin_up(scene);

  // A run is rounded to whole steps and frames, which may add a little at either end.
  const double margin = 1 + 1 / scene.experiment.record.rate;
  const auto [first, count] =
      samples_between(measured, start - run.spin_up.value() - margin, start + run.duration + margin);
  const auto to_mean_wind = Yaw<double>::by(-mean.heading);
  std::vector<double> times(count);
  std::vector<Vec3> velocities(count);
  for (std::size_t n = 0; n < count; ++n) {
    times[n] = measured.times[first + n] - start;
    velocities[n] = scale * to_mean_wind(measured.velocities[first + n]);
  }
  WindHistory history(std::move(times), std::move(velocities));
  if (mean.mean_speed > fastest_mean) {
    measured.refuse(fmt::format("its mean is {:.0f} m/s, but the limit is {:g}. Check wind.speed_units",
                                mean.mean_speed, fastest_mean));
  }
  if (history.peak_speed() > fastest_gust) {
    measured.refuse(
        fmt::format("scaled by {:.3g}, it reaches {:.0f} m/s, but the limit is {:g}. Lower wind.speed or "
                    "wind.scale",
                    scale, history.peak_speed(), fastest_gust));
  }
  return history;
}

}  // namespace

MeasuredWind read_wind_record(Scene& scene) {
  const WindSection& wind = scene.experiment.wind;
  MeasuredWind measured = read_measured_wind(wind.file, wind.reading);
  scene.inputs.push_back({wind.file, sha256_of(wind.file)});
  settle_height(measured, scene);
  return measured;
}

std::shared_ptr<const WindHistory> settle_weather(Scene& scene) {
  const WindSection& wind = scene.experiment.wind;
  const bool is_measured = !wind.file.empty();
  const bool scripted = wind.script != Script::steady;
  if (is_measured && scripted)
    refuse(scene, "the wind cannot follow both wind.file and wind.script. Leave one out");
  if (!is_measured && (wind.scale != 1 || wind.file_start != 0))
    refuse(scene, "wind.scale and wind.file_start need a record. Set wind.file, or leave them out");
  if (!scripted && wind.script_speed)
    scene.warnings.emplace_back("wind.script_speed does nothing without wind.script");
  if (!is_measured && !scripted) return nullptr;
  return std::make_shared<const WindHistory>(is_measured ? measured_history(scene) : scripted_wind(scene));
}

bool gets_made_gusts(const WindSection& wind) {
  return !wind.file.empty() && !wind.intensity_is_given &&
         read_measured_wind(wind.file, wind.reading).interval > slowest_gusty_interval;
}

Wind going_on_from(const Wind& earlier, const Wind& wind, double time,
                   std::shared_ptr<const WindHistory> history) {
  WindSettings settings = wind.settings();
  settings.head_start = earlier.settings().head_start +
                        (earlier.settings().convection_speed - settings.convection_speed) * time;
  return Wind(settings, std::move(history), earlier.sites());
}

double scripted_speed(const WindSection& wind) {
  return wind.script_speed.value_or(min(2 * wind.settings.speed, fastest_mean));
}

namespace {

constexpr double shortest_spin_up = 10;  // s
constexpr double longest_spin_up = 600;  // s

double speed_at(const WindSection& wind, double height) {
  return wind.scale * mean_speed(wind.settings, height);
}

// s for each half of the spin-up: the load rises through the first, and holds through the second. `scale` is
// that of a copy, whose time runs so much more slowly.
double half_for_tree(const Scene& scene, const Tree& tree, double scale, double shelter) {
  constexpr double tolerance = 0.02;      // of the load
  constexpr double resonant_share = 0.2;  // of a peak in gusts
  const WindSection& wind = scene.experiment.wind;
  const double crown = scale * bounds_of(tree.skeleton).high.z * 2 / 3;
  // Across the wind, the air damps half as much as along it.
  const double ratio = sway_damping_ratio(tree, wind.air_density, shelter * speed_at(wind, crown) / 2);
  const double rate = tree.sway.rate() / scale;
  const double decay = rate * min(ratio, 1 / (2 * ratio));
  const bool is_gusty = wind.settings.turbulence_intensity > 0 || !wind.file.empty();
  // The ramp's end leaves a swing of 12 / (rate half)^2, and the sway that gusts keep up has to build.
  const auto left_after = [&](double half) {
    return (min(12 / square(rate * half), 1.0) + (is_gusty ? resonant_share : 0)) * std::exp(-decay * half);
  };
  double half = shortest_spin_up / 2;
  while (half < longest_spin_up / 2 && left_after(half) > tolerance) half += 0.5;
  return half;
}

// The same for the air, which has to pass from the first thing in its way to the outlet.
double half_for_air(const Scene& scene) {
  // Of an endless canopy, whose air slows as the leaves drain it rather than as it is replaced.
  constexpr double heights_to_settle = 60;
  if (!scene.air.flow) return 0;
  const Bounds box = scene.air.flow->grid.bounds();
  const Bounds solid = contents_of(scene).solid;
  const double height =
      top_height(scene.stands) > 0 ? top_height(scene.stands) : max(solid.high.z - box.low.z, 0.0);
  const double speed = speed_at(scene.experiment.wind, height * 2 / 3);
  const double first = scene.land.terrain ? box.low.x : max(solid.low.x, box.low.x);
  const bool is_endless = is_periodic(scene.experiment.fluid.sides, 0);
  return speed > 0 ? (is_endless ? heights_to_settle * height : box.high.x - first) / speed : 0;
}

}  // namespace

void settle_spin_up(Scene& scene) {
  constexpr double within_stand = 0.3;  // of the open wind
  std::optional<double>& spin_up = scene.experiment.run.spin_up;
  if (spin_up) return;
  double half = half_for_air(scene);
  for (const Stand& stand : scene.stands) {
    const bool is_sheltered = scene.air.flow && stand.is_scattered && !forest_among(scene.stands).empty();
    const double scale = std::ranges::max(stand.copies, {}, &Placement::scale).scale;
    half = max(half, half_for_tree(scene, stand.tree, scale, is_sheltered ? within_stand : 1));
  }
  spin_up = clamp(std::ceil(2 * half), shortest_spin_up, longest_spin_up);
  if (2 * half <= longest_spin_up) return;
  scene.warnings.push_back(fmt::format(
      "the spin-up is cut to {:g} s, too short for this scene to settle. For more, set run.spin_up",
      longest_spin_up));
}

}  // namespace bough
