#include "sim/fit/training.h"

#include "core/cpu.h"
#include "sim/models/mean_pose.h"
#include "sim/scene/weather.h"

namespace bough {
namespace {

std::size_t lead_in_of(const Timing& timing, double rate) {
  return 1 + static_cast<std::size_t>(timing.time_at(timing.spin_up_steps) * rate + 1e-6);
}

// Of each tree, over all episodes.
std::size_t snapshot_count(Stands stands) {
  constexpr std::size_t segment_snapshots = 10'000'000;
  return clamp<std::size_t>(segment_snapshots / max<std::size_t>(segment_count(stands), 1), 100, 800);
}

// Notes down one tree in one episode.
class EpisodeLog {
 public:
  EpisodeLog(const Timing& timing, double rate, const Tree& tree, const Tracking& tracking,
             std::size_t snapshot_stride)
      : snapshot_stride_(snapshot_stride), kinematics_(tree.linkage) {
    episode_.lead_in = lead_in_of(timing, rate);
    episode_.wind.reserve(training_frames(timing, rate) * tracking.stations.size());
    episode_.tips.reserve(timing.frames * tracking.tips.size());
    episode_.wind.resize(tracking.stations.size());
  }

  void add(std::int64_t frame, const StandReading& reading, ModelWind kind, const Vec3f& weather) {
    episode_.weather.insert(episode_.weather.end(), episode_.weather.empty() ? 2 : 1, weather);
    episode_.wind.insert(episode_.wind.end(), reading.wind(kind).begin(), reading.wind(kind).end());
    if (frame < 0) return;
    episode_.tips.insert(episode_.tips.end(), reading.displacement.begin(), reading.displacement.end());
    if (frame % snapshot_stride_ == 0) snapshots_.push_back(kinematics_.pose(reading.joint_angle));
  }

  // Of this one episode, with only the pose of its bend.
  TrainingData finish(Pose mean) && {
    return {0, {std::move(episode_)}, std::move(snapshots_), {std::move(mean)}};
  }

 private:
  std::size_t snapshot_stride_;
  Kinematics kinematics_;
  Episode episode_;
  std::vector<Pose> snapshots_;
};

TrainingData joined(std::vector<TrainingData> parts, double dt, std::size_t stations,
                    const std::vector<int>& tips) {
  TrainingData training{.dt = dt, .bend = {.wind = std::vector<Vec3f>(stations)}};
  PoseAverage pose(parts.front().bend.pose.size());
  for (TrainingData& part : parts) {
    training.episodes.push_back(std::move(part.episodes.front()));
    std::ranges::move(part.snapshots, std::back_inserter(training.snapshots));
    pose.add(part.bend.pose);
  }
  WindAverage wind(stations);
  for (std::size_t episode = 0; episode < parts.size(); ++episode) {
    for (std::size_t frame = training.lead_in(); frame < training.frames(); ++frame)
      wind.add(training.input(episode, frame));
  }
  training.bend = wind.bend(pose.mean(), tips);
  return training;
}

}  // namespace

std::vector<TrainingData> simulate_training_data(const Scene& scene, Backend backend,
                                                 std::span<const std::uint64_t> seeds,
                                                 Observation observation,
                                                 const std::function<void()>& after_frame) {
  const std::size_t trees = scene.stands.size();
  const ModelWind kind = scene.experiment.model_wind();
  observation.ambient_winds = kind != ModelWind::local;
  for (Tracking& tracking : observation.stands) tracking.poses = true;

  std::vector<std::vector<TrainingData>> parts(trees, std::vector<TrainingData>(seeds.size()));
  const auto run_episode = [&](std::size_t episode) {
    const Scene own = with_seed(scene, seeds[episode]);
    Simulation simulation(own, backend, observation);
    std::vector<EpisodeLog> logs;
    logs.reserve(trees);
    const std::size_t stride = 1 + seeds.size() * own.timing.frames / snapshot_count(own.stands);
    for (std::size_t n = 0; n < trees; ++n)
      logs.emplace_back(own.timing, own.experiment.record.rate, own.stands[n].tree, observation.stands[n],
                        stride);
    simulation.run_to_end([&](const Observed& observed) {
      const Vec3f weather = weather_at(own.experiment, own.air.wind, observed.time);
      for (std::size_t n = 0; n < trees; ++n) logs[n].add(observed.frame, observed.stands[n], kind, weather);
      after_frame();
    });
    for (std::size_t n = 0; n < trees; ++n)
      parts[n][episode] = std::move(logs[n]).finish(simulation.observer().mean_poses(n));
  };
  // A solver uses every thread itself, and much memory.
  if (scene.air.flow) {
    for (std::size_t episode = 0; episode < seeds.size(); ++episode) run_episode(episode);
  } else {
    in_parallel(seeds.size(), run_episode);
  }

  std::vector<TrainingData> trainings;
  trainings.reserve(trees);
  for (std::size_t n = 0; n < trees; ++n)
    trainings.push_back(joined(std::move(parts[n]), 1 / scene.experiment.record.rate,
                               observation.stands[n].stations.size(), observation.stands[n].tips));
  return trainings;
}

std::size_t training_frames(const Timing& timing, double rate) {
  return lead_in_of(timing, rate) + timing.frames;
}

std::size_t training_bytes(Stands stands, const Timing& timing, const RecordSection& record,
                           std::size_t episodes) {
  constexpr std::size_t working_points = 150;  // as much as the modal fit keeps for each frame
  std::size_t points = working_points;
  for (const Stand& stand : stands) {
    const auto segments = std::ssize(stand.tree.skeleton);
    points += min<std::int64_t>(record.tips, segments) + min<std::int64_t>(record.wind_points, segments);
  }
  return episodes * training_frames(timing, record.rate) * points * sizeof(Vec3f) +
         2 * snapshot_count(stands) * segment_count(stands) * sizeof(SegmentPose);
}

}  // namespace bough
