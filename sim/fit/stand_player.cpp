#include "sim/fit/stand_player.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/models/mixture.h"

namespace bough {
namespace {

// A tree that was given another crown or stem plays the fit of its entry's, whose height and wood it keeps.
const TreeFit* fit_of_entry(const Fit& fit, const std::string& entry, const Parameters& traits) {
  const TreeFit* found = nullptr;
  for (const TreeFit& tree : fit.trees) {
    const auto agrees = [&](const char* trait, double tolerance) {
      return std::abs(tree.traits.number(trait) - traits.number(trait)) <= tolerance * traits.number(trait);
    };
    // A coarse tree may have lost its topmost twigs.
    const bool is_alike = agrees("height", 0.15) && agrees("damping_ratio", 1e-3) &&
                          agrees("drag_coefficient", 1e-3) && agrees("leaf_drag_coefficient", 1e-3);
    if (is_alike && (found == nullptr || tree.name == entry)) found = &tree;
  }
  return found;
}

const TreeFit* fit_of_stand(const Fit& fit, const Stand& stand, const Experiment& experiment) {
  const Tree& tree = stand.tree;
  const std::filesystem::path& file = experiment.compare.fit;
  const Parameters traits = traits_of(tree, stand.yaw_deg);
  const auto section = std::ranges::find(experiment.stock, stand.entry, &TreeSection::name);
  const bool may_be_reshaped =
      stand.is_scattered && section != experiment.stock.end() && (tree.name != stand.entry || section->dbh);
  const TreeFit* found = fit.find(tree.name, traits);
  if (found == nullptr && may_be_reshaped) found = fit_of_entry(fit, stand.entry, traits);
  if (found != nullptr) return found;
  const auto namesake = std::ranges::find(fit.trees, tree.name, &TreeFit::name);
  const TreeFit& nearest = namesake == fit.trees.end() ? fit.trees.front() : *namesake;
  throw InputError(fmt::format(
      "{}: it was made for another tree: {} has {}. Make one for this tree with `bough fit`", file.string(),
      in_quotes(tree.name), difference_between(traits, nearest.traits).value_or("")));
}

// `turn_deg` is how far the tree is turned from how it stood in its fit.
Parameters fitted_parameters(const Candidate& candidate, const WeatherGrid& grid, const FittedModel& model,
                             const StaticBend& bend, double turn_deg) {
  const Parameters& fitted = model.fitted.parameters;
  if (candidate.kind.fitting == ModelKind::Fitting::modal) {
    Parameters turned = fitted;
    turned["yaw_deg"] = {fitted.number("yaw_deg") + turn_deg};
    return turned;
  }
  const auto completed = [&](const Parameters& row) {
    Parameters parameters = default_parameters(candidate.kind.specs(candidate.context.options));
    override_with(row, parameters);
    override_with(candidate.given, parameters);
    return parameters;
  };
  // A recording's parameters may be those of a mixture already.
  std::vector<WeatherGrid::Share> shares = mixture_shares(fitted);
  const std::size_t rows = shares.empty() ? grid.anchors() : shares.size();
  if (shares.empty())
    std::ranges::copy(grid.blend(Yaw<float>::by(radians(-turn_deg))(bend.weather)),
                      std::back_inserter(shares));
  // Noises that were added would partly cancel.
  const auto [nearest, most] = std::ranges::max(shares, {}, &WeatherGrid::Share::weight);
  if (most > 0.999F || candidate.kind.fitting == ModelKind::Fitting::statistics)
    return completed(row_of(fitted, nearest, rows));
  Parameters mixture;
  for (const auto [row, weight] : shares) {
    if (weight > 0) add_to_mixture(completed(row_of(fitted, row, rows)), weight, mixture);
  }
  return mixture;
}

}  // namespace

bool can_play(const Fit* fit, const ModelKind& kind) {
  return kind.fitting != ModelKind::Fitting::modal ||
         (fit != nullptr && fit->trees.front().find(kind.name) != nullptr);
}

ModelChoices::ModelChoices(const Experiment& experiment, const Fit* fit, const Stand& stand,
                           const Stations& stations)
    : experiment_(experiment),
      fit_(fit),
      stand_(stand),
      context_{stand.tree, stations, experiment.compare.options, experiment.wind.air_density,
               experiment.fluid.coupling == Coupling::two_way &&
                   experiment.compare.options.wind != ModelWind::local},
      tree_fit_(fit != nullptr ? fit_of_stand(*fit, stand, experiment) : nullptr) {}

ModelSetup ModelChoices::set_up(const ModelKind& kind, const StaticBend& bend) const {
  const Candidate candidate{kind, context_, experiment_.given_for(kind.name)};
  if (const FittedModel* model = tree_fit_ != nullptr ? tree_fit_->find(kind.name) : nullptr)
    return {&kind,
            fitted_parameters(candidate, fit_->grid, *model, bend, stand_.yaw_deg - tree_fit_->yaw_deg),
            true};

  ModelSetup unfitted{&kind, first_parameters(candidate, bend)};
  if (!kind.can_be_fitted()) return unfitted;
  const Candidate matched{kind.gains_from != nullptr ? *kind.gains_from : kind, context_, candidate.given};
  Parameters gains = first_parameters(matched, bend);
  match_bend(matched, bend, gains);
  for (const ParameterSpec& spec : kind.specs(context_.options)) {
    if (spec.role == ParameterSpec::Role::gain) unfitted.parameters[spec.name] = gains[spec.name];
  }
  return unfitted;
}

MotionInput input_of(const MotionInput& frame, std::span<const Placement> copies, std::size_t copy,
                     std::vector<Vec3f>& room) {
  const Mat3f axes = copies[copy].axes.as<float>();
  room.resize(frame.wind.size() / copies.size());
  for (std::size_t n = 0; n < room.size(); ++n) room[n] = frame.wind[copy * room.size() + n] * axes;
  // A copy that is twice the size sways half as fast.
  return {frame.time, frame.dt / copies[copy].scale, room, frame.weather * axes};
}

StandPlayer::StandPlayer(const ModelChoices& choices, const ModelKind& kind, const StandBend& bend,
                         bool whole, const std::optional<Portion>& some)
    : copies_(some ? some->of(std::span(choices.stand().copies)) : std::span(choices.stand().copies)),
      segments_(choices.stand().tree.skeleton.size()),
      tips_(bend.usual.tips),
      winds_(min<std::size_t>(copies_.size(), std::size_t{2} * cpu::thread_count())) {
  const std::size_t copies = copies_.size();
  // A fit picks its parameters by the side that the wind comes from, and the null model is each copy's own.
  const auto setup_of = [&](std::size_t copy) {
    StaticBend own{.pose = bend.usual.pose, .weather = bend.usual.weather * copies_[copy].axes.as<float>()};
    if (!bend.mean_poses.empty())
      std::copy_n(&bend.mean_poses[copy * segments_], segments_, own.pose.begin());
    return choices.set_up(kind, own);
  };
  setup_ = choices.set_up(kind, bend.usual);
  const bool differ =
      choices.stand().copies.size() > 1 && (setup_.fitted || kind.fitting == ModelKind::Fitting::none);
  if (differ) setup_ = setup_of(0);
  do {
    std::unique_ptr<MotionModel> model = differ || models_.empty() ? nullptr : models_.front()->twin();
    if (!model)
      model = make_model(kind, choices.context(),
                         differ ? setup_of(models_.size()).parameters : setup_.parameters);
    models_.push_back(std::move(model));
    if (!whole) models_.back()->narrow_to(tips_);
  } while (models_.size() < (differ || has_state() ? copies : parts()));
}

void StandPlayer::play(std::size_t part, const MotionInput& frame, std::span<Vec3f> ends,
                       std::span<SegmentPose> poses) {
  const std::size_t copies = copies_.size();
  for (std::size_t copy = part * copies / parts(); copy < (part + 1) * copies / parts(); ++copy) {
    MotionModel& model = *models_[models_.size() == copies ? copy : part];
    model.advance(input_of(frame, copies_, copy, winds_[part]));
    if (!poses.empty()) model.pose(poses.subspan(copy * segments_, segments_));
    if (ends.empty()) continue;
    const std::span<Vec3f> own = ends.subspan(copy * tips_.size(), tips_.size());
    model.ends(tips_, own);
    for (Vec3f& end : own) end = copies_[copy].placed(end.as<double>()).as<float>();
  }
}

void StandPlayer::play(const MotionInput& frame, std::span<Vec3f> ends, std::span<SegmentPose> poses) {
  in_parallel(parts(), [&](std::size_t part) { play(part, frame, ends, poses); });
}

void StandPlayer::pose(const MotionInput& frame, std::span<SegmentPose> poses) {
  if (models_.size() < copies_.size()) return play(frame, {}, poses);
  in_parallel(models_.size(),
              [&](std::size_t copy) { models_[copy]->pose(poses.subspan(copy * segments_, segments_)); });
}

}  // namespace bough
