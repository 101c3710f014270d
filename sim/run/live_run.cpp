#include "sim/run/live_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "sim/fit/fit.h"
#include "sim/land/terrain.h"
#include "sim/scene/weather.h"

namespace bough {
namespace {

using Blocks = std::vector<std::vector<std::byte>>;

class SavedState final : public State {
 public:
  explicit SavedState(Blocks& blocks) : blocks_(blocks) {}

  bool is_loading() const override { return false; }

 private:
  void transfer(std::span<std::byte> block) override { blocks_.emplace_back(block.begin(), block.end()); }

  Blocks& blocks_;
};

// Into a simulation of the very scene that was saved, so the sizes agree.
class LoadedState final : public State {
 public:
  explicit LoadedState(const Blocks& blocks) : next_(blocks.begin()) {}

  bool is_loading() const override { return true; }

 private:
  void transfer(std::span<std::byte> block) override { std::ranges::copy(*next_++, block.begin()); }

  Blocks::const_iterator next_;
};

void require_within(std::string_view name, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most)
    throw InputError(fmt::format("{} is {:g}, but must be from {:g} to {:g}", name, value, least, most));
}

void require_modest(std::string_view name, std::span<const Vec3> vectors, double most,
                    std::string_view unit) {
  for (std::size_t n = 0; n < vectors.size(); ++n) {
    if (norm(vectors[n]) <= most) continue;
    const auto [x, y, z] = vectors[n];
    throw InputError(fmt::format("{}{} is [{:g}, {:g}, {:g}], but must be finite and at most {:g} {}", name,
                                 vectors.size() > 1 ? fmt::format(" in row {}", n) : "", x, y, z, most,
                                 unit));
  }
}

// With no record or script.
WindSection steady_wind(const WindSection& own, double speed, double turbulence_intensity) {
  WindSection wind{.settings = own.settings, .heading_deg = own.heading_deg, .air_density = own.air_density};
  wind.settings.speed = speed;
  wind.settings.turbulence_intensity = turbulence_intensity;
  return wind;
}

}  // namespace

struct LiveRun::Snapshot {
  std::shared_ptr<const Scene> planted;
  Course course;
  Blocks blocks;
};

LiveRun::LiveRun(const Experiment& experiment, Backend backend)
    : fluid_(experiment.fluid),
      backend_(backend),
      planted_(std::make_shared<const Scene>(make_scene(experiment))),
      course_{planted_, planted_->experiment.wind} {
  require_memory(*planted_, backend);
  simulation_ = std::make_unique<Simulation>(*planted_, backend);
  course_.wanted_time = simulation_->time();
}

void LiveRun::advance(double seconds, const Watcher& watcher) {
  constexpr double longest = 1e6;  // s, as for run.duration
  if (std::isnan(seconds) || seconds < 0 || seconds > longest)
    throw InputError(
        fmt::format("it cannot advance by {:g} s. Give a time from 0 to {:g}", seconds, longest));
  require_sound();
  const Experiment& experiment = scene()->experiment;
  const double time = course_.wanted_time + seconds;
  if (!experiment.wind.file.empty() && time > experiment.run.duration + scene()->timing.dt)
    throw InputError(
        fmt::format("the measured wind ends at run.duration, {:g} s. To read more of its record, raise that",
                    experiment.run.duration));
  const std::int64_t first = simulation_->step();
  const std::int64_t last = std::llround(time / scene()->timing.dt);
  try {
    while (simulation_->step() < last) {
      if (!course_.interval) course_.interval = simulation_->begin(std::numeric_limits<std::int64_t>::max());
      if (simulation_->step_within(*course_.interval, last)) course_.interval.reset();
      course_.wanted_time = simulation_->time();
      if (watcher)
        watcher(static_cast<double>(simulation_->step() - first) / static_cast<double>(last - first));
    }
  } catch (const Divergence& divergence) {
    course_.divergence =
        fmt::format("the run diverged at {:.2f} s: {}", simulation_->time(), divergence.what());
    require_sound();
  }
  course_.wanted_time = time;
}

