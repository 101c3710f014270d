#include "sim/record/replay.h"

#include <algorithm>

#include "sim/motion/bend_average.h"
#include "sim/record/frame_reader.h"

namespace bough {
namespace {

std::vector<int> read_segments(const hdf5::File& file, const Tree& tree, const char* name) {
  const std::string path = tree_path(tree.name) + name;
  std::vector<int> segments = file.read_all<int>(path);
  if (segments.empty() || std::ranges::min(segments) < 0 ||
      std::ranges::max(segments) >= std::ssize(tree.skeleton))
    file.refuse(path, "must list some of the tree's segments");
  return segments;
}

}  // namespace

Replay::Replay(const hdf5::File& file, const Experiment& experiment, const Tree& tree)
    : file_(file),
      tree_(tree),
      stations_(tree.skeleton, read_segments(file, tree, "/stations/segment")),
      tips_(read_segments(file, tree, "/tracked")),
      wind_path_(station_wind_path(tree.name, experiment.model_wind())),
      frames_(file.shape("time").front()),
      dt_(1 / experiment.record.rate) {
  if (!file.has(wind_path_)) file.refuse(wind_path_, "was not recorded. Run again with this compare.wind");
}

void Replay::play(const Listener& listener) const {
  const std::string prefix(spin_up_prefix);
  const auto spin_up = static_cast<std::ptrdiff_t>(file_.shape(prefix + "wind/weather").front());
  const std::vector<Vec3f> calm(stations_.size());
  const auto play_part = [&](const std::string& group, std::ptrdiff_t first, std::size_t count) {
    FrameReader winds(file_, group + wind_path_, {stations_.size()}, count);
    FrameReader weather(file_, group + "wind/weather", {}, count);
    const auto tell = [&](std::ptrdiff_t frame, std::span<const Vec3f> wind, std::size_t row) {
      listener(frame, {static_cast<double>(frame) * dt_, dt_, wind, weather.at(row).front()});
    };
    // The tree starts from rest, and so must the models.
    if (first == -spin_up && count > 0) tell(first - 1, calm, 0);
    for (std::size_t n = 0; n < count; ++n) tell(first + static_cast<std::ptrdiff_t>(n), winds.at(n), n);
  };
  play_part(prefix, -spin_up, spin_up);
  play_part("", 0, frames_);
}

StaticBend Replay::bend() const {
  const std::size_t segments = tree_.skeleton.size();
  const auto starts = file_.read<Vec3f>(tree_path(tree_.name) + "/mean_pose/start", 0, segments);
  const auto ends = file_.read<Vec3f>(tree_path(tree_.name) + "/mean_pose/end", 0, segments);
  Pose pose(segments);
  for (std::size_t n = 0; n < segments; ++n) pose[n] = {starts[n], ends[n]};
  WindAverage wind(stations_.size());
  play([&](std::ptrdiff_t frame, const MotionInput& input) {
    if (frame >= 0) wind.add(input);
  });
  return wind.bend(std::move(pose), tips_);
}

}  // namespace bough
