#include "render/play/recorded_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/models/motion_model.h"
#include "sim/record/tree_description.h"
#include "sim/run/replay.h"

namespace bough::render {
namespace {

// s before a frame from which the models are played: enough to fill the plots, and for any of them to forget
// how it started.
constexpr double lead_in = 30;

Scene scene_to_draw(const Recording& recording, std::span<const std::string> settings) {
  if (recording.frames() == 0)
    throw InputError(
        fmt::format("{}: it has no frames. {}", recording.path().string(), recording.why_incomplete()));
  Scene scene = replay_scene(recording, settings);
  if (!scene.experiment.record.poses && !scene.experiment.trees.empty()) {
    throw InputError(
        recording.path().string() +
        ": it holds only the tips, so the trees cannot be drawn. Run again with record.poses = true");
  }
  if (!recording.complete()) scene.warnings.push_back(recording.why_incomplete());
  const auto lacks_poses = [&](const Stand& stand) { return !recording.has_poses(StandGroup::of(stand)); };
  if (scene.experiment.view.colour == ColourBy::stress && std::ranges::any_of(scene.stands, lacks_poses))
    scene.warnings.emplace_back(
        "the scattered trees' stress needs their poses. Run again with record.stand_poses = true");
  const std::string& model = scene.experiment.view.model;
  const auto lacks_model = [&](const Stand& stand) {
    const StandGroup group = StandGroup::of(stand);
    return !recording.file().has(group.path() + "/stations") && !recording.file().has(group.model(model));
  };
  if (!model.empty() && std::ranges::any_of(scene.stands, lacks_model))
    scene.warnings.push_back("it has neither the scattered trees' wind nor their " + model +
                             ", so that stands still");
  return scene;
}

}  // namespace

RecordedSource::StandReader::StandReader(const Recording& recording, const Experiment& experiment,
                                         const Stand& stand)
    : replay(recording.file(), experiment, stand),
      tracking{replay.tips(), replay.stations(), {}, recording.has_poses(replay.group())},
      leafy_segments(bough::leafy_segments(stand.tree)),
      winds(replay),
      tips(recording.file(), replay.group().model(reference_model) + "/displacement",
           replay.group().shape({tracking.tips.size()}), recording.frames()),
      top_winds(recording.file(), replay.group().path() + "/top_wind", replay.group().shape(),
                recording.frames()),
      angles(recording.file(), replay.group().model(reference_model) + "/joint_angle",
             replay.group().shape({stand.tree.linkage.links.size()}), recording.frames()),
      phases(recording.file(), replay.group().path() + "/leaves/flutter_phase",
             replay.group().shape({leafy_segments.size()}), recording.frames()),
      amplitudes(recording.file(), replay.group().path() + "/leaves/flutter_amplitude",
                 replay.group().shape({leafy_segments.size()}), recording.frames()),
      has_flutter(!leafy_segments.empty() &&
                  recording.file().has(replay.group().path() + "/leaves/flutter_phase")) {}

RecordedSource::RecordedSource(const std::filesystem::path& file, std::span<const std::string> settings)
    : recording_(file),
      scene_(std::make_shared<const Scene>(scene_to_draw(recording_, settings))),
      experiment_(parse_experiment(recording_.attribute("config"), file, settings)),
      weather_(recording_.file(), "wind/weather", {}, recording_.frames()),
      volumes_(recording_.file()),
      last_frame_(static_cast<std::ptrdiff_t>(recording_.frames()) - 1) {
  failures_ = recording_.failures(WithFalls::yes);
  for (const Stand& stand : scene_->stands)
    damage_.emplace_back(recording_, failures_, stand, damage_.size());
  std::vector<StandBend> bends;
  for (const Stand& stand : scene_->stands)
    bends.push_back(stands_.emplace_back(recording_, scene_->experiment, stand).replay.bend());
  bends_ = std::make_shared<const std::vector<StandBend>>(std::move(bends));
  read(stands_.empty() ? 0 : stands_.front().winds.first_frame());
}

void RecordedSource::read(std::ptrdiff_t frame) {
  frame_ = frame;
  // Nothing of the trees themselves is kept from the spin-up.
  const std::size_t shown = max<std::ptrdiff_t>(frame, 0);
  readings_ = {static_cast<double>(frame) * frame_interval(), frame_interval(), weather_.at(shown).front()};
  for (StandReader& tree : stands_) {
    const MotionInput input = tree.winds.at(frame);
    const std::span<const Vec3f> tips = tree.tips.at(shown);
    readings_.weather = input.weather;
    readings_.stands.push_back({{input.wind.begin(), input.wind.end()}, {tips.begin(), tips.end()}});
  }
}

bool RecordedSource::next() {
  if (frame_ >= last_frame_) return false;
  read(frame_ + 1);
  return true;
}

bool RecordedSource::approach(double time) {
  time = min(time, end_time());
  const double ahead = time - readings_.time;
  if (ahead > -frame_interval() / 2 && ahead < lead_in) return false;
  const std::ptrdiff_t first = stands_.empty() ? 0 : stands_.front().winds.first_frame();
  read(max<std::ptrdiff_t>(first, std::llround(std::floor((time - lead_in) / frame_interval()))));
  return true;
}

Posture RecordedSource::posture(std::size_t stand) {
  StandReader& reader = stands_[stand];
  const std::size_t frame = max<std::ptrdiff_t>(frame_, 0);
  const std::span<const Vec3f> winds = reader.top_winds.at(frame);
  const std::span<const Vec3f> angles =
      reader.tracking.poses ? reader.angles.at(frame) : std::span<const Vec3f>();
  Posture posture{{winds.begin(), winds.end()}, {angles.begin(), angles.end()}};
  posture.damage = damage_[stand].at(frame, static_cast<double>(frame) * frame_interval());
  if (!reader.has_flutter) return posture;
  const std::size_t segments = scene_->stands[stand].tree.skeleton.size();
  const std::size_t leafy = reader.leafy_segments.size();
  const std::span<const float> phases = reader.phases.at(frame);
  const std::span<const float> amplitudes = reader.amplitudes.at(frame);
  posture.flutter.resize(winds.size() * segments);
  for (std::size_t n = 0; n < phases.size(); ++n)
    posture.flutter[n / leafy * segments + reader.leafy_segments[n % leafy]] = {phases[n], amplitudes[n]};
  return posture;
}

void RecordedSource::read_model_tips(std::size_t stand, std::string_view model, std::span<Vec3f> tips) {
  if (has_wind(stand)) return;
  StandReader& reader = stands_[stand];
  const StandGroup& group = reader.replay.group();
  const std::string path = group.model(model) + "/displacement";
  if (!recording_.file().has(path)) return;
  const auto [entry, is_new] = reader.model_tips.try_emplace(
      path, recording_.file(), path, group.shape({reader.tracking.tips.size()}), recording_.frames());
  std::ranges::copy(entry->second.at(max<std::ptrdiff_t>(frame_, 0)), tips.begin());
}

std::shared_ptr<const WindVolume> RecordedSource::air() {
  const std::vector<double>& times = volumes_.times();
  if (times.empty()) return nullptr;
  std::size_t nearest = std::lower_bound(times.begin(), times.end() - 1, readings_.time) - times.begin();
  if (nearest > 0 && readings_.time - times[nearest - 1] < times[nearest] - readings_.time) --nearest;
  if (!air_ || nearest != air_index_) air_ = std::make_shared<const WindVolume>(volumes_.read(nearest));
  air_index_ = nearest;
  return air_;
}

}  // namespace bough::render
