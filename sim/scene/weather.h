#pragma once

#include "sim/import/wind/measured_wind.h"
#include "sim/scene/scene.h"

namespace bough {

inline constexpr double fastest_mean = 120;  // m/s, the most that wind.speed takes
inline constexpr double fastest_gust = 200;  // m/s

// The record that wind.file names, which joins the scene's inputs and sets its wind.reference_height.
MeasuredWind read_wind_record(Scene& scene);

// The history of the experiment's wind, from its record or its script; null if the wind is steady. A record
// also settles the experiment's speed, height and gusts, and the run's duration and spin-up, where those were
// not given.
std::shared_ptr<const WindHistory> settle_weather(Scene& scene);

// Whether the wind follows a record that is too slow to hold its own gusts. It reads the record.
bool gets_made_gusts(const WindSection& wind);

// m/s to which a script takes the wind, whether that is given or not.
double scripted_speed(const WindSection& wind);

// That wind with a history, which may be null. Gusts that were frozen into the earlier one stay where they
// are at `time` (s), though they now travel at another speed.
Wind going_on_from(const Wind& earlier, const Wind& wind, double time,
                   std::shared_ptr<const WindHistory> history);

// Unless run.spin_up was given, sets it long enough for the slowest tree and the air to forget how they
// began. The scene must have its box, if it is to have one, and its wind.speed.
void settle_spin_up(Scene& scene);

}  // namespace bough
