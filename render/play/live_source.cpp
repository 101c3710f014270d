#include "render/play/live_source.h"

#include "sim/dynamics/stand_dynamics.h"
#include "sim/dynamics/statics.h"
#include "sim/fit/fit.h"
#include "sim/scene/air.h"
#include "sim/scene/steady_load.h"
#include "sim/scene/weather.h"
#include "sim/step/simulation.h"
#include "sim/tree/tree.h"

namespace bough::render {
namespace {

constexpr double gust_duration = 3;  // s
constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max() / 2;

std::shared_ptr<const Scene> that_fits(std::shared_ptr<const Scene> scene, Backend backend) {
  require_memory(*scene, backend);
  return scene;
}

// Frames come at a whole number of times the recording's rate, if need be, and have every pose.
Observation live_observation(const Scene& scene, double least_rate) {
  Observation observation = observation_for(scene.stands, scene.experiment.record);
  const double times = std::ceil(min(least_rate, 1 / scene.timing.dt) / observation.rate - 1e-3);
  observation.rate *= max(times, 1.0);
  for (Tracking& tracking : observation.stands) tracking.poses = true;
  return observation;
}

std::shared_ptr<const WindHistory> with_gusts(const Wind& wind, std::span<const double> gust_starts) {
  const WindSettings& settings = wind.settings();
  std::shared_ptr<const WindHistory> history = wind.history();
  for (const double start : gust_starts) {
    const WindHistory gust = WindHistory::gust(0, max(settings.speed, 4.0), start, gust_duration);
    history = std::make_shared<const WindHistory>(
        gust.plus(history ? *history : WindHistory({0}, {{settings.speed, 0, 0}})));
  }
  return history;
}

}  // namespace

LiveSource::Running::Running(std::shared_ptr<const Scene> own_scene, Backend backend,
                             const Observation& observation, const Running* earlier)
    : scene(that_fits(std::move(own_scene), backend)),
      simulation(*scene, backend, observation, earlier == nullptr ? nullptr : &earlier->simulation),
      air(sampler_of_wake(*scene, backend)) {}

LiveSource::LiveSource(Scene scene, const FluidSection& fluid, Backend backend, double least_rate)
    : first_(std::make_shared<const Scene>(std::move(scene))),
      planted_(first_),
      fluid_(fluid),
      backend_(backend),
      observation_(live_observation(*first_, least_rate)),
      knobs_(knobs_of(first_->experiment, first_->stands)),
      experiment_(with_knobs(*first_, fluid, knobs_)),
      running_(std::make_unique<Running>(first_, backend_, observation_, nullptr)) {
  start();
}

void LiveSource::start() {
  frames_.clear();
  air_.reset();
  pull_ = wanted_pull_ = {};
  std::vector<StandBend> bends;
  for (const Stand& stand : planted_->stands) {
    const Tracking& own = observation_.stands[bends.size()];
    bends.push_back({unsheltered_bend(experiment_.wind, stand, own.stations, own.tips)});
  }
  bends_ = std::make_shared<const std::vector<StandBend>>(std::move(bends));
  // The wind on the trees is whole from half way through the spin-up.
  const double spin_up = first_->timing.time_at(first_->timing.spin_up_steps);
  spin_up >= 4 ? average_between(-0.4 * spin_up, 0) : average_afresh();
  const Listener listener = [this](const Observed& observed) { capture(observed); };
  for (running_->simulation.flush(listener); frames_.empty();)
    running_->simulation.advance(endless, listener);
}

double LiveSource::end_time() const {
  return experiment_.wind.file.empty()
             ? Bounds::far
             : static_cast<double>(first_->timing.frames - 1) / experiment_.record.rate;
}

bool LiveSource::approach(double time) {
  if (time > readings().time - frame_interval() / 2) return false;
  running_ = std::make_unique<Running>(std::make_shared<const Scene>(scene_for(knobs_)), backend_,
                                       observation_, nullptr);
  gust_starts_.clear();
  start();
  return true;
}

bool LiveSource::next() {
  if (readings().time > end_time() - frame_interval() / 2) return false;
  while (frames_.size() < 2) {
    air_.reset();
    running_->simulation.advance(endless, [this](const Observed& observed) { capture(observed); });
  }
  frames_.pop_front();
  if (averaging_ && readings().time >= averaging_->end) finish_averaging();
  return true;
}

// A mouse moves in jumps, which would set the wood ringing.
void LiveSource::ease_pull() {
  constexpr double easing = 0.15;  // s
  if (wanted_pull_.force == Vec3{} && pull_.force == Vec3{}) return;
  pull_.force += -std::expm1(-frame_interval() / easing) * (wanted_pull_.force - pull_.force);
  running_->simulation.set_pull(grip_.stand, grip_.copy, pull_);
}

void LiveSource::capture(const Observed& observed) {
  // A simulation that goes on from another starts with that one's last frame.
  if (!frames_.empty() && observed.time <= frames_.back().readings.time) return;
  const Scene& scene = *running_->scene;
  Captured& frame = frames_.emplace_back(Captured{
      {observed.time, frame_interval(), weather_at(scene.experiment, scene.air.wind, observed.time)}});
  const auto copied = [](std::span<const Vec3f> values) { return std::vector(values.begin(), values.end()); };
  for (const StandReading& stand : observed.stands) {
    frame.readings.stands.push_back(
        {copied(stand.wind(scene.experiment.model_wind())), copied(stand.displacement)});
    Posture& posture =
        frame.postures.emplace_back(Posture{copied(stand.top_wind), copied(stand.joint_angle)});
    for (const Vec3f& flutter : stand.flutter) posture.flutter.push_back({flutter.x, flutter.y});
    const std::size_t index = frame.postures.size() - 1;
    if (scene.experiment.damage.can_fail())
      posture.damage = failures().damage_at(index, scene.stands[index], observed.time, stand.root_tilt);
    if (averaging_ && observed.time >= averaging_->start) add_to_average(index, frame, *averaging_);
  }
  ease_pull();
}

void LiveSource::add_to_average(std::size_t stand, const Captured& frame, Averaging& averaging) const {
  const Stand& own = planted_->stands[stand];
  const std::size_t links = own.tree.linkage.links.size();
  Kinematics kinematics(own.tree.linkage);
  Pose poses;
  for (std::size_t copy = 0; copy < own.copies.size(); ++copy)
    std::ranges::copy(
        kinematics.pose(std::span(frame.postures[stand].joint_angles).subspan(copy * links, links)),
        std::back_inserter(poses));
  averaging.poses[stand].add(poses);
  std::vector<Vec3f> room;
  averaging.winds[stand].add(input_of(frame.readings.input(stand), own.copies, 0, room));
}

std::shared_ptr<const WindVolume> LiveSource::air() {
  const Simulation& simulation = running_->simulation;
  if (!air_)
    air_ = std::make_shared<const WindVolume>(running_->air.at(simulation.time(), simulation.flow()));
  return air_;
}

void LiveSource::average_between(double start, double end) {
  averaging_ = {start, end};
  for (std::size_t n = 0; n < observation_.stands.size(); ++n) {
    averaging_->poses.emplace_back(planted_->stands[n].segments());
    averaging_->winds.emplace_back(observation_.stands[n].stations.size());
  }
}

void LiveSource::average_afresh() {
  constexpr double settling = 2;  // s
  constexpr double span = 5;      // s
  const double start = max(running_->simulation.time(), 0.0) + settling;
  average_between(start, start + span);
}

void LiveSource::finish_averaging() {
  const Averaging done = std::exchange(averaging_, std::nullopt).value();
  std::vector<StandBend> bends;
  for (const Stand& stand : planted_->stands) {
    const std::size_t n = bends.size();
    const Tracking& own = observation_.stands[n];
    bends.push_back(stand.copies.size() == 1
                        ? StandBend{done.winds[n].bend(done.poses[n].mean(), own.tips)}
                        : StandBend{unsheltered_bend(experiment_.wind, stand, own.stations, own.tips),
                                    done.poses[n].mean()});
  }
  bends_ = std::make_shared<const std::vector<StandBend>>(std::move(bends));
}

Scene LiveSource::scene_for(const Knobs& knobs) const {
  Experiment experiment = with_knobs(*first_, fluid_, knobs);
  if (!knobs.has_same_trees(knobs_)) return make_scene(std::move(experiment));
  Scene scene = in_weather_of(*planted_, std::move(experiment));
  settle_models(scene);
  return scene;
}

void LiveSource::go_on_in(Scene scene) {
  const double time = running_->simulation.time();
  std::erase_if(gust_starts_, [&](double start) { return start + gust_duration < time; });
  scene.air.wind = going_on_from(running_->scene->air.wind, scene.air.wind, time,
                                 with_gusts(scene.air.wind, gust_starts_));
  running_ = std::make_unique<Running>(std::make_shared<const Scene>(std::move(scene)), backend_,
                                       observation_, running_.get());
  air_.reset();
}

void LiveSource::turn(const Knobs& knobs) {
  if (knobs == knobs_) return;
  go_on_in(scene_for(knobs));
  if (!knobs.has_same_trees(knobs_)) planted_ = running_->scene;
  knobs_ = knobs;
  experiment_ = with_knobs(*first_, fluid_, knobs);
  // A fit picks its parameters by the weather at once. The bend itself takes a while to learn.
  std::vector<StandBend> bends = *bends_;
  for (std::size_t n = 0; n < bends.size(); ++n) {
    const std::vector<Placement>& copies = planted_->stands[n].copies;
    bends[n].usual.weather =
        (experiment_.wind.mean() * (copies.size() == 1 ? copies.front() : Placement{}).axes).as<float>();
  }
  bends_ = std::make_shared<const std::vector<StandBend>>(std::move(bends));
  average_afresh();
}

void LiveSource::blow_gust() {
  // Two that overlapped could add up to any speed.
  const double time = running_->simulation.time();
  if (!gust_starts_.empty() && time < gust_starts_.back() + gust_duration / 2) return;
  gust_starts_.push_back(time);
  go_on_in(scene_for(knobs_));
  if (averaging_) average_between(time + 2 * gust_duration, time + 4 * gust_duration);
}

void LiveSource::hold(const std::optional<Grip>& grip) {
  const bool lets_go =
      !grip || grip->stand != grip_.stand || grip->copy != grip_.copy || grip->segment != pull_.segment;
  if (lets_go && pull_.force != Vec3{})
    running_->simulation.set_pull(grip_.stand, grip_.copy, pull_.times(0));
  if (lets_go) pull_ = wanted_pull_ = {};
  if (averaging_) average_afresh();
  if (!grip) return;
  grip_ = *grip;
  const Stand& stand = planted_->stands[grip->stand];
  wanted_pull_ = pull_to_move(stand.tree, stand.copies[grip->copy], grip->segment, grip->reach);
  pull_.segment = grip->segment;
}

}  // namespace bough::render