void LiveRun::require_sound() const {
  if (!course_.divergence.empty())
    throw Divergence(course_.divergence + ". Only a saved state can take it on from here");
}

Scene LiveRun::scene_in(const WindSection& wind, Coupling coupling) const {
  require_sound();
  Experiment experiment = planted_->experiment;
  experiment.wind = wind;
  experiment.fluid = fluid_;
  experiment.fluid.coupling = coupling;
  return in_weather_of(*planted_, std::move(experiment));
}

void LiveRun::go_on_in(Scene scene, std::shared_ptr<const WindHistory> history) {
  scene.air.wind =
      going_on_from(course_.scene->air.wind, scene.air.wind, simulation_->time(), std::move(history));
  const Backend backend = scene.air.field ? Backend::cpu : backend_;
  require_memory(scene, backend);
  auto next = std::make_shared<const Scene>(std::move(scene));
  simulation_ = std::make_unique<Simulation>(*next, backend, std::nullopt, simulation_.get());
  course_.scene = std::move(next);
  course_.interval.reset();
  set_pushes(1);
}

void LiveRun::change_wind(const WindChange& change) {
  WindSection wind = course_.own_wind;
  WindSettings& settings = wind.settings;
  require_within("speed", settings.speed = change.speed.value_or(settings.speed), 0, fastest_mean);
  require_within("heading_deg", wind.heading_deg = change.heading_deg.value_or(wind.heading_deg), -1e6, 1e6);
  settings.turbulence_intensity = change.turbulence_intensity.value_or(settings.turbulence_intensity);
  require_within("turbulence_intensity", settings.turbulence_intensity, 0, 1);
  wind.speed_is_given = wind.speed_is_given || change.speed;
  wind.intensity_is_given = wind.intensity_is_given || change.turbulence_intensity;
  Scene scene = scene_in(wind, fluid_.coupling);
  std::shared_ptr<const WindHistory> history = scene.air.wind.history();
  go_on_in(std::move(scene), std::move(history));
  course_.own_wind = wind;
}

void LiveRun::follow_wind(std::vector<double> times, std::vector<Vec3> velocities,
                          double turbulence_intensity) {
  if (times.empty() || times.size() != velocities.size()) {
    throw InputError(
        fmt::format("the wind has {} times and {} velocities, but needs as many of each, and one at least",
                    times.size(), velocities.size()));
  }
  for (std::size_t n = 0; n < times.size(); ++n) {
    if (!std::isfinite(times[n]) || (n > 0 && times[n] <= times[n - 1]))
      throw InputError(
          fmt::format("the wind's time in row {} is {:g}, but times must be finite and rise", n, times[n]));
  }
  if (times.size() > 1 && times.back() <= simulation_->time()) {
    throw InputError(
        fmt::format("the wind's times end at {:g} s, but they are on the tunnel's clock, which is at {:g} s. "
                    "Add its time to them",
                    times.back(), simulation_->time()));
  }
  require_modest("the wind", velocities, fastest_gust, "m/s");
  require_within("turbulence_intensity", turbulence_intensity, 0, 1);
  // The box faces the mean, and the gusts travel at the mean speed.
  Vec3 sum;
  double speed = 0;
  for (const Vec3& velocity : velocities) {
    sum += velocity;
    speed += std::hypot(velocity.x, velocity.y) / static_cast<double>(times.size());
  }
  WindSection wind = steady_wind(course_.own_wind, min(speed, fastest_mean), turbulence_intensity);
  wind.heading_deg = std::atan2(sum.y, sum.x) * 180 / pi;
  for (Vec3& velocity : velocities) velocity = wind.to_tunnel()(velocity);
  go_on_in(scene_in(wind, fluid_.coupling),
           std::make_shared<const WindHistory>(std::move(times), std::move(velocities)));
}

