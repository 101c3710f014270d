#pragma once

#include "sim/dynamics/storm.h"
#include "sim/record/failure_record.h"
#include "sim/record/layout.h"
#include "sim/record/series.h"
#include "sim/record/volume_record.h"
#include "sim/step/exposure.h"
#include "sim/step/observer.h"
#include "sim/step/summary.h"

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

  // The summaries, once the series are closed, and in this order. All but the mean poses need a frame.
  void write_mean_poses(hdf5::File& file, const Portion& copies,
                        const std::vector<SegmentSummary>& segments) const;
  void write_peak_stress(hdf5::File& file, const Portion& copies,
                         const std::vector<SegmentSummary>& segments);
  void write_loads(hdf5::File& file, const std::vector<double>& peak_moments) const;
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
  std::int64_t trees_past_strength_ = 0;
};

// Writes a simulation's recording.
class Recorder {
 public:
  // The simulation must have an Observation of the scene's [record] keys, measure its exposure, and have
  // taken no step. Of several ranks, only the first records.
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
  void write_summaries(hdf5::File& file);

  Simulation& simulation_;
  const Scene& scene_;
  hdf5::File file_;
  std::filesystem::path output_;
  std::size_t chunk_frames_;
  TimeSeries series_, spin_up_;
  TimeSeries::Dataset &time_, &probe_wind_, &weather_, &spin_up_weather_;
  std::vector<StandRecorder> stands_;
  std::vector<std::complex<float>> phases_;  // of the wind's modes
  std::optional<FailureRecorder> failures_;
  std::optional<VolumeRecorder> volumes_;
  std::vector<Vec3f> winds_;
  std::size_t captured_ = 0;
};

}  // namespace bough
