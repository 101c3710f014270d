#pragma once

// The wind's volumes in a recording, under wind/volume.

#include "sim/record/series.h"
#include "sim/scene/scene.h"
#include "sim/step/tunnel.h"

namespace bough {

// Of the volumes that a scene's recording has.
AirSampler recorded_air(const Scene& scene, Backend backend);

class VolumeRecorder {
 public:
  VolumeRecorder(hdf5::File& file, const Scene& scene, Backend backend);

  // After each advance(): takes a volume if one is due.
  void capture(double now, const Flow* flow);

  TimeSeries& series() { return series_; }
  void save_and_load(State& state) { state(due_); }

 private:
  double rate_, due_ = 0;
  AirSampler sampler_;
  TimeSeries series_;
  TimeSeries::Dataset &time_, &velocity_;
};

class VolumeReader {
 public:
  // The file must outlive it.
  explicit VolumeReader(const hdf5::File& file);

  // s, rising. Empty if the recording has no volumes.
  const std::vector<double>& times() const { return times_; }
  WindVolume read(std::size_t index) const;

 private:
  const hdf5::File& file_;
  std::vector<double> times_;
  WindVolume shape_;  // with no velocities
};

}  // namespace bough
