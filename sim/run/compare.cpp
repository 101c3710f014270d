#include "sim/run/compare.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "sim/fit/fit.h"
#include "sim/models/mixture.h"
#include "sim/models/motion_model.h"
#include "sim/record/layout.h"
#include "sim/record/series.h"
#include "sim/run/replay.h"

namespace bough {
namespace {

// Beyond this the windows of the spectra would take gigabytes.
constexpr std::size_t most_tips_for_spectra = 8192;

// A model as it is being scored. Its tips come from the recording or are played afresh. `first` is the first
// copy's, for whole poses and the cost.
struct Contender {
  ModelReport report;
  std::optional<FrameReader<Vec3f>> recorded;
  std::optional<StandPlayer> fresh;
  std::unique_ptr<MotionModel> first;
  Scorer scorer;
  BranchScorer branch_scorer;
  const GuestModel* guest = nullptr;
};

class StandComparison {
 public:
  StandComparison(const Recording& recording, const Experiment& experiment, const Fit* fit,
                  const Stand& stand)
      : recording_(recording),
        stand_(stand),
        replay_(recording.file(), experiment, stand),
        group_(replay_.group()),
        choices_(experiment, fit, stand, replay_.stations()),
        reference_(tips_of(reference_model)),
        own_scorer_(new_scorer()),
        kinematics_(stand.tree.linkage),
        ends_(group_.copies * replay_.tips().size()),
        pose_(stand.tree.skeleton.size()) {
    constexpr std::size_t segment_poses = 20'000'000;
    pose_stride_ = 1 + replay_.frames() / clamp<std::size_t>(segment_poses / stand.segments(), 10, 200);
    if (recording.has_poses(group_)) {
      angles_.emplace(recording.file(), group_.model(reference_model) + "/joint_angle",
                      group_.shape({stand.tree.linkage.links.size()}), replay_.frames());
    }
  }

  bool can_play_afresh() const { return replay_.has_wind(); }

  void add_recorded_models() {
    for (const std::string& name : recording_.models(group_)) {
      add_recorded(name);
      const ModelKind* kind = find_model(name);
      if (kind == nullptr || kind->companion == nullptr) continue;
      const std::string companion(kind->companion->name);
      if (recording_.file().has(group_.model(companion))) add_recorded(companion);
    }
  }

  // With those that another program added, which cannot be played.
  void add_fresh_models(const std::vector<std::string>& names) {
    if (std::ranges::count(names, reference_model) > 0) add_recorded(std::string(reference_model));
    for (const StandBend bend = replay_.bend(); const ModelKind* kind : models_named(names)) {
      StandPlayer player(choices_, *kind, bend);
      Contender& added = add({.name = std::string(kind->name),
                              .fitted = player.setup().fitted,
                              .parameters = player.setup().parameters});
      added.first = make_model(*kind, choices_.context(), added.report.parameters);
      added.fresh = std::move(player);
    }
    for (const std::string& name : recording_.models(group_)) {
      if (find_model(name) == nullptr) add_recorded(name);
    }
  }

  void add_guest(const GuestModel& guest) {
    const auto has_its_name = [&](const Contender& own) { return own.report.name == guest.name; };
    if (guest.name.empty() || guest.name.find('/') != std::string::npos || guest.name == reference_model ||
        find_model(guest.name) != nullptr || std::ranges::any_of(contenders_, has_its_name)) {
      throw InputError(
          fmt::format("a model of your own cannot be named {}. Give it a new name, with no slash",
                      in_quotes(guest.name)));
    }
    if (!can_play_afresh())
      recording_.file().refuse(group_.name, "has no wind to play a model in. Run it again");
    add({.name = guest.name}).guest = &guest;
  }

  TreeReport report() {
    replay_.play([&](std::ptrdiff_t frame, const MotionInput& input) { play(frame, input); });
    TreeReport report{group_.name, group_.is_scattered,       own_scorer_.score(),     {},
                      {},          recording_.copies(group_), copy_scores(own_scorer_)};
    report.top_wind = over_all(report.copies).top_wind;
    for (std::size_t n = 0; n < timed_inputs_.size(); ++n) timed_inputs_[n].wind = timed_winds_[n];
    for (auto& [model_report, recorded, fresh, first, scorer, branch_scorer, guest] : contenders_) {
      model_report.whole = {scorer.score(), branch_scorer.score()};
      for (int level = 0; level < branch_levels; ++level)
        model_report.levels[level] = {scorer.score(level), branch_scorer.score(level)};
      if (first) model_report.cost = measure_cost(*first, timed_inputs_, pose_.size());
      model_report.copies = copy_scores(scorer);
      report.models.push_back(std::move(model_report));
    }
    return report;
  }

 private:
  FrameReader<Vec3f> tips_of(std::string_view model) const {
    return {recording_.file(), group_.model(model) + "/displacement", group_.shape({replay_.tips().size()}),
            replay_.frames()};
  }

  Scorer new_scorer() const {
    const std::vector<int> own = levels_of(replay_.tips(), stand_.tree.branching);
    std::vector<int> levels;
    for (std::size_t copy = 0; copy < group_.copies; ++copy)
      levels.insert(levels.end(), own.begin(), own.end());
    return {levels, replay_.frames(), replay_.dt(),
            group_.copies == 1 || levels.size() <= most_tips_for_spectra};
  }

