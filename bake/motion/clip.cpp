#include "bake/motion/clip.h"

#include <fmt/core.h>

#include "core/cpu.h"
#include "core/error.h"
#include "sim/step/simulation.h"

namespace bough {

Clip::Clip(const Scene& scene, double duration, Backend backend, const std::function<void(double)>& progress)
    : scene_(scene), frames_(std::lround(duration * rate())) {
  constexpr std::size_t fewest_frames = 4;
  constexpr std::size_t most_frames = 8191;  // and a row for the rest pose makes the tallest texture
  const Timing& timing = scene.timing;
  std::size_t links = 0;
  for (const Stand& stand : scene.stands) links += stand.tree.linkage.links.size();
  const std::size_t most =
      min(most_frames, cpu::available_memory() / (2 * max<std::size_t>(links, 1) * sizeof(Vec3f)));
  if (frames_ < fewest_frames || frames_ > most) {
    throw InputError(fmt::format(
        "{}: the loop would have {} frames, but needs from {} to {}. Change bake.duration or record.rate",
        scene.experiment.source.string(), frames_, fewest_frames, most));
  }
  require_memory(scene, backend);
  faded_ = static_cast<std::size_t>(timing.frames) - frames_;

  const Tracking poses{.poses = true};
  Simulation simulation(scene, backend,
                        Observation{rate(), std::vector(scene.stands.size(), poses), false, false});
  simulation.run_to_end([&](const Observed& observed) {
    progress(timing.progress_at(simulation.step()));
    if (observed.frame < 0) return;
    Angles& angles = angles_.emplace_back();
    angles.reserve(links);
    for (const StandReading& stand : observed.stands)
      angles.insert(angles.end(), stand.joint_angle.begin(), stand.joint_angle.end());
  });
  fade_end_into_start();
}

Clip::Angles Clip::mean_angles() const {
  Angles mean(angles_.front().size());
  for (const Angles& frame : angles_) {
    for (std::size_t n = 0; n < mean.size(); ++n) mean[n] += frame[n] / static_cast<float>(angles_.size());
  }
  return mean;
}

// A twig that has swung into line with the wind swings no wider, so each joint keeps to its own bend's
// growth.
Clip Clip::in_gale(const std::array<Angles, 2>& steady_angles, double most_sway) const {
  const auto& [steady, bent] = steady_angles;
  const Angles mean = mean_angles();
  Clip gale = *this;
  for (Angles& frame : gale.angles_) {
    for (std::size_t n = 0; n < frame.size(); ++n) {
      const auto growth = clamp<double>(norm(bent[n]) / max(norm(steady[n]), 1e-12F), 1, max(most_sway, 1.0));
      frame[n] = bent[n] + static_cast<float>(growth) * (frame[n] - mean[n]);
    }
  }
  return gale;
}

// The joints' angles are blended, so no wood stretches. Two motions that are unrelated would partly cancel,
// so the weights are raised until the sway about the mean keeps its size.
void Clip::fade_end_into_start() {
  const std::size_t links = angles_.front().size();
  const Angles mean = mean_angles();
  double shared = 0;
  double power = 0;
  for (std::size_t frame = 0; frame < faded_; ++frame) {
    for (std::size_t n = 0; n < links; ++n) {
      const Vec3f start = angles_[frame][n] - mean[n];
      const Vec3f end = angles_[frames_ + frame][n] - mean[n];
      shared += 2 * dot(start, end);
      power += dot(start, start) + dot(end, end);
    }
  }
  const double correlation = power > 0 ? max(shared / power, 0.0) : 1;

  for (std::size_t frame = 0; frame < faded_; ++frame) {
    const double rising = square(std::sin(pi / 2 * static_cast<double>(frame) / static_cast<double>(faded_)));
    const double size = std::sqrt(1 - 2 * (1 - correlation) * rising * (1 - rising));
    const auto of_start = static_cast<float>(rising / size);
    const auto of_end = static_cast<float>((1 - rising) / size);
    for (std::size_t n = 0; n < links; ++n) {
      Vec3f& angle = angles_[frame][n];
      angle = mean[n] + of_start * (angle - mean[n]) + of_end * (angles_[frames_ + frame][n] - mean[n]);
    }
  }
  angles_.resize(frames_);
}

TurnedPose turned_pose(Stands stands, std::span<const Vec3f> angles) {
  TurnedPose whole;
  std::span<const Vec3f> rest = angles;
  for (const Stand& stand : stands) {
    const Tree& tree = stand.tree;
    Kinematics kinematics(tree.linkage);
    const Pose& pose = kinematics.pose(rest.first(tree.linkage.links.size()));
    rest = rest.subspan(tree.linkage.links.size());
    whole.pose.insert(whole.pose.end(), pose.begin(), pose.end());
    for (const int link : tree.linkage.link_of_segment) {
      const auto& [x, y, z] = kinematics.turn_of(link);
      whole.turns.push_back(
          Quaternion::of(Mat3{x.as<double>(), y.as<double>(), z.as<double>()} + Mat3::diagonal(1)));
    }
  }
  return whole;
}

}  // namespace bough
