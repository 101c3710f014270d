#include "sim/record/stand_recorder.h"

#include <algorithm>

#include "sim/models/motion_model.h"
#include "sim/record/layout.h"
#include "sim/record/recording.h"
#include "sim/record/tree_description.h"

namespace bough {

StandRecorder::StandRecorder(hdf5::File& file, TimeSeries& series, TimeSeries& spin_up, const Stand& stand,
                             const Tracking& tracking, const Air& air, ModelWind model_wind)
    : stand_(stand),
      tracking_(tracking),
      air_(air),
      group_(StandGroup::of(stand)),
      leafy_(leafy_segments(stand.tree)),
      spin_up_winds_(add_winds(spin_up, std::string(spin_up_prefix), model_wind)),
      winds_(add_winds(series, "", model_wind)),
      sums_(air.flow ? stand.copies.size() * tracking.stations.size() : 0) {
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

void StandRecorder::capture(const StandReading& reading, const Vec3f& weather,
                            std::span<const std::complex<float>> phases) {
  displacement_->append(reading.displacement);
  drag_->append(reading.drag);
  base_moment_->append(reading.base_moment);
  top_wind_->append(reading.top_wind);
  for (const Vec3f& strain : reading.strain) strain_->append_one(std::array{strain.x, strain.y});

  capture_winds(winds_, reading);
  square_weather_ += dot(weather, weather);
  for (std::size_t n = 0; n < sums_.size(); ++n) {
    sums_[n].along_weather += dot(reading.ambient_wind[n], weather);
    sums_[n].square_ambient += dot(reading.ambient_wind[n], reading.ambient_wind[n]);
    sums_[n].square_local += dot(reading.local_wind[n], reading.local_wind[n]);
  }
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

void StandRecorder::write_loads(hdf5::File& file, const StandDynamics& dynamics) const {
  std::vector<float> ratios;
  for (std::size_t copy = 0; copy < group_.copies; ++copy)
    std::ranges::copy(dynamics.peak_stress_ratios(copy), std::back_inserter(ratios));
  file.write(group_.path() + "/peak_stress_ratio", ratios, group_.shape({stand_.tree.skeleton.size()}), "1");

  const Loads loads = loads_in(file, group_, file.shape("time").front());
  for (const auto& [name, estimate] :
       {std::pair{"mean_drag", loads.mean_drag}, std::pair{"peak_base_moment", loads.peak_moment}}) {
    file.set_number(group_.path(), name, estimate.value);
    if (estimate.error)
      file.set_number(group_.path(), (name + std::string("_error")).c_str(), *estimate.error);
  }
}

// Both winds have the same gusts, so their ratio holds little of the run's chance.
TreeExposure StandRecorder::exposure(std::size_t copy, std::span<const int> nearest) const {
  const Placement& own = stand_.copies[copy];
  const bool is_steered = air_.flow && (air_.flow->land || !air_.flow->blocks.empty());
  TreeExposure exposure{.speed = air_.wind.settings().speed};
  for (std::size_t n = 0; n < nearest.size(); ++n) {
    const Sums sums = air_.flow ? sums_[copy * tracking_.stations.size() + nearest[n]] : Sums{};
    const double height = own.base.z - own.ground + own.placed(stand_.tree.skeleton[n].middle()).z;
    exposure.site.push_back(is_steered && square_weather_ > 0 ? std::abs(sums.along_weather) / square_weather_
                                                              : air_.wind.profile_scale(height));
    if (air_.empty_flow && exposure.speed > 0)
      exposure.shelter.push_back(sums.square_ambient > 0 ? std::sqrt(sums.square_local / sums.square_ambient)
                                                         : 1);
  }
  return exposure;
}

// The attributes are those of the copy that breaks first.
void StandRecorder::write_breaking(hdf5::File& file, const Storm& storm,
                                   const std::vector<bool>& pulled) const {
  std::vector<int> nearest;
  for (const Cylinder& segment : stand_.tree.skeleton)
    nearest.push_back(tracking_.stations.nearest(segment.middle()));
  std::vector<Breaking> all(pulled.size());
  if (std::ranges::count(pulled, false) > 0)
    all = estimate_breaking(stand_, storm, [&](std::size_t copy) { return exposure(copy, nearest); });
  for (std::size_t n = 0; n < all.size(); ++n) {
    if (pulled[n]) all[n] = {.note = "the tree was pulled"};
    if (all[n].note.empty() && air_.empty_flow && air_.wind.settings().speed == 0)
      all[n].note = "wind.speed is 0, so its shelter is not known and is left out";
  }

  const std::string path = group_.path();
  if (group_.is_scattered) {
    const Columns copies(file, path + "/copies", all, {});
    const double none = std::nan("");
    copies.write("breaking_speed", [&](const Breaking& own) { return own.speed.value_or(none); }, "m/s");
    copies.write(
        "breaking_speed_error", [&](const Breaking& own) { return own.speed ? own.error : none; }, "m/s");
    copies.write("breaking_height", [&](const Breaking& own) { return own.speed ? own.height : none; }, "m");
  }
  const auto first =
      std::ranges::min_element(all, {}, [](const Breaking& own) { return own.speed.value_or(Bounds::far); });
  file.set_number(path, "storm_duration", storm.duration);
  file.set_number(path, "storm_turbulence_intensity", storm.wind.turbulence_intensity);
  if (!first->note.empty()) file.set_text(path, "breaking_note", first->note);
  if (!first->speed) return;
  file.set_number(path, "breaking_speed", *first->speed);
  file.set_number(path, "breaking_speed_error", first->error);
  file.set_number(path, "breaking_height", first->height);
  if (group_.is_scattered) file.set_integer(path, "breaking_copy", first - all.begin());
}

}  // namespace bough
