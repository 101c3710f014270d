#pragma once

#include "sim/dynamics/storm.h"
#include "sim/record/layout.h"
#include "sim/record/series.h"
#include "sim/step/observer.h"

namespace bough {

// Records one stand: its motion, its loads, and the wind that the cheap models are to be told. That wind
// starts with the spin-up, so that a model with a state swings as the tree does when the recording starts.
class StandRecorder {
 public:
  // The stand, its tracking and the air must outlive it.
  StandRecorder(hdf5::File& file, TimeSeries& series, TimeSeries& spin_up, const Stand& stand,
                const Tracking& tracking, const Air& air, ModelWind model_wind);

  void capture_spin_up(const StandReading& reading) { capture_winds(spin_up_winds_, reading); }
  // `phases` has that of each of the wind's modes.
  void capture(const StandReading& reading, const Vec3f& weather,
               std::span<const std::complex<float>> phases);
  void save_and_load(State& state) { state(sums_, square_weather_); }

  // The summaries, once the series are closed. All but the mean poses need a frame. `pulled` has a flag for
  // each copy.
  void write_mean_poses(hdf5::File& file, const Pose& poses) const;
  void write_loads(hdf5::File& file, const StandDynamics& dynamics) const;
  void write_breaking(hdf5::File& file, const Storm& storm, const std::vector<bool>& pulled) const;

 private:
  // Null where there is no such wind.
  struct Winds {
    TimeSeries::Dataset *ambient, *local, *empty_tunnel;
  };
  // m^2/s^2, at one station over the recorded frames.
  struct Sums {
    double along_weather = 0, square_ambient = 0, square_local = 0;
  };

  Winds add_winds(TimeSeries& series, const std::string& prefix, ModelWind model_wind) const;
  static void capture_winds(const Winds& winds, const StandReading& reading);
  // What the recorded frames have shown of a copy's place in the wind. `nearest` has each segment's station.
  TreeExposure exposure(std::size_t copy, std::span<const int> nearest) const;

  const Stand& stand_;
  const Tracking& tracking_;
  const Air& air_;
  StandGroup group_;
  std::vector<int> leafy_;
  Winds spin_up_winds_, winds_;
  TimeSeries::Dataset *displacement_, *drag_, *base_moment_, *strain_, *top_wind_, *crown_gust_;
  TimeSeries::Dataset *joint_angle_ = nullptr, *flutter_phase_ = nullptr, *flutter_amplitude_ = nullptr;
  std::vector<std::complex<float>> crown_phasors_;  // m/s along the wind, of each mode
  std::vector<Sums> sums_;
  double square_weather_ = 0;
};

}  // namespace bough
