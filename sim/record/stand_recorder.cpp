#include "sim/record/stand_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/models/motion_model.h"
#include "sim/record/layout.h"
#include "sim/record/recording.h"
#include "sim/record/tree_description.h"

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

void StandRecorder::write_mean_poses(hdf5::File& file, const Pose& poses) const {
  const hdf5::Shape shape = group_.shape({stand_.tree.skeleton.size()});
  file.write(group_.path() + "/mean_pose/start", column_of(poses, &SegmentPose::start), shape, "m");
  file.write(group_.path() + "/mean_pose/end", column_of(poses, &SegmentPose::end), shape, "m");
}

void StandRecorder::write_loads(hdf5::File& file, const StandDynamics& dynamics,
                                std::span<const double> peak_moments) const {
  const double uprooting_moment = stand_.uprooting_moment();
  std::vector<StressRatios> ratios;
  std::int64_t past_strength = 0;
  std::int64_t past_anchorage = 0;
  for (std::size_t copy = 0; copy < group_.copies; ++copy) {
    const std::vector<StressRatios> own = dynamics.peak_stress_ratios(copy);
    ratios.insert(ratios.end(), own.begin(), own.end());
    if (std::ranges::max(own, {}, &StressRatios::largest).largest() > 1) ++past_strength;
    if (peak_moments[copy] > stand_.copies[copy].bulk() * uprooting_moment) ++past_anchorage;
  }
  const hdf5::Shape shape = group_.shape({stand_.tree.skeleton.size()});
  file.write(group_.path() + "/peak_stress_ratio", column_of(ratios, &StressRatios::bend), shape, "1");
  file.write(group_.path() + "/peak_twist_ratio", column_of(ratios, &StressRatios::twist), shape, "1");
  file.set_integer(group_.path(), "trees_past_strength", past_strength);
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

}  // namespace bough
