#include "sim/run/replay.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/models/mean_pose.h"
#include "sim/models/motion_model.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/record/series.h"
#include "sim/record/tree_description.h"
#include "sim/scene/steady_load.h"

namespace bough {
namespace {

void require_only_models_set(const Recording& recording, std::span<const std::string> settings) {
  for (const std::string& setting : settings) {
    const std::string_view section = key_set_by(setting).substr(0, key_set_by(setting).find('.'));
    if (section == "compare" || section == "view" || find_model(section) != nullptr) continue;
    throw InputError(
        fmt::format("{}: {} needs a new {}. Only the keys of [compare], [view] and the models can change now",
                    recording.path().string(), key_set_by(setting), section == "fit" ? "fit" : "run"));
  }
}

// Null if no model was fitted.
std::shared_ptr<const Fit> recorded_fit(const Recording& recording, const Scene& scene) {
  if (recording.file().has("fit"))
    return std::make_shared<const Fit>(read_fit_from(recording.file(), "fit/", scene.experiment));
  const WindSection& wind = scene.experiment.wind;
  Fit fit{{{wind.settings.speed * wind.scale}, {wind.heading_deg}}, scene.experiment};
  for (const Stand& stand : scene.stands) {
    const StandGroup group = StandGroup::of(stand);
    TreeFit tree{group.name, stand.yaw_deg, traits_of(stand.tree, stand.yaw_deg)};
    for (const ModelKind* kind : models_named(recording.models(group))) {
      if (!recording.fitted(group, std::string(kind->name))) continue;
      tree.models.push_back({std::string(kind->name),
                             {read_parameters(recording.file(), group.model(kind->name) + "/parameters")}});
    }
    if (!tree.models.empty()) fit.trees.push_back(std::move(tree));
  }
  return fit.trees.empty() ? nullptr : std::make_shared<const Fit>(std::move(fit));
}

std::vector<int> read_segments(const hdf5::File& file, const Stand& stand, const char* name) {
  const std::string path = StandGroup::of(stand).path() + name;
  std::vector<int> segments = file.read_all<int>(path);
  if (segments.empty() || std::ranges::min(segments) < 0 ||
      std::ranges::max(segments) >= std::ssize(stand.tree.skeleton))
    file.refuse(path, "must list some of the tree's segments");
  return segments;
}

}  // namespace

Scene recorded_scene(const Recording& recording) {
  Scene scene{.experiment = parse_experiment(recording.attribute("config"), recording.path())};
  const Experiment& experiment = scene.experiment;
  const hdf5::File& file = recording.file();
  scene.land = read_land(file, experiment);
  scene.air.to_tunnel = experiment.wind.to_tunnel();
  for (const TreeSection& section : experiment.trees) {
    Placement& copy =
        scene.stands.emplace_back(read_stand(file, {section.name}, section, experiment.run.gravity))
            .copies.front();
    copy.ground = min(scene.land.ground_at(copy.base), copy.base.z);
  }
  for (const TreeSection& section : experiment.stock) {
    const auto read = [&](const StandGroup& group) {
      if (!file.has(group.path())) return false;
      scene.stands.push_back(read_stand(file, group, section, experiment.run.gravity));
      return true;
    };
    read({section.name, true});
    for (int number = 1;; ++number) {
      const std::string name = name_of_class(section.name, number);
      if (std::ranges::count(experiment.stock, name, &TreeSection::name) > 0 || !read({name, true})) break;
    }
  }
  return scene;
}

Scene replay_scene(const Recording& recording, std::span<const std::string> settings) {
  const Experiment changed = parse_experiment(recording.attribute("config"), recording.path(), settings);
  require_only_models_set(recording, settings);
  const auto sets = [&](std::string_view key) { return std::ranges::count(settings, key, key_set_by) > 0; };
  Scene scene = recorded_scene(recording);
  if (!sets("compare.fit")) scene.fit = recorded_fit(recording, scene);
  scene.experiment = changed;
  CompareSection& compare = scene.experiment.compare;
  if (!sets("compare.fit")) compare.fit = scene.fit ? recording.path() : "";
  compare.models_are_given = sets("compare.models");
  if (scene.stands.empty()) compare = {.models = {}, .models_are_given = true};
  settle_models(scene);
  return scene;
}

Scene rescoring_scene(const Recording& recording, std::span<const std::string> settings) {
  Scene scene = replay_scene(recording, settings);
  for (const Stand& stand : scene.stands) {
    if (stand.is_scattered ? recording.complete() || !recording.attribute("stopped_by").empty()
                           : recording.file().has(StandGroup::of(stand).path() + "/mean_pose"))
      continue;
    throw InputError(fmt::format("{}: it has no mean pose for the models to start from. {}",
                                 recording.path().string(), recording.why_incomplete()));
  }
  return scene;
}

std::vector<int> read_tips(const hdf5::File& file, const Stand& stand) {
  return read_segments(file, stand, "/tracked");
}

Replay::Replay(const hdf5::File& file, const Experiment& experiment, const Stand& stand)
    : file_(file),
      wind_(experiment.wind),
      stand_(stand),
      group_(StandGroup::of(stand)),
      has_wind_(!stand.is_scattered || file.has(group_.path() + "/stations")),
      stations_(stand.tree.skeleton,
                has_wind_ ? read_segments(file, stand, "/stations/segment") : std::vector{0}),
      tips_(read_tips(file, stand)),
      wind_path_(group_.station_wind(experiment.model_wind())),
      frames_(file.shape("time").front()),
      dt_(1 / experiment.record.rate) {
  if (has_wind_ && !file.has(wind_path_))
    file.refuse(wind_path_, "was not recorded. Run again with this compare.wind");
}

Replay::Reader::Reader(const Replay& replay)
    : dt_(replay.dt_),
      spin_up_(static_cast<std::ptrdiff_t>(
          replay.file_.shape(std::string(spin_up_prefix) + "wind/weather").front())),
      before_(part_of(replay, std::string(spin_up_prefix), spin_up_)),
      recorded_(part_of(replay, "", replay.frames_)),
      calm_(replay.group_.copies * replay.stations_.size()),
      has_wind_(replay.has_wind_) {}

Replay::Reader::Part Replay::Reader::part_of(const Replay& replay, const std::string& group,
                                             std::size_t frames) {
  return {{replay.file_, group + replay.wind_path_, replay.group_.shape({replay.stations_.size()}), frames},
          {replay.file_, group + "wind/weather", {}, frames}};
}

MotionInput Replay::Reader::at(std::ptrdiff_t frame) {
  // The tree starts from rest, and so must the models.
  const bool is_calm = frame == first_frame();
  const std::ptrdiff_t stored = is_calm ? frame + 1 : frame;
  Part& part = stored < 0 ? before_ : recorded_;
  const std::size_t row = stored < 0 ? stored + spin_up_ : stored;
  return {static_cast<double>(frame) * dt_, dt_, is_calm || !has_wind_ ? calm_ : part.winds.at(row),
          part.weather.at(row).front()};
}

void Replay::play(const Listener& listener) const {
  Reader reader(*this);
  if (reader.first_frame() == -1 && frames_ == 0) return;
  for (std::ptrdiff_t frame = reader.first_frame(); std::cmp_less(frame, frames_); ++frame)
    listener(frame, reader.at(frame));
}

Pose Replay::mean_poses(const Portion& copies) const {
  const std::size_t segments = stand_.tree.skeleton.size();
  const auto starts = read_each<Vec3f>(file_, group_, "/mean_pose/start", segments, copies);
  const auto ends = read_each<Vec3f>(file_, group_, "/mean_pose/end", segments, copies);
  Pose poses(starts.size());
  for (std::size_t n = 0; n < poses.size(); ++n) poses[n] = {starts[n], ends[n]};
  return poses;
}

StandBend Replay::bend() const {
  Pose poses = file_.has(group_.path() + "/mean_pose") ? mean_poses({0, group_.copies}) : Pose();
  if (group_.copies > 1 || poses.empty())
    return {unsheltered_bend(wind_, stand_, stations_, tips_), std::move(poses)};

  WindAverage wind(stations_.size());
  std::vector<Vec3f> room;
  play([&](std::ptrdiff_t frame, const MotionInput& input) {
    if (frame >= 0) wind.add(input_of(input, stand_.copies, 0, room));
  });
  return {wind.bend(std::move(poses), tips_)};
}

}  // namespace bough
