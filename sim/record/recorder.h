#pragma once

#include "sim/record/failure_record.h"
#include "sim/record/stand_recorder.h"
#include "sim/record/volume_record.h"
#include "sim/step/exposure.h"
#include "sim/step/simulation.h"

namespace bough {

// Writes a simulation's recording.
class Recorder {
 public:
  // The simulation must have an Observation of the scene's record.
  Recorder(hdf5::File file, const Scene& scene, Simulation& simulation, Backend backend);

  void capture(const Observed& observed);
  // After each advance(), once the air has caught up: adds the probes to those frames, which makes them
  // whole.
  void commit();
  // Closes the recording, and adds the summaries and what `add_more` writes. So that no kill can harm it,
  // that is done to a copy at `draft`, which then replaces it. `stopped_by` says why a run ended early, and
  // is empty if it did not. `add_more` may end the simulation.
  void finish(const std::string& stopped_by, const std::filesystem::path& draft, bool durable,
              const std::function<void(hdf5::File&)>& add_more);

  // Gives the file its name. `with_every_frame` first writes those that wait for their chunk to fill.
  void publish_as(const std::filesystem::path& output, bool with_every_frame);

  // After commit(). Once it is loaded, the frames that had been written must be copied.
  void save_and_load(State& state);
  void copy_frames_of(const hdf5::File& earlier);

  std::size_t chunk_frames() const { return chunk_frames_; }
  std::size_t frames() const { return series_.frames(); }

 private:
  double time_of(std::size_t frame) const;
  std::vector<TimeSeries*> all_series();
  void write_summaries(hdf5::File& file) const;

  Simulation& simulation_;
  const Scene& scene_;
  hdf5::File file_;
  std::filesystem::path output_;
  std::size_t chunk_frames_;
  TimeSeries series_, spin_up_;
  TimeSeries::Dataset &time_, &probe_wind_, &weather_, &spin_up_weather_;
  std::vector<StandRecorder> stands_;
  std::vector<std::complex<float>> phases_;  // of the wind's modes
  ExposureMeter exposure_;
  std::optional<FailureRecorder> failures_;
  std::optional<VolumeRecorder> volumes_;
  std::vector<Vec3f> winds_;
  std::size_t captured_ = 0;
};

}  // namespace bough