void LiveRun::supply_wind(WindField field) {
  Scene scene = scene_in(steady_wind(course_.own_wind, 0, 0), Coupling::off);
  scene.air.field = [field = std::move(field)](std::span<const Vec3> points, double time) {
    std::vector<Vec3> winds = field(points, time);
    if (winds.size() != points.size())
      throw InputError(
          fmt::format("the wind's function gave {} velocities for {} points", winds.size(), points.size()));
    require_modest(fmt::format("the wind that its function gave at {:g} s", time), winds, fastest_gust,
                   "m/s");
    return winds;
  };
  // So that one which cannot work is refused at once.
  scene.air.field(
      std::array{scene.stands.empty() ? Vec3{} : scene.stands.front().copies.front().base + Vec3{0, 0, 1}},
      simulation_->time());
  go_on_in(std::move(scene), nullptr);
}

std::vector<Vec3> LiveRun::wind_at(std::span<const Vec3> points) const {
  require_sound();
  require_modest("the point", points, 1e8, "m from the origin");
  const Air& air = scene()->air;
  const Landscape& land = scene()->land;
  std::vector<Probe> aloft;
  std::vector<std::size_t> rows;
  for (const Vec3& point : points) {
    if ((land.terrain ? land.terrain->level_at(point).value : point.z) < 0) continue;
    rows.push_back(&point - points.data());
    aloft.push_back({point, land.ground_at(point)});
    if (!air.flow || air.flow->grid.bounds().contains(air.to_tunnel(point))) continue;
    const auto [low, high] = air.flow->grid.bounds();
    throw InputError(
        fmt::format("the point {} is outside the solver's box, which runs from {:.4g} to {:.4g} m downwind "
                    "and {:.4g} to {:.4g} m "
                    "across, up to z = {:.4g}. Raise fluid.size",
                    map_text(point), low.x, high.x, low.y, high.y, high.z));
  }
  std::vector<Vec3> winds(points.size());
  if (aloft.empty()) return winds;
  const std::vector<Vec3> found = simulation_->wind_at(aloft);
  for (std::size_t n = 0; n < rows.size(); ++n) winds[rows[n]] = found[n];
  return winds;
}

void LiveRun::push(std::size_t stand, std::size_t copy, const Pull& pull) {
  require_modest("the force", {&pull.force, 1}, 1e9, "N");
  const Rope& rope = scene()->rope;
  for (const Rope::Knot& knot : rope.knots) {
    if (simulation_->step() < rope.last_step && knot.stand == stand && knot.copy == copy &&
        knot.pull.segment == pull.segment)
      throw InputError(fmt::format(
          "the rope of [pull] holds segment {} until pull.release. Push the next one", pull.segment));
  }
  simulation_->set_pull(stand, copy, pull);
  course_.pushes[{stand, copy, pull.segment}] = pull.force;
}

void LiveRun::set_pushes(double factor) {
  for (const auto& [place, force] : course_.pushes) {
    const auto [stand, copy, segment] = place;
    simulation_->set_pull(stand, copy, {segment, factor * force});
  }
}

std::shared_ptr<const LiveRun::Snapshot> LiveRun::save() const {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->planted = planted_;
  snapshot->course = course_;
  SavedState state(snapshot->blocks);
  simulation_->save_and_load(state);
  return snapshot;
}

void LiveRun::restore(const Snapshot& snapshot) {
  if (snapshot.planted != planted_) throw InputError("that state was saved from another tunnel");
  set_pushes(0);
  const std::shared_ptr<const Scene> earlier = course_.scene;  // into which the simulation points
  if (const Scene& saved = *snapshot.course.scene; &saved != earlier.get())
    simulation_ = std::make_unique<Simulation>(saved, saved.air.field ? Backend::cpu : backend_);
  course_ = snapshot.course;
  LoadedState state(snapshot.blocks);
  simulation_->save_and_load(state);
  set_pushes(1);
}

}  // namespace bough
