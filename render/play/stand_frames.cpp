#include "render/play/stand_frames.h"

#include <algorithm>

#include "sim/motion/model_kinds.h"
#include "sim/tree/spread.h"

namespace bough::render {
namespace {

std::vector<int> tracked_tips(const Recording& recording, const Tree& tree) {
  const std::string path = stand_path(tree.name) + "/tracked";
  const std::vector<int> tips = recording.file().read_all<int>(path);
  if (tips.empty() || std::ranges::min(tips) < 0 || std::ranges::max(tips) >= std::ssize(tree.skeleton))
    recording.file().refuse(path, "must list the stand's segments");
  return tips;
}

}  // namespace

StandFrames stands_of(const Simulation& simulation) {
  std::vector<StandFrame> frames;
  for (const Stand& stand : simulation.scene().stands()) {
    const std::size_t links = stand.tree.linkage.links.size();
    const std::vector<int> tips = spread_tips(stand.tree, 1);
    Kinematics kinematics(stand.tree.linkage, tips);
    StandFrame frame{.joint_angles = std::vector<Vec3f>(stand.copies.size() * links)};
    for (std::size_t n = 0; n < stand.copies.size(); ++n) {
      const auto [batch, lane] = simulation.forest()->member(frames.size(), n);
      const std::span<Vec3f> angles = std::span(frame.joint_angles).subspan(n * links, links);
      batch.joint_angles(lane, angles);
      frame.tops.push_back(
          stand.copies[n].placed(kinematics.pose(angles)[tips.front()].end.as<double>()).as<float>());
      frame.top_winds.push_back(batch.wind_at(lane, tips.front()).as<float>());
    }
    frames.push_back(std::move(frame));
  }
  return std::make_shared<const std::vector<StandFrame>>(std::move(frames));
}

StandReader::StandReader(const Recording& recording, const Stand& stand)
    : tips_(tracked_tips(recording, stand.tree)),
      top_(highest_of(tips_, stand.tree)),
      ends_(recording.file(), stand_model_path(stand.tree.name, reference_model) + "/displacement",
            {stand.copies.size(), tips_.size()}, recording.frames()),
      winds_(recording.file(), stand_path(stand.tree.name) + "/top_wind", {stand.copies.size()},
             recording.frames()) {
  const std::string path = stand_model_path(stand.tree.name, reference_model) + "/joint_angle";
  if (recording.file().has(path))
    angles_.emplace(recording.file(), path, hdf5::Shape{stand.copies.size(), stand.tree.linkage.links.size()},
                    recording.frames());
}

StandFrame StandReader::at(std::size_t frame) {
  const std::span<const Vec3f> ends = ends_.at(frame);
  const std::span<const Vec3f> winds = winds_.at(frame);
  const std::span<const Vec3f> angles = angles_ ? angles_->at(frame) : std::span<const Vec3f>();
  StandFrame stand{{}, {winds.begin(), winds.end()}, {angles.begin(), angles.end()}};
  for (std::size_t n = top_; n < ends.size(); n += tips_.size()) stand.tops.push_back(ends[n]);
  return stand;
}

}  // namespace bough::render
