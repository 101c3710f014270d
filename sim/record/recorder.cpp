#include "sim/record/recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/config/named_files.h"
#include "sim/models/motion_model.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/record/output.h"
#include "sim/record/recording.h"
#include "sim/record/tree_description.h"
#include "sim/scene/air.h"
#include "sim/scene/weather.h"
#include "sim/step/orders.h"

namespace bough {

StandRecorder::StandRecorder(hdf5::File& file, TimeSeries& series, TimeSeries& spin_up, const Stand& stand,
                             const Tracking& tracking, const Air& air, ModelWind model_wind, bool can_tilt)
    : stand_(stand),
      tracking_(tracking),
      air_(air),
      group_(StandGroup::of(stand)),
      leafy_(leafy_segments(stand.tree)),
      spin_up_winds_(add_winds(spin_up, std::string(spin_up_prefix), model_wind)),
      winds_(add_winds(series, "", model_wind)) {
  const std::string path = group_.path();
  const std::string physics = group_.model(reference_model);
  const auto precision = stand.is_scattered ? TimeSeries::Precision::rounded : TimeSeries::Precision::full;
  describe_stand(file, stand);
  file.write(path + "/tracked", tracking.tips, "1");
  file.write(path + "/stations/segment", tracking.stations.segments(), "1");
  file.write(path + "/strain_height", tracking.strain_heights, "m");
  displacement_ =
      &series.add<Vec3f>(physics + "/displacement", group_.shape({tracking.tips.size()}), "m", precision);
  drag_ = &series.add<Vec3f>(path + "/drag", group_.shape(), "N", precision);
  base_moment_ = &series.add<Vec3f>(path + "/base_moment", group_.shape(), "N m", precision);
  strain_ =
      &series.add<float>(path + "/strain", group_.shape({tracking.strain_heights.size(), 2}), "1", precision);
  top_wind_ = &series.add<Vec3f>(path + "/top_wind", group_.shape(), "m/s", precision);
  if (can_tilt) root_tilt_ = &series.add<Vec3f>(path + "/root_tilt", group_.shape(), "rad", precision);
  crown_gust_ = &series.add<float>(path + "/crown_gust", {}, "m/s");
  const std::vector<Vec3> crown = crown_points(stand, air.to_tunnel);
  for (const GustMode& mode : air.wind.modes()) crown_phasors_.emplace_back(mode.phasor(crown)[0]);
  if (!tracking.poses) return;

  joint_angle_ = &series.add<Vec3f>(physics + "/joint_angle", group_.shape({stand.tree.linkage.links.size()}),
                                    "rad", TimeSeries::Precision::rounded);
  flutter_phase_ = &series.add<float>(path + "/leaves/flutter_phase", group_.shape({leafy_.size()}), "1",
                                      TimeSeries::Precision::rounded);
  flutter_amplitude_ = &series.add<float>(path + "/leaves/flutter_amplitude", group_.shape({leafy_.size()}),
                                          "rad", TimeSeries::Precision::rounded);
}

StandRecorder::Winds StandRecorder::add_winds(TimeSeries& series, const std::string& prefix,
                                              ModelWind model_wind) const {
  const auto add = [&](ModelWind wind) {
    return &series.add<Vec3f>(prefix + group_.station_wind(wind), group_.shape({tracking_.stations.size()}),
                              "m/s", TimeSeries::Precision::rounded);
  };
  return {add(ModelWind::ambient), air_.flow ? add(ModelWind::local) : nullptr,
          model_wind == ModelWind::empty_tunnel ? add(ModelWind::empty_tunnel) : nullptr};
}

void StandRecorder::capture_winds(const Winds& winds, const StandReading& reading) {
  winds.ambient->append(reading.ambient_wind);
  if (winds.local != nullptr) winds.local->append(reading.local_wind);
  if (winds.empty_tunnel != nullptr) winds.empty_tunnel->append(reading.ambient_wind);
}

void StandRecorder::capture(const StandReading& reading, std::span<const std::complex<float>> phases) {
  displacement_->append(reading.displacement);
  drag_->append(reading.drag);
  base_moment_->append(reading.base_moment);
  top_wind_->append(reading.top_wind);
  for (const Vec3f& strain : reading.strain) strain_->append_one(std::array{strain.x, strain.y});

  capture_winds(winds_, reading);
  if (root_tilt_ != nullptr) root_tilt_->append(reading.root_tilt);
  float gust = 0;
  for (std::size_t n = 0; n < phases.size(); ++n)
    gust += crown_phasors_[n].real() * phases[n].real() - crown_phasors_[n].imag() * phases[n].imag();
  crown_gust_->append_one(gust);
  if (!tracking_.poses) return;

  joint_angle_->append(reading.joint_angle);
  const std::span<float> flutter_phases = flutter_phase_->extend<float>(group_.copies * leafy_.size());
  const std::span<float> amplitudes = flutter_amplitude_->extend<float>(flutter_phases.size());
  for (std::size_t copy = 0, n = 0; copy < group_.copies; ++copy) {
    for (const int segment : leafy_) {
      const Vec3f& flutter = reading.flutter[copy * stand_.tree.skeleton.size() + segment];
      flutter_phases[n] = flutter.x;
      amplitudes[n++] = flutter.y;
    }
  }
}

void StandRecorder::write_mean_poses(hdf5::File& file, const Portion& copies,
                                     const std::vector<SegmentSummary>& segments) const {
  const Pose poses = column_of(segments, &SegmentSummary::mean_pose);
  write_each(file, group_, "/mean_pose/start", copies, column_of(poses, &SegmentPose::start), "m");
  write_each(file, group_, "/mean_pose/end", copies, column_of(poses, &SegmentPose::end), "m");
}

void StandRecorder::write_peak_stress(hdf5::File& file, const Portion& copies,
                                      const std::vector<SegmentSummary>& segments) {
  const std::vector<StressRatios> ratios = column_of(segments, &SegmentSummary::peak);
  for (std::size_t copy = 0; copy < copies.count; ++copy) {
    const auto own = Portion{copy, 1}.of(std::span(ratios), stand_.tree.skeleton.size());
    if (std::ranges::max(own, {}, &StressRatios::largest).largest() > 1) ++trees_past_strength_;
  }
  write_each(file, group_, "/peak_stress_ratio", copies, column_of(ratios, &StressRatios::bend), "1");
  write_each(file, group_, "/peak_twist_ratio", copies, column_of(ratios, &StressRatios::twist), "1");
}

void StandRecorder::write_loads(hdf5::File& file, const std::vector<double>& peak_moments) const {
  const double uprooting_moment = stand_.uprooting_moment();
  std::int64_t past_anchorage = 0;
  for (std::size_t copy = 0; copy < group_.copies; ++copy)
    past_anchorage += peak_moments[copy] > stand_.copies[copy].bulk() * uprooting_moment ? 1 : 0;
  file.set_integer(group_.path(), "trees_past_strength", trees_past_strength_);
  file.set_integer(group_.path(), "trees_past_anchorage", past_anchorage);

  const Loads loads = loads_in(file, group_, file.shape("time").front());
  for (const auto& [name, estimate] :
       {std::pair{"mean_drag", loads.mean_drag}, std::pair{"peak_base_moment", loads.peak_moment}}) {
    file.set_number(group_.path(), name, estimate.value);
    if (estimate.error)
      file.set_number(group_.path(), (name + std::string("_error")).c_str(), *estimate.error);
  }
}

void StandRecorder::write_critical_winds(hdf5::File& file, const Storm& storm,
                                         const std::vector<CriticalWinds>& winds) const {
  file.set_number(group_.path(), "storm_duration", storm.duration);
  file.set_number(group_.path(), "storm_turbulence_intensity", storm.wind.turbulence_intensity);
  write_critical_wind(file, "breaking", column_of(winds, &CriticalWinds::breaking));
  write_critical_wind(file, "uprooting", column_of(winds, &CriticalWinds::uprooting));
}

// The attributes are those of the copy that fails first.
void StandRecorder::write_critical_wind(hdf5::File& file, const std::string& kind,
                                        const std::vector<CriticalWind>& all) const {
  const std::string path = group_.path();
  const auto first = std::ranges::min_element(
      all, {}, [](const CriticalWind& own) { return own.speed.value_or(Bounds::far); });
  const auto write = [&](const char* part, const char* units, const auto& value) {
    const std::string name = kind + part;
    const auto or_nan = [&](const CriticalWind& own) { return own.speed ? value(own) : std::nan(""); };
    if (group_.is_scattered)
      file.write(fmt::format("{}/copies/{}", path, name), column_of(all, or_nan), units);
    if (first->speed) file.set_number(path, name.c_str(), value(*first));
  };
  write("_speed", "m/s", [](const CriticalWind& own) { return own.speed.value(); });
  write("_speed_error", "m/s", [](const CriticalWind& own) { return own.error; });
  if (kind == "breaking") write("_height", "m", [](const CriticalWind& own) { return own.height; });
  if (!first->note.empty()) file.set_text(path, (kind + "_note").c_str(), first->note);
  if (first->speed && group_.is_scattered)
    file.set_integer(path, (kind + "_copy").c_str(), first - all.begin());
}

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
  describe_land(file_, scene.land, scene.air, outline_of(experiment, scene.stands, scene.land).wake);
  if (experiment.record.volume_rate > 0) volumes_.emplace(file_, scene, backend);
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
  state(captured_, volumes_);
  for (TimeSeries* series : all_series()) state(*series);
}

void Recorder::copy_frames_of(const hdf5::File& earlier) {
  for (TimeSeries* series : all_series()) series->copy_chunks_of(earlier);
}

void Recorder::write_summaries(hdf5::File& file) {
  const auto write_segments = [&](std::size_t stand, const Portion& copies, const auto& segments) {
    stands_[stand].write_mean_poses(file, copies, segments);
    if (frames() > 0) stands_[stand].write_peak_stress(file, copies, segments);
  };
  const std::vector<StandSummary> summaries = lead(simulation_.ranks(), Order::summarise, [&] {
    return summarise(simulation_, scene_, frames() > 0, write_segments);
  });
  const Storm storm = storm_of(scene_.experiment, scene_.air);
  for (std::size_t n = 0; n < summaries.size(); ++n) {
    stands_[n].write_loads(file, summaries[n].peak_moments);
    stands_[n].write_critical_winds(file, storm, summaries[n].winds);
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
