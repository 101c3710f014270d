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
                const Tracking& tracking, const Air& air, ModelWind model_wind, bool can_tilt);

  void capture_spin_up(const StandReading& reading) { capture_winds(spin_up_winds_, reading); }
  // `phases` has that of each of the wind's modes.
  void capture(const StandReading& reading, std::span<const std::complex<float>> phases);

  // The summaries, once the series are closed. All but the mean poses need a frame. The lists are by copy.
  void write_mean_poses(hdf5::File& file, const Pose& poses) const;
  void write_loads(hdf5::File& file, const StandDynamics& dynamics,
                   std::span<const double> peak_moments) const;
  void write_critical_winds(hdf5::File& file, const Storm& storm,
                            const std::vector<CriticalWinds>& winds) const;

 private:
  // Null where there is no such wind.
  struct Winds {
    TimeSeries::Dataset *ambient, *local, *empty_tunnel;
  };

  Winds add_winds(TimeSeries& series, const std::string& prefix, ModelWind model_wind) const;
  static void capture_winds(const Winds& winds, const StandReading& reading);
  void write_critical_wind(hdf5::File& file, const std::string& kind,
                           const std::vector<CriticalWind>& all) const;

  const Stand& stand_;
  const Tracking& tracking_;
  const Air& air_;
  StandGroup group_;
  std::vector<int> leafy_;
  Winds spin_up_winds_, winds_;
  TimeSeries::Dataset *displacement_, *drag_, *base_moment_, *strain_, *top_wind_, *crown_gust_;
  TimeSeries::Dataset *root_tilt_ = nullptr, *joint_angle_ = nullptr, *flutter_phase_ = nullptr,
                      *flutter_amplitude_ = nullptr;
  std::vector<std::complex<float>> crown_phasors_;  // m/s along the wind, of each mode
};

}  // namespace bough
