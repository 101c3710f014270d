#include "sim/record/recorder.h"

#include <fmt/core.h>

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

Storm storm_of(const Experiment& experiment, const Air& air) {
  Storm storm{air.wind.settings(), air.to_tunnel.inverse()(Vec3{1, 0, 0}), experiment.storm.duration,
              air.density};
  double& intensity = storm.wind.turbulence_intensity;
  // A steady run, a record or a script does not make a storm steady, but a gustier site makes it gustier.
  intensity = experiment.storm.turbulence_intensity.value_or(
      max(intensity, WindSection{}.settings.turbulence_intensity));
  return storm;
}

std::vector<bool> pulled_copies(const Rope& rope, Stands stands, std::size_t stand) {
  std::vector<bool> pulled(stands[stand].copies.size());
  for (const Rope::Knot& knot : rope.knots) {
    if (knot.stand == stand) pulled[knot.copy] = true;
  }
  return pulled;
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
      winds_(scene.experiment.record.probes.size()) {
  const Experiment& experiment = scene.experiment;
  file_.set_integer(".", "format_version", recording_format);
  file_.set_text(".", "backend", std::string(name_of(backend)));
  file_.set_flag(".", "complete", false);
  file_.write("wind/probes/position", experiment.record.probes, "m");
  for (const Stand& stand : scene.stands) {
    stands_.emplace_back(file_, series_, spin_up_, stand,
                         simulation.observer().observation().stands[stands_.size()], scene.air,
                         experiment.model_wind());
  }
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
  for (std::size_t n = 0; n < stands_.size(); ++n) stands_[n].capture(observed.stands[n], weather, phases_);
  ++captured_;
}

void Recorder::commit() {
  for (std::size_t frame = frames(); frame < captured_; ++frame) {
    simulation_.read_probes(time_of(frame), winds_);
    probe_wind_.append<Vec3f>(winds_);
    time_.append_one(time_of(frame));
  }
  if (captured_ > 0) spin_up_.flush();
  series_.commit(captured_);
  if (volumes_) volumes_->capture(simulation_.time(), simulation_.flow());
}

std::vector<TimeSeries*> Recorder::all_series() {
  std::vector all{&spin_up_, &series_};
  if (volumes_) all.push_back(&volumes_->series());
  return all;
}

void Recorder::publish_as(const std::filesystem::path& output, bool with_every_frame) {
  if (with_every_frame) series_.flush();
  for (TimeSeries* series : all_series()) series->close();
  file_.share_as(output);
  for (TimeSeries* series : all_series()) series->reopen();
  output_ = output;
}

void Recorder::save_and_load(State& state) {
  state(captured_, stands_, volumes_);
  for (TimeSeries* series : all_series()) state(*series);
}

void Recorder::copy_frames_of(const hdf5::File& earlier) {
  for (TimeSeries* series : all_series()) series->copy_chunks_of(earlier);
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
  for (std::size_t n = 0; n < stands_.size(); ++n) {
    stands_[n].write_mean_poses(copy, simulation_.observer().mean_poses(n));
    if (frames() == 0) continue;
    stands_[n].write_loads(copy, simulation_.stand(n));
    stands_[n].write_breaking(copy, storm_of(scene_.experiment, scene_.air),
                              pulled_copies(scene_.rope, scene_.stands, n));
  }
  add_more(copy);
  if (!stopped_by.empty()) copy.set_text(".", "stopped_by", without_home(stopped_by));
  copy.set_flag(".", "complete", stopped_by.empty());
  copy.close();
  if (durable) wait_for_disk(draft);
  std::filesystem::rename(draft, output_);
}

}  // namespace bough
