#include "sim/record/recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/config/named_files.h"
#include "sim/record/land_record.h"
#include "sim/record/output.h"
#include "sim/scene/obstacles.h"
#include "sim/scene/weather.h"

namespace bough {
namespace {

// As many as keep the frames that wait in memory to a few tens of MB.
std::size_t frames_per_chunk(Stands stands, const Observation& observation) {
  constexpr std::size_t vector_frames = 1 << 20;
  std::size_t vectors = 0;
  for (std::size_t n = 0; n < stands.size(); ++n) {
    const Tracking& own = observation.stands[n];
    vectors += stands[n].copies.size() * (4 + own.tips.size() + 2 * own.stations.size()) +
               (own.poses ? stands[n].segments() : 0);
  }
  std::size_t frames = longest_chunk;
  while (frames > 1 && frames * vectors > vector_frames) frames /= 2;
  return frames;
}

}  // namespace

Recorder::Recorder(hdf5::File file, const Scene& scene, Simulation& simulation, Backend backend)
    : simulation_(simulation),
      scene_(scene),
      file_(std::move(file)),
      chunk_frames_(frames_per_chunk(scene.stands, simulation.observer().observation())),
      series_(file_, chunk_frames_),
      spin_up_(file_, chunk_frames_),
      time_(series_.add<double>("time", {}, "s")),
      probe_wind_(series_.add<Vec3f>("wind/probes/velocity", {scene.experiment.record.probes.size()}, "m/s")),
      weather_(series_.add<Vec3f>("wind/weather", {}, "m/s")),
      spin_up_weather_(spin_up_.add<Vec3f>(std::string(spin_up_prefix) + "wind/weather", {}, "m/s")),
      phases_(scene.stands.empty() ? 0 : scene.air.wind.modes().size()),
      exposure_(scene.stands, simulation.observer().observation(), scene.air),
      winds_(scene.experiment.record.probes.size()) {
  const Experiment& experiment = scene.experiment;
  file_.set_integer(".", "format_version", recording_format);
  file_.set_text(".", "backend", std::string(name_of(backend)));
  file_.set_flag(".", "complete", false);
  file_.write("wind/probes/position", experiment.record.probes, "m");
  for (const Stand& stand : scene.stands) {
    stands_.emplace_back(file_, series_, spin_up_, stand,
                         simulation.observer().observation().stands[stands_.size()], scene.air,
                         experiment.model_wind(), experiment.damage.uprooting);
  }
  if (experiment.damage.can_fail()) failures_.emplace(file_, experiment.damage);
  const Bounds wake = outline_of(experiment, scene.stands, scene.land).wake;
  describe_land(file_, scene.land, scene.air, wake);
  if (experiment.record.volume_rate > 0)
    volumes_.emplace(file_, experiment.record, scene.air, scene.land, wake, backend);
  file_.flush();
}

double Recorder::time_of(std::size_t frame) const {
  return static_cast<double>(frame) / scene_.experiment.record.rate;
}

void Recorder::capture(const Observed& observed) {
  if (observed.frame >= scene_.timing.frames) return;
  const Wind& wind = scene_.air.wind;
  const Vec3f weather = weather_at(scene_.experiment, wind, observed.time);
  if (observed.frame < 0) {
    spin_up_weather_.append_one(weather);
    for (std::size_t n = 0; n < stands_.size(); ++n) stands_[n].capture_spin_up(observed.stands[n]);
    return spin_up_.commit(spin_up_.frames() + 1);
  }
  weather_.append_one(weather);
  for (std::size_t n = 0; n < phases_.size(); ++n)
    phases_[n] =
        std::polar(1.0, -wind.modes()[n].wavevector.x * wind.settings().convection_speed * observed.time);
  for (std::size_t n = 0; n < stands_.size(); ++n) stands_[n].capture(observed.stands[n], phases_);
  exposure_.add(observed, weather);
  ++captured_;
}

void Recorder::commit() {
  for (std::size_t frame = frames(); frame < captured_; ++frame) {
    simulation_.read_probes(time_of(frame), winds_);
    probe_wind_.append<Vec3f>(winds_);
    time_.append_one(time_of(frame));
  }
  if (captured_ > 0) spin_up_.flush();
  if (failures_) {
    failures_->capture(simulation_.failures());
    // No frame reaches the disk before the failures that it shows.
    if (captured_ / chunk_frames_ > frames() / chunk_frames_)
      std::ranges::for_each(failures_->series(), &TimeSeries::flush);
  }
  series_.commit(captured_);
  if (volumes_) volumes_->capture(simulation_.time(), simulation_.flow());
}

std::vector<TimeSeries*> Recorder::all_series() {
  std::vector all{&spin_up_, &series_};
  if (volumes_) all.push_back(&volumes_->series());
  if (failures_) std::ranges::copy(failures_->series(), std::back_inserter(all));
  return all;
}

void Recorder::publish_as(const std::filesystem::path& output, bool with_every_frame) {
  if (with_every_frame && failures_) std::ranges::for_each(failures_->series(), &TimeSeries::flush);
  if (with_every_frame) series_.flush();
  for (TimeSeries* series : all_series()) series->close();
  file_.share_as(output);
  for (TimeSeries* series : all_series()) series->reopen();
  output_ = output;
}

void Recorder::save_and_load(State& state) {
  state(captured_, exposure_, volumes_);
  for (TimeSeries* series : all_series()) state(*series);
}

void Recorder::copy_frames_of(const hdf5::File& earlier) {
  for (TimeSeries* series : all_series()) series->copy_chunks_of(earlier);
}

void Recorder::write_summaries(hdf5::File& file) const {
  for (std::size_t n = 0; n < stands_.size(); ++n)
    stands_[n].write_mean_poses(file, simulation_.observer().mean_poses(n));
  if (frames() == 0) return;
  const Storm storm = storm_of(scene_.experiment, scene_.air);
  const bool is_intact = simulation_.failures().failures().empty() && scene_.rope.knots.empty();
  std::vector<std::vector<CriticalWinds>> winds =
      exposure_.critical_winds(storm, scene_.experiment.damage, is_intact);
  const CriticalWind pulled{.note = "the tree was pulled"};
  for (const Rope::Knot& knot : scene_.rope.knots) winds[knot.stand][knot.copy] = {pulled, pulled};
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    std::vector<double> peaks(winds[n].size());
    for (std::size_t copy = 0; copy < peaks.size(); ++copy) peaks[copy] = exposure_.peak_moment(n, copy);
    stands_[n].write_loads(file, simulation_.stand(n), peaks);
    stands_[n].write_critical_winds(file, storm, winds[n]);
  }
}

void Recorder::finish(const std::string& stopped_by, const std::filesystem::path& draft, bool durable,
                      const std::function<void(hdf5::File&)>& add_more) {
  for (TimeSeries* series : all_series()) {
    series->flush();
    series->close();
  }
  const bool has_nothing_to_add = stands_.empty() && stopped_by.empty();
  if (has_nothing_to_add) file_.set_flag(".", "complete", true);
  file_.close();
  if (has_nothing_to_add) return;

  std::error_code failure;
  if (!std::filesystem::copy_file(output_, draft, failure))
    throw RunError(
        fmt::format("{}: cannot make the copy that finishes it ({})", output_.string(), failure.message()));
  hdf5::File copy = hdf5::File::reopen(draft);
  write_summaries(copy);
  add_more(copy);
  if (!stopped_by.empty()) copy.set_text(".", "stopped_by", without_home(stopped_by));
  copy.set_flag(".", "complete", stopped_by.empty());
  copy.close();
  if (durable) wait_for_disk(draft);
  std::filesystem::rename(draft, output_);
}

}  // namespace bough
