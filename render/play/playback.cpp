#include "render/play/playback.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/dynamics/pose.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/dynamics/statics.h"
#include "sim/fit/fit.h"
#include "sim/models/branch_shape.h"
#include "sim/models/mixture.h"
#include "sim/models/motion_model.h"

namespace bough::render {
namespace {

constexpr double trail_span = 3;  // s

std::vector<std::size_t> tips_to_trail(const Tree& tree, const Tracking& tracking, bool is_single) {
  std::vector<std::size_t> chosen{tracking.top(tree)};
  const auto count = min<std::size_t>(is_single ? 12 : 1, tracking.tips.size());
  for (std::size_t n = 1; n < count; ++n) chosen.push_back(n * tracking.tips.size() / count);
  return chosen;
}

Site site_of(const Scene& scene) {
  Site site{scene.land,
            scene.air.to_tunnel,
            outline_of(scene.experiment, scene.stands, scene.land),
            {},
            scene.warnings};
  for (const ModelKind* kind : model_kinds()) {
    if (!can_play(scene.fit.get(), *kind)) continue;
    site.playable.push_back(kind);
    if (kind->companion != nullptr) site.playable.push_back(kind->companion);
  }
  return site;
}

}  // namespace

Playback::Playback(std::unique_ptr<Source> source)
    : source_(std::move(source)),
      given_(source_->experiment().given),
      shows_copies_whole_(shows_copies_whole(source_->experiment().view)) {
  const Experiment& experiment = source_->scene()->experiment;
  const std::vector<const ModelKind*> listed = models_named(experiment.compare.models);
  const std::string_view usual = listed.empty() ? cross_product_kind.name : listed.front()->name;
  choose_model(experiment.view.model.empty() ? usual : experiment.view.model);
}

void Playback::show_bake(std::shared_ptr<const Asset> asset) {
  bake_ = std::make_unique<BakedMotion>(std::move(asset));
  const Stands stands = *source_->stands();
  for (const Vec3& probe : bake_->probes()) {
    bake_stations_.push_back(stands.empty() ? -1
                                            : source_->tracking(0).stations.nearest(
                                                  bake_->asset()->origin + probe - stands.front().base()));
  }
  play_bake();
}

void Playback::play_bake() {
  const Readings& readings = source_->readings();
  std::vector<Vec3f> winds;
  winds.reserve(bake_stations_.size());
  for (const int station : bake_stations_)
    winds.push_back(station < 0 ? readings.weather : readings.stands.front().station_winds[station]);
  bake_->advance({readings.time, readings.dt, winds, readings.weather});
}

void Playback::choose_model(std::string_view name) {
  const ModelKind& kind = *find_model(name);
  if (!can_play(source_->scene()->fit.get(), kind)) {
    throw InputError(
        fmt::format("{}: {} cannot be drawn without a fit. Run `bough fit`, then set compare.fit",
                    source_->experiment().source.string(), name));
  }
  plots_.clear();
  trails_.clear();
  set_up(kind);
  replay_recording();
}

void Playback::set_parameter(const Parameter& parameter) {
  const std::string_view name = shown_->kind->name;
  given_[std::string(name.substr(0, name.find('/')))].set(parameter);
  set_up(*shown_->kind);
  replay_recording();
}

void Playback::set_up(const ModelKind& kind, Start start) {
  const std::shared_ptr<const std::vector<Stand>> stands = source_->stands();
  Experiment experiment = source_->experiment();
  experiment.given = given_;

  ShownModel shown{&kind};
  std::vector<Played> played;
  for (std::size_t n = 0; n < stands->size(); ++n) {
    const Stand& stand = (*stands)[n];
    const Tracking& tracking = source_->tracking(n);
    const bool is_single = n < singles_among(*stands).size();
    const ModelChoices choices(experiment, source_->scene()->fit.get(), stand, tracking.stations);
    auto player = std::make_shared<StandPlayer>(choices, kind, (*source_->bends())[n], is_whole(n));
    const ModelSetup setup = player->setup();
    if (start == Start::going_on && shown_->kind == &kind && played_[n].stands == stands &&
        shown_->parameters[n] == setup.parameters) {
      played.push_back(played_[n]);
    } else {
      Played& own = played.emplace_back(
          Played{stands, std::move(player), tips_to_trail(stand.tree, tracking, is_single),
                 std::vector<Vec3f>(stand.copies.size() * tracking.tips.size())});
      own.player->play(source_->readings().input(n), own.ends);
      source_->read_model_tips(n, kind.name, own.ends);
    }
    shown.shaders.push_back(
        is_single && !stand.uncoarsened
            ? shader_assets(kind, choices.context(), setup.parameters, played.back().player->model())
            : std::nullopt);
    shown.spans.push_back(branch_spans(choices.context(), stand.tree.branching));
    shown.parameters.push_back(setup.parameters);
    shown.fitted = setup.fitted;
  }
  played_ = std::move(played);
  bends_ = source_->bends();
  shown_ = std::make_shared<const ShownModel>(std::move(shown));
  experiment_ = std::make_shared<const Experiment>(std::move(experiment));
}

bool Playback::is_whole(std::size_t stand) const {
  return stand < singles_among(*source_->stands()).size() ||
         (shows_copies_whole_ && source_->tracking(stand).poses && source_->has_wind(stand));
}

void Playback::show_copies_whole(bool wanted) {
  if (std::exchange(shows_copies_whole_, wanted) == wanted || forest_among(*source_->stands()).empty())
    return;
  set_up(*shown_->kind);
  replay_recording();
}

// So that a new model has the state and the plots that it would have had all along.
void Playback::replay_recording() {
  const double now = time();
  if (live() != nullptr || now < 0) return;
  source_->approach(now - source_->frame_interval());
  set_up(*shown_->kind);
  plots_.clear();
  trails_.clear();
  while (time() < now - source_->frame_interval() / 2) next();
}

void Playback::follow_source() {
  if (source_->bends() == bends_) return;
  peak_stress_ = peak_sway_ = 0;
  set_up(can_play(source_->scene()->fit.get(), *shown_->kind) ? *shown_->kind : cross_product_kind,
         Start::going_on);
}

bool Playback::next() {
  follow_source();
  if (!source_->next()) return false;
  play();
  follow_source();
  return true;
}

void Playback::go_to(double target, const std::function<void(double)>& watcher) {
  if (live() == nullptr) target = max(target, 0.0);
  if (source_->approach(target)) {
    plots_.clear();
    trails_.clear();
    set_up(*shown_->kind);
    if (bake_) play_bake();
  }
  const double start = time();
  while (time() < target - source_->frame_interval() / 2 && next()) {
    if (watcher) watcher((time() - start) / (target - start));
  }
}

void Playback::play() {
  const Readings& readings = source_->readings();
  for (std::size_t n = 0; n < played_.size(); ++n) {
    played_[n].player->play(readings.input(n), played_[n].ends);
    source_->read_model_tips(n, shown_->kind->name, played_[n].ends);
  }
  if (bake_) play_bake();
  if (readings.time >= 0 && !played_.empty()) note_tips();
}

void Playback::note_tips() {
  const Readings& readings = source_->readings();
  TrailPoint& trail = trails_.emplace_back(TrailPoint{readings.time});
  double displacement = 0;
  double error = 0;
  double count = 0;
  for (std::size_t n = 0; n < played_.size(); ++n) {
    const std::vector<Vec3f>& tips = readings.stands[n].tip_displacements;
    const std::vector<Vec3f>& ends = played_[n].ends;
    for (std::size_t tip = 0; tip < tips.size(); ++tip, ++count) {
      displacement += square(norm(tips[tip]));
      error += square(norm(ends[tip] - tips[tip]));
    }
    trail.physics.emplace_back();
    trail.model.emplace_back();
    for (const std::size_t tip : played_[n].trailed) {
      trail.physics.back().push_back(tips[tip]);
      trail.model.back().push_back(ends[tip]);
    }
  }
  const auto downwind = [&](const Vec3f& v) {
    return static_cast<float>(source_->scene()->air.to_tunnel(v.as<double>()).x);
  };
  plots_.push_back({readings.time, downwind(trail.physics[0][0]), downwind(trail.model[0][0]),
                    static_cast<float>(std::sqrt(displacement / count)),
                    static_cast<float>(std::sqrt(error / count))});
  while (plots_.front().time < readings.time - plot_span) plots_.pop_front();
  while (trails_.front().time < readings.time - trail_span) trails_.pop_front();
}

StandFrame Playback::stand_frame(std::size_t index) {
  const Played& played = played_[index];
  const Stand& stand = (*played.stands)[index];
  const std::vector<int>& tips = source_->tracking(index).tips;
  const MotionInput input = source_->readings().input(index);
  StandFrame frame{source_->posture(index), tips[played.trailed.front()]};
  for (std::size_t top = played.trailed.front(); top < played.ends.size(); top += tips.size()) {
    frame.physics.tops.push_back(source_->readings().stands[index].tip_displacements[top]);
    frame.model.tops.push_back(played.ends[top]);
  }
  if (is_whole(index)) {
    frame.model_poses.resize(stand.segments());
    played.player->pose(input, frame.model_poses);
  }
  if (const std::optional<ShaderAssets>& assets = shown_->shaders[index]) {
    std::vector<Vec3f> room;
    frame.shader =
        shader_frame(*shown_->kind, *assets, played.player->model(), input_of(input, stand.copies, 0, room));
  }
  for (std::size_t n = 0; index < singles_among(*played.stands).size() && n < played.trailed.size(); ++n) {
    const Trail empty{stand.copies.front().placed(stand.tree.skeleton[tips[played.trailed[n]]].end)};
    Trail& physics = frame.physics.trails.emplace_back(empty);
    Trail& model = frame.model.trails.emplace_back(empty);
    for (const TrailPoint& point : trails_) {
      physics.displacements.push_back(point.physics[index][n]);
      model.displacements.push_back(point.model[index][n]);
    }
  }
  return frame;
}

// A few copies that stand out must not set the scales for all.
void Playback::note_peaks(std::size_t index, const StandFrame& frame) {
  const Stand& stand = (*played_[index].stands)[index];
  const auto raise = [](float& peak, std::vector<float> each) {
    const auto high = each.end() - 1 - std::ssize(each) / 50;
    std::ranges::nth_element(each, high);
    peak = max(peak, *high);
  };
  std::vector<float> sways(stand.copies.size());
  const std::vector<Vec3f>& tips = source_->readings().stands[index].tip_displacements;
  for (std::size_t n = 0; n < tips.size(); ++n) {
    float& own = sways[n * sways.size() / tips.size()];
    own = max(own, norm(tips[n]));
  }
  raise(peak_sway_, std::move(sways));
  if (!is_whole(index) || frame.posture.joint_angles.empty()) return;

  const BendingStress stress(stand.tree);
  std::vector<float> stresses(stand.copies.size());
  for (std::size_t copy = 0; copy < stresses.size(); ++copy) {
    for (int segment = 0; segment < std::ssize(stand.tree.skeleton); ++segment)
      stresses[copy] =
          max(stresses[copy],
              stress.at(segment, stand.copies[copy], frame.joint_angles(stand.tree, copy)) / 1e6F);
  }
  raise(peak_stress_, std::move(stresses));
}

std::shared_ptr<const Frame> Playback::frame() {
  follow_source();
  if (std::exchange(sited_, source_->scene()) != source_->scene())
    site_ = std::make_shared<const Site>(site_of(*sited_));
  Frame frame{site_,
              source_->stands(),
              experiment_,
              shown_,
              time(),
              source_->end_time(),
              source_->readings().weather};
  for (std::size_t n = 0; n < played_.size(); ++n) note_peaks(n, frame.trees.emplace_back(stand_frame(n)));
  if (bake_) frame.bake = {bake_->asset(), bake_->uniforms(), bake_->joints(), bake_->bends()};
  frame.failures = count_by_kind(source_->failures().failures(), time());
  frame.air = source_->air();
  frame.plots.assign(plots_.begin(), plots_.end());
  frame.peak_stress = peak_stress_;
  frame.peak_sway = peak_sway_;
  if (const LiveSource* source = live()) {
    frame.knobs = source->knobs();
    frame.pull_force = source->pull_force();
  }
  return std::make_shared<const Frame>(std::move(frame));
}

}  // namespace bough::render
