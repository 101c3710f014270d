#include "sim/compare.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/motion/mixture.h"
#include "sim/motion/model_kinds.h"
#include "sim/record/frame_reader.h"
#include "sim/record/parameter_record.h"
#include "sim/record/recorded_scene.h"
#include "sim/record/replay.h"
#include "sim/scene/lineup.h"
#include "sim/stand_scores.h"

namespace bough {
namespace {

// A model as it is being scored. Its tips come from the recording if they are there; the model itself then
// gives only the whole poses and the cost.
struct Player {
  ModelReport report;
  std::unique_ptr<MotionModel> model;
  std::optional<FrameReader<Vec3f>> recorded;
  Scorer scorer;
  BranchScorer branch_scorer;
};

class TreeComparison {
 public:
  TreeComparison(const Recording& recording, const Scene& scene, std::size_t index)
      : recording_(recording),
        scene_(scene),
        index_(index),
        tree_(scene.trees[index]),
        replay_(recording.file(), scene.experiment, tree_),
        context_(model_context(scene, index, replay_.stations())),
        reference_(tips_of(reference_model)),
        own_scorer_(new_scorer()),
        kinematics_(tree_.linkage),
        ends_(replay_.tips().size()),
        pose_(tree_.skeleton.size()) {
    constexpr std::size_t segment_poses = 20'000'000;
    pose_stride_ = 1 + replay_.frames() / clamped<std::size_t>(segment_poses / pose_.size(), 10, 200);
    const std::string angles = model_path(tree_.name, reference_model) + "/joint_angle";
    if (recording.file().has(angles))
      angles_.emplace(recording.file(), angles, hdf5::Shape{tree_.linkage.links.size()}, replay_.frames());
  }

  void add_recorded_models() {
    for (const std::string& name : recording_.models(tree_.name)) {
      add_recorded(name);
      const ModelKind* kind = find_model(name);
      if (kind == nullptr || kind->companion == nullptr) continue;
      const std::string companion(kind->companion->name);
      if (recording_.file().has(model_path(tree_.name, companion))) add_recorded(companion);
    }
  }

  void add_fresh_models() {
    if (std::ranges::count(scene_.experiment.compare.models, reference_model) > 0)
      add_recorded(std::string(reference_model));
    for (Entrant& entrant : lineup(scene_, index_, context_, replay_.bend())) {
      Player& player = add({.name = std::string(entrant.kind->name),
                            .fitted = entrant.fitted,
                            .parameters = std::move(entrant.parameters)});
      player.model = make_model(*entrant.kind, context_, player.report.parameters);
    }
  }

  // Those that another program added, which cannot be played.
  void add_foreign_models() {
    for (const std::string& name : recording_.models(tree_.name)) {
      if (find_model(name) == nullptr) add_recorded(name);
    }
  }

  TreeReport report() {
    replay_.play([&](std::ptrdiff_t frame, const MotionInput& input) { play(frame, input); });
    TreeReport report{tree_.name, own_scorer_.score(), {}, recording_.top_wind(tree_.name)};
    for (std::size_t n = 0; n < timed_inputs_.size(); ++n) timed_inputs_[n].wind = timed_winds_[n];
    for (auto& [model_report, model, recorded, scorer, branch_scorer] : players_) {
      model_report.whole = {scorer.score(), branch_scorer.score()};
      for (int level = 0; level < branch_levels; ++level)
        model_report.levels[level] = {scorer.score(level), branch_scorer.score(level)};
      if (model) model_report.cost = measure_cost(*model, timed_inputs_, pose_.size());
      report.models.push_back(std::move(model_report));
    }
    return report;
  }

 private:
  FrameReader<Vec3f> tips_of(std::string_view model) const {
    return {recording_.file(),
            model_path(tree_.name, model) + "/displacement",
            {replay_.tips().size()},
            replay_.frames()};
  }
  Scorer new_scorer() const {
    return {levels_of(replay_.tips(), tree_.branching), replay_.frames(), replay_.dt()};
  }

