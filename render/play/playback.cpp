#include "render/play/playback.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "sim/dynamics/pose_stress.h"
#include "sim/mesh/skinning.h"
#include "sim/motion/branch_shape.h"
#include "sim/motion/cross_product.h"
#include "sim/motion/mixture.h"
#include "sim/motion/model_kinds.h"
#include "sim/scene/lineup.h"

namespace bough::render {
namespace {

constexpr double trail_span = 3;  // s

std::vector<std::size_t> tips_to_trail(const Tree& tree, const std::vector<int>& tips) {
  constexpr std::size_t most = 12;
  std::vector<std::size_t> chosen{highest_of(tips, tree)};
  const std::size_t count = lesser(most, tips.size());
  for (std::size_t n = 1; n < count; ++n) chosen.push_back(n * tips.size() / count);
  return chosen;
}

BodyFrame physical_body(const Tree& tree, const Posture& posture, Kinematics& kinematics) {
  BodyFrame body{kinematics.pose(posture.joint_angles)};
  const std::vector<float> stresses = bending_stresses(tree, posture.joint_angles, tree.linkage.gravity);
  body.segments.reserve(stresses.size());
  for (std::size_t n = 0; n < stresses.size(); ++n) {
    body.segments.push_back({motion_of(tree, static_cast<int>(n), kinematics, body.pose),
                             posture.flutter[n].phase, posture.flutter[n].amplitude, stresses[n] / 1e6F});
  }
  return body;
}

}  // namespace

std::vector<const ModelKind*> playable_models(const Scene& scene) {
  std::vector<const ModelKind*> kinds;
  for (const ModelKind* kind : model_kinds()) {
    if (!can_play(scene, *kind)) continue;
    kinds.push_back(kind);
    if (kind->companion != nullptr) kinds.push_back(kind->companion);
  }
  return kinds;
}

Playback::Playback(std::unique_ptr<Source> source)
    : source_(std::move(source)), given_(source_->experiment().given) {
  for (const Tree& tree : source_->scene()->trees) kinematics_.emplace_back(tree.linkage);
  const Experiment& experiment = source_->scene()->experiment;
  const std::vector<const ModelKind*> listed = models_named(experiment.compare.models);
  const std::string_view usual = listed.empty() ? cross_product_kind.name : listed.front()->name;
  choose_model(experiment.view.model.empty() ? usual : experiment.view.model);
}

void Playback::show_bake(std::shared_ptr<const Asset> asset) {
  bake_ = std::make_unique<BakedMotion>(std::move(asset));
  const std::vector<Tree>& trees = source_->scene()->trees;
  for (const Vec3& probe : bake_->probes()) {
    bake_stations_.push_back(trees.empty() ? -1
                                           : source_->gauges(0).stations.nearest(bake_->asset()->origin +
                                                                                 probe - trees.front().base));
  }
  play_bake();
}

void Playback::play_bake() {
  const Readings& readings = source_->readings();
  std::vector<Vec3f> winds;
  winds.reserve(bake_stations_.size());
  for (const int station : bake_stations_)
    winds.push_back(station < 0 ? readings.weather : readings.trees.front().station_winds[station]);
  bake_->advance({readings.time, readings.dt, winds, readings.weather});
}

void Playback::choose_model(std::string_view name) {
  const ModelKind& kind = *find_model(name);
  if (!can_play(*source_->scene(), kind)) {
    throw InputError(
        fmt::format("{}: {} cannot be drawn without a fit. Run `bough fit`, then set compare.fit",
                    source_->experiment().source.string(), name));
  }
  plots_.clear();
  trails_.clear();
  cast(kind);
  replay_recording();
}

void Playback::set_parameter(const Parameter& parameter) {
  const std::string_view name = cast_->kind->name;
  given_[std::string(name.substr(0, name.find('/')))].set(parameter);
  cast(*cast_->kind);
  replay_recording();
}

void Playback::cast(const ModelKind& kind, Start start) {
  const std::shared_ptr<const Scene> scene = source_->scene();
  const std::shared_ptr<const Scene> planted = source_->planted();
  Experiment experiment = source_->experiment();
  experiment.given = given_;
  Cast cast{&kind};
  std::vector<Actor> actors;
  for (std::size_t n = 0; n < scene->trees.size(); ++n) {
    const Gauges& gauges = source_->gauges(n);
    const ModelContext context = model_context(*planted, n, gauges.stations);
    Entrant own =
        entrant(*scene, n, {kind, context, experiment.given_for(kind.name)}, (*source_->bends())[n]);
    if (start == Start::going_on && cast_->kind == &kind && actors_[n].planted == planted &&
        cast_->parameters[n] == own.parameters) {
      actors.push_back(actors_[n]);
    } else {
      actors.push_back(
          {planted, make_model(kind, context, own.parameters), tips_to_trail(context.tree, gauges.tips)});
      actors.back().model->advance(source_->readings().input(n));
    }
    cast.shaders.push_back(shader_assets(kind, context, own.parameters, *actors.back().model));
    cast.spans.push_back(branch_spans(context, context.tree.branching));
    cast.parameters.push_back(std::move(own.parameters));
    cast.fitted = own.fitted;
  }
  actors_ = std::move(actors);
  bends_ = source_->bends();
  cast_ = std::make_shared<const Cast>(std::move(cast));
  experiment_ = std::make_shared<const Experiment>(std::move(experiment));
}

// So that a new model has the state and the plots that it would have had all along.
void Playback::replay_recording() {
  const double now = time();
  if (live() != nullptr || now < 0) return;
  source_->approach(now - source_->frame_interval());
  cast(*cast_->kind);
  plots_.clear();
  trails_.clear();
  while (time() < now - source_->frame_interval() / 2) next();
}

void Playback::follow_source() {
  if (source_->bends() == bends_) return;
  peak_stress_ = peak_sway_ = 0;
  cast(can_play(*source_->scene(), *cast_->kind) ? *cast_->kind : cross_product_kind, Start::going_on);
}

bool Playback::next() {
  follow_source();
  if (!source_->next()) return false;
  play();
  follow_source();
  return true;
}

void Playback::go_to(double target, const std::function<void(double)>& watcher) {
  if (live() == nullptr) target = greater(target, 0.0);
  if (source_->approach(target)) {
    plots_.clear();
    trails_.clear();
    cast(*cast_->kind);
    if (bake_) play_bake();
  }
  const double start = time();
  while (time() < target - source_->frame_interval() / 2 && next()) {
    if (watcher) watcher((time() - start) / (target - start));
  }
}

void Playback::play() {
  const Readings& readings = source_->readings();
  std::vector<std::vector<Vec3f>> model_tips;
  for (std::size_t n = 0; n < actors_.size(); ++n) {
    const std::vector<int>& tips = source_->gauges(n).tips;
    actors_[n].model->advance(readings.input(n));
    actors_[n].model->ends(tips, model_tips.emplace_back(tips.size()));
  }
  if (bake_) play_bake();
  if (readings.time >= 0 && !actors_.empty()) note_tips(model_tips);
}

void Playback::note_tips(const std::vector<std::vector<Vec3f>>& model_tips) {
  const Readings& readings = source_->readings();
  TrailPoint& trail = trails_.emplace_back(TrailPoint{readings.time});
  double displacement = 0;
  double error = 0;
  double count = 0;
  for (std::size_t n = 0; n < actors_.size(); ++n) {
    const std::vector<Vec3f>& tips = readings.trees[n].tip_displacements;
    for (std::size_t tip = 0; tip < tips.size(); ++tip, ++count) {
      displacement += square(norm(tips[tip]));
      error += square(norm(model_tips[n][tip] - tips[tip]));
    }
    trail.physics.emplace_back();
    trail.model.emplace_back();
    for (const std::size_t tip : actors_[n].trailed) {
      trail.physics.back().push_back(tips[tip]);
      trail.model.back().push_back(model_tips[n][tip]);
    }
  }
  const auto downwind = [&](const Vec3f& v) {
    return static_cast<float>(source_->scene()->to_tunnel(v.as<double>()).x);
  };
  plots_.push_back({readings.time, downwind(trail.physics[0][0]), downwind(trail.model[0][0]),
                    static_cast<float>(std::sqrt(displacement / count)),
                    static_cast<float>(std::sqrt(error / count))});
  while (plots_.front().time < readings.time - plot_span) plots_.pop_front();
  while (trails_.front().time < readings.time - trail_span) trails_.pop_front();
}

TreeFrame Playback::tree_frame(std::size_t index) {
  const Tree& tree = source_->planted()->trees[index];
  const Actor& actor = actors_[index];
  TreeFrame frame{physical_body(tree, source_->posture(index), kinematics_[index]),
                  {Pose(tree.skeleton.size())}};
  actor.model->pose(frame.model.pose);
  if (const std::optional<ShaderAssets>& assets = cast_->shaders[index]) {
    frame.shader = shader_frame(*cast_->kind, *assets, *actor.model, source_->readings().input(index));
  } else {
    frame.model.segments = frame.physics.segments;
    std::size_t n = 0;
    for (const auto& [turn, shift] : segment_motions(tree.skeleton, frame.model.pose))
      frame.model.segments[n++].motion = rows_of(turn, shift);
  }
  for (std::size_t n = 0; n < actor.trailed.size(); ++n) {
    const Trail empty{tree.skeleton[source_->gauges(index).tips[actor.trailed[n]]].end};
    Trail& physics = frame.physics.trails.emplace_back(empty);
    Trail& model = frame.model.trails.emplace_back(empty);
    for (const TrailPoint& point : trails_) {
      physics.displacements.push_back(point.physics[index][n]);
      model.displacements.push_back(point.model[index][n]);
    }
  }
  return frame;
}

std::shared_ptr<const Frame> Playback::frame() {
  follow_source();
  Frame frame{source_->scene(),    source_->planted(),         experiment_, cast_, time(),
              source_->end_time(), source_->readings().weather};
  for (std::size_t n = 0; n < actors_.size(); ++n) {
    for (const SegmentState& segment : frame.trees.emplace_back(tree_frame(n)).physics.segments)
      peak_stress_ = greater(peak_stress_, segment.stress);
    for (const SegmentPose& segment : frame.trees.back().physics.pose)
      peak_sway_ = greater(peak_sway_, norm(segment.end));
  }
  frame.stands = source_->stands();
  for (const StandFrame& stand : *frame.stands) {
    // A few that stand out must not set the scale for all.
    std::vector<Vec3f> tops = stand.tops;
    const auto high = tops.end() - 1 - std::ssize(tops) / 50;
    std::ranges::nth_element(tops, high, {}, [](const Vec3f& top) { return norm(top); });
    peak_sway_ = greater(peak_sway_, norm(*high));
  }
  if (bake_) frame.bake = {bake_->asset(), bake_->uniforms(), bake_->joints()};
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