  std::vector<Score> copy_scores(const Scorer& scorer) const {
    std::vector<Score> scores;
    for (std::size_t copy = 0; group_.is_scattered && copy < group_.copies; ++copy)
      scores.push_back(scorer.score_of_tips(copy * replay_.tips().size(), replay_.tips().size()));
    return scores;
  }

  Contender& add(ModelReport report) {
    return contenders_.emplace_back(
        Contender{std::move(report), {}, {}, nullptr, new_scorer(), BranchScorer(stand_.tree)});
  }

  void add_recorded(const std::string& name) {
    const std::string group = group_.model(name) + "/parameters";
    Contender& added = add({.name = name,
                            .fitted = recording_.fitted(group_, name),
                            .parameters = read_parameters(recording_.file(), group)});
    added.recorded.emplace(tips_of(name));
    const ModelKind* kind = find_model(name);
    if (kind == nullptr || !recording_.file().has(group) || !replay_.has_wind()) return;
    try {
      added.first = make_model(*kind, choices_.context(), added.report.parameters);
    } catch (const InputError& error) {
      recording_.file().refuse(group, fmt::format("is damaged: {}", error.what()));
    }
  }

  void play(std::ptrdiff_t frame, const MotionInput& input) {
    constexpr std::size_t timed_frames = 16;
    const bool posed = frame >= 0 && frame % pose_stride_ == 0;
    const MotionInput of_first = input_of(input, stand_.copies, 0, winds_);
    for (Contender& own : contenders_) {
      if (own.first && (posed || own.first->state_bytes() > 0)) own.first->advance(of_first);
      if (frame < 0 && own.fresh && own.fresh->has_state()) own.fresh->play(input, {});
      if (frame < 0 && own.guest != nullptr) own.guest->play(group_.name, input, ends_);
    }
    if (frame < 0) return;
    if (timed_inputs_.size() < timed_frames) {
      timed_inputs_.push_back(of_first);
      timed_winds_.push_back(winds_);
    }

    const std::span<const Vec3f> reference = reference_.at(frame);
    own_scorer_.add_frame(reference, reference);
    for (Contender& own : contenders_) {
      if (own.fresh) own.fresh->play(input, ends_);
      if (own.guest != nullptr) own.guest->play(group_.name, input, ends_);
      own.scorer.add_frame(reference, own.recorded ? own.recorded->at(frame) : ends_);
    }
    if (posed && !contenders_.empty()) score_branches(frame);
  }

  void score_branches(std::size_t frame) {
    const Pose* reference = angles_ ? &kinematics_.pose(angles_->at(frame)) : nullptr;
    for (Contender& own : contenders_) {
      if (own.first) {
        own.first->pose(pose_);
        own.branch_scorer.add_frame(reference, pose_);
      } else if (reference != nullptr && own.report.name == reference_model) {
        own.branch_scorer.add_frame(reference, *reference);
      }
    }
  }

  const Recording& recording_;
  const Stand& stand_;
  Replay replay_;
  StandGroup group_;
  ModelChoices choices_;
  FrameReader<Vec3f> reference_;
  std::optional<FrameReader<Vec3f>> angles_;
  Scorer own_scorer_;
  std::vector<Contender> contenders_;
  Kinematics kinematics_;
  std::size_t pose_stride_ = 1;
  std::vector<Vec3f> ends_, winds_;
  Pose pose_;
  std::vector<MotionInput> timed_inputs_;
  std::vector<std::vector<Vec3f>> timed_winds_;
};

}  // namespace

Comparison compare_models(const Recording& recording, std::span<const std::string> settings,
                          std::span<const GuestModel> guests) {
  const Scene scene = settings.empty() ? recorded_scene(recording) : rescoring_scene(recording, settings);
  Comparison comparison{.warnings = scene.warnings};
  bool lacks_wind = false;
  for (const Stand& stand : scene.stands) {
    StandComparison own(recording, scene.experiment, scene.fit.get(), stand);
    lacks_wind = lacks_wind || !own.can_play_afresh();
    if (settings.empty() || !own.can_play_afresh()) {
      own.add_recorded_models();
    } else {
      own.add_fresh_models(scene.experiment.compare.models);
    }
    for (const GuestModel& guest : guests) own.add_guest(guest);
    comparison.trees.push_back(own.report());
  }
  const FailureLog log = recording.failures(WithFalls::no);
  if (!log.failures().empty() && !scene.experiment.compare.models.empty()) {
    comparison.warnings.push_back(
        fmt::format("wood fails from {:.3g} s on, and no model follows it, so the scores count its fall. "
                    "Turn [damage] off "
                    "to score sway alone",
                    log.failures().front().time));
  }
  if (lacks_wind && !settings.empty()) {
    comparison.warnings.emplace_back(
        "scattered trees keep the models that they were recorded with, since that version of Bough did not "
        "keep their winds. Run it again");
  }
  return comparison;
}

}  // namespace bough