  Player& add(ModelReport report) {
    return players_.emplace_back(
        Player{std::move(report), nullptr, std::nullopt, new_scorer(), BranchScorer(tree_)});
  }

  void add_recorded(const std::string& name) {
    const std::string group = model_path(tree_.name, name) + "/parameters";
    Player& player = add({.name = name,
                          .fitted = recording_.fitted(tree_.name, name),
                          .parameters = read_parameters(recording_.file(), group)});
    player.recorded.emplace(tips_of(name));
    const ModelKind* kind = find_model(name);
    if (kind == nullptr || !recording_.file().has(group)) return;
    try {
      player.model = make_model(*kind, context_, player.report.parameters);
    } catch (const InputError& error) {
      recording_.file().refuse(group, fmt::format("is damaged: {}", error.what()));
    }
  }

  void play(std::ptrdiff_t frame, const MotionInput& input) {
    constexpr std::size_t timed_frames = 16;
    const bool posed = frame >= 0 && frame % pose_stride_ == 0;
    for (Player& player : players_) {
      const bool needed = posed || (frame >= 0 && !player.recorded);
      if (player.model && (needed || player.model->state_bytes() > 0)) player.model->advance(input);
    }
    if (frame < 0) return;
    if (timed_inputs_.size() < timed_frames) {
      timed_inputs_.push_back(input);
      timed_winds_.emplace_back(input.wind.begin(), input.wind.end());
    }
    const std::span<const Vec3f> reference = reference_.at(frame);
    own_scorer_.add_frame(reference, reference);
    for (Player& player : players_) {
      if (!player.recorded) player.model->ends(replay_.tips(), ends_);
      player.scorer.add_frame(reference, player.recorded ? player.recorded->at(frame) : ends_);
    }
    if (posed && !players_.empty()) score_branches(frame);
  }

  void score_branches(std::size_t frame) {
    const Pose* reference = angles_ ? &kinematics_.pose(angles_->at(frame)) : nullptr;
    for (Player& player : players_) {
      if (player.model) {
        player.model->pose(pose_);
        player.branch_scorer.add_frame(reference, pose_);
      } else if (reference != nullptr && player.report.name == reference_model) {
        player.branch_scorer.add_frame(reference, *reference);
      }
    }
  }

  const Recording& recording_;
  const Scene& scene_;
  std::size_t index_;
  const Tree& tree_;
  Replay replay_;
  ModelContext context_;
  FrameReader<Vec3f> reference_;
  std::optional<FrameReader<Vec3f>> angles_;
  Scorer own_scorer_;
  std::vector<Player> players_;

  Kinematics kinematics_;
  std::size_t pose_stride_ = 1;
  std::vector<Vec3f> ends_;
  Pose pose_;
  std::vector<MotionInput> timed_inputs_;
  std::vector<std::vector<Vec3f>> timed_winds_;
};

}  // namespace

Comparison compare_models(const Recording& recording, std::span<const std::string> settings) {
  const Scene scene = settings.empty() ? recorded_scene(recording) : rescoring_scene(recording, settings);
  Comparison comparison{.warnings = scene.warnings};
  for (std::size_t n = 0; n < scene.trees.size(); ++n) {
    TreeComparison tree(recording, scene, n);
    if (settings.empty()) {
      tree.add_recorded_models();
    } else {
      tree.add_fresh_models();
      tree.add_foreign_models();
    }
    comparison.trees.push_back(tree.report());
  }
  for (const Stand& stand : scene.stands())
    comparison.trees.push_back(score_stand(recording, stand.tree.name));
  if (!settings.empty() && !scene.stands().empty()) {
    comparison.warnings.emplace_back(
        "scattered trees keep the models that they were recorded with, since their winds are not kept. Use "
        "--set with `bough run`");
  }
  return comparison;
}

}  // namespace bough
