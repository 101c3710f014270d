#include "sim/step/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/timers.h"
#include "sim/step/damage.h"

namespace bough {
namespace {

// s between readings of the gusts, or zero if every step has its own.
double interpolated_interval(const Timing& timing, std::int64_t steps) {
  return steps > 1 ? timing.time_at(steps) : 0;
}

// Steps are negative in the spin-up.
std::int64_t since_multiple(std::int64_t step, std::int64_t of) { return (step % of + of) % of; }

// Of all that a run needs: what falls to this machine, or to this rank's GPU.
double share_of_memory(const Ranks& ranks, Backend backend) {
  return (backend == Backend::cpu ? 1.0 * ranks.count_on_machine() : 1.0) / ranks.count();
}

void require_layer_for_each(const Scene& scene, const Ranks& ranks) {
  for (const std::optional<FlowSettings>& flow :
       {std::cref(scene.air.flow), std::cref(scene.air.empty_flow)}) {
    if (!flow || flow->grid.cells.nz >= ranks.count()) continue;
    throw InputError(
        fmt::format("{}: the air has {} layers of cells, and each of the {} ranks needs one. Start "
                    "fewer ranks, with more threads each",
                    scene.experiment.source.string(), flow->grid.cells.nz, ranks.count()));
  }
}

// A GPU has scratch for every copy, and the CPU for every thread.
double bytes_for(const Stand& stand, Backend backend) {
  if (backend == Backend::cpu) return 400 * static_cast<double>(stand.segments());
  constexpr double each_lane = 560;  // of a row
  const Schedule schedule = Schedule::for_gpu(stand.tree.linkage, stand.copies.size());
  return each_lane * lane_count * schedule.row_count() * schedule.batches_for(stand.copies.size());
}

void require_memory_for_trees(const Scene& scene, Backend backend, const Ranks& ranks) {
  for (const Backend where : {Backend::cpu, backend}) {
    double needed = 0;
    for (const Stand& stand : forest_among(scene.stands))
      needed +=
          backend_for(stand, backend) == where ? share_of_memory(ranks, where) * bytes_for(stand, where) : 0;
    const auto available = static_cast<double>(available_memory(where));
    if (needed <= available) continue;
    throw InputError(
        fmt::format("{}: {} scattered trees need {:.1f} GB of memory, but the {} has {:.1f} GB free. Plant "
                    "fewer, or lower "
                    "tree.segment_budget",
                    scene.experiment.source.string(), tree_count(forest_among(scene.stands)), needed / 1e9,
                    where == Backend::cpu ? "machine" : "GPU", available / 1e9));
  }
}

}  // namespace

Simulation::Simulation(const Scene& scene, Backend backend, std::optional<Observation> observation,
                       const Simulation* earlier, const Ranks& ranks)
    : experiment_(scene.experiment),
      stands_(scene.stands),
      timing_(scene.timing),
      air_(scene.air),
      rope_(scene.rope),
      step_(earlier != nullptr ? earlier->step_ : -timing_.spin_up_steps),
      gust_steps_(air_.field
                      ? 1
                      : max<std::int64_t>(
                            std::llround(std::floor(AmbientWind::longest_interval / timing_.dt + 1e-6)), 1)),
      gust_step_(step_ - since_multiple(step_, gust_steps_) - gust_steps_),
      trees_(scene.stands, timing_.dt, air_.density, backend, scene.experiment.damage, ranks),
      ambient_(air_, scene.stands, trees_, backend, air_.flow ? &air_.flow->grid : nullptr,
               interpolated_interval(timing_, gust_steps_)),
      probes_(air_, air_.probes) {
  for (std::size_t n = 0; earlier != nullptr && n < min(trees_.size(), earlier->trees_.size()); ++n)
    trees_[n].take_motion_of(earlier->trees_[n]);
  if (scene.experiment.damage.is_any() && !scene.stands.empty()) {
    damage_ = std::make_unique<Damage>(scene.experiment.damage, scene.stands, trees_, scene.land,
                                       air_.density, timing_.dt, gust_steps_);
    if (earlier != nullptr && earlier->damage_) damage_->take_state_of(*earlier->damage_);
  }
  if (step_ < rope_.last_step) set_rope();
  while (gust_step_ <= step_) {
    move_gusts_on();
    trees_.for_batches([&](std::size_t stand, const BatchRange& range) { read_gusts(stand, range, true); });
  }
  if (air_.flow) {
    tunnel_ = std::make_unique<Tunnel>(air_, scene.stands, trees_, backend, time(), timing_.dt);
    if (earlier != nullptr && earlier->tunnel_) tunnel_->take_air_of(*earlier->tunnel_);
    tunnel_->sample();
  }
  if (observation) observer_ = observer_of(std::move(*observation), step_);
}

Simulation::~Simulation() = default;

std::unique_ptr<Observer> Simulation::observer_of(Observation observation, std::int64_t first_step) {
  const bool needs_empty_tunnel = tunnel_ && observation.ambient_winds && !stands_.empty();
  if (needs_empty_tunnel && !empty_tunnel_) {
    empty_tunnel_ = std::make_unique<EmptyTunnel>(air_, stands_, trees_, tunnel_->flow(), ambient_,
                                                  interpolated_interval(timing_, gust_steps_));
  }
  return std::make_unique<Observer>(std::move(observation), air_, trees_, damage_.get(), ambient_,
                                    needs_empty_tunnel ? empty_tunnel_.get() : nullptr, timing_.dt,
                                    first_step);
}

// It looks whenever the trees read the gusts, where their steps stop anyway.
void Simulation::measure_exposure() {
  ExposureMeter& meter =
      meter_.emplace(experiment_, stands_, air_, 1 / timing_.time_at(gust_steps_), ranks(), &trees_);
  meter_observer_ = observer_of(meter.observation(), 0);
  to_meter_ = [&meter](const Observed& observed) { meter.add(observed); };
}

const ExposureMeter& Simulation::exposure() {
  meter_.value().share();
  return meter_.value();
}

template <class Body>
void Simulation::for_observers(const Listener& listener, const Body& body) const {
  if (observer_) body(*observer_, listener);
  if (meter_observer_) body(*meter_observer_, to_meter_);
}

std::int64_t Simulation::next_look() const {
  std::int64_t next = std::numeric_limits<std::int64_t>::max();
  for_observers({}, [&](const Observer& own, const Listener& /*to*/) { next = min(next, own.next_step()); });
  return next;
}

void Simulation::advance(std::int64_t last_step, const Listener& listener) {
  const Interval interval = begin(last_step, listener);
  if (interval.end > interval.first) step_within(interval, interval.end, listener);
}

Simulation::Interval Simulation::begin(std::int64_t last_step, const Listener& listener) {
  if (next_look() == step_) step_trees(step_, listener);
  const std::int64_t end = min(step_ + steps_ahead(), last_step);
  if (const double interval = timing_.time_at(end - step_); interval > 0) {
    // Air that needs nothing of the trees goes first, so that a GPU solves it while they step.
    if (empty_tunnel_) timed(costs_.fluid, [&] { empty_tunnel_->advance(interval); });
    if (tunnel_ && !air_.is_pushed) timed(costs_.fluid, [&] { tunnel_->advance(interval); });
  }
  return {step_, end};
}

bool Simulation::step_within(const Interval& interval, std::int64_t until, const Listener& listener) {
  until = min(until, interval.end);
  while (step_ < until) step_trees(until, listener);
  if (tunnel_ || !observer_) timed(costs_.trees, [&] { require_sound(Backend::cuda); });
  if (!tunnel_ || step_ < interval.end) return step_ == interval.end;

  if (air_.is_pushed) {
    const double seconds = timing_.time_at(interval.end - interval.first);
    timed(costs_.coupling, [&] { tunnel_->push_back(seconds); });
    timed(costs_.fluid, [&] { tunnel_->advance(seconds); });
  }
  for_observers(listener, std::mem_fn(&Observer::flush));
  timed(costs_.coupling, [&] {
    tunnel_->sample();
    for_observers({}, [](Observer& own, const Listener& /*to*/) { own.sample(); });
    if (empty_tunnel_) empty_tunnel_->require_sound();
  });
  return true;
}

void Simulation::prepare_step() {
  // It may throw, so it comes before any change.
  if (air_.field) read_field(step_ + 1);
  if (damage_ && since_multiple(step_, damage_->interval()) == 0)
    timed(costs_.trees, [&] { damage_->update(step_, load_at(step_)); });
  if (step_ == gust_step_) timed(costs_.coupling, [&] { move_gusts_on(); });
}

std::int64_t Simulation::next_stop(std::int64_t last_step) const {
  std::int64_t end = std::min({last_step, step_ + StepStand::most_steps, gust_step_, next_look()});
  if (damage_) end = min(end, step_ - since_multiple(step_, damage_->interval()) + damage_->interval());
  if (step_ < rope_.last_step && !rope_.knots.empty()) end = min(end, rope_.last_step);
  return end;
}

// Up to the next thing that happens to the trees. Each batch reads its gusts, steps and is looked at in one
// go.
void Simulation::step_trees(std::int64_t last_step, const Listener& listener) {
  const bool reads_gusts = step_ == gust_step_ && last_step > step_;
  if (last_step > step_) prepare_step();
  const std::int64_t end = next_stop(last_step);
  std::array<StepLoad, StepStand::most_steps> room;
  const std::span<StepLoad> loads = std::span(room).first(end - step_);
  for (StepLoad& load : loads) load = load_at(++step_);

  const auto step = [&](std::size_t stand, const BatchRange& range) {
    if (reads_gusts) read_gusts(stand, range);
    if (loads.empty()) return;
    trees_[stand].step(range, loads);
    if (observer_ && step_ == gust_step_)
      observer_->stir_leaves(stand, range, loads.back(), timing_.time_at(gust_steps_));
  };
  // A GPU must have its steps before the host waits for its last frame.
  for (std::size_t n = 0; n < trees_.size(); ++n) {
    if (trees_[n].backend() == Backend::cuda && trees_[n].batches() > 0) step(n, trees_[n].all_batches());
  }
  const double since_stir = timing_.time_at((step_ + gust_steps_ - gust_step_) % gust_steps_);
  for_observers(listener,
                [&](Observer& own, const Listener& to) { own.begin(step_, load_at(step_), since_stir, to); });
  timed(costs_.trees, [&] {
    trees_.for_batches([&](std::size_t stand, const BatchRange& range) {
      if (range.backend == Backend::cpu) step(stand, range);
      for_observers(listener, [&](const Observer& own, const Listener& /*to*/) { own.look(stand, range); });
    });
    require_sound(Backend::cpu);
  });
  for_observers(listener, [&](Observer& own, const Listener& to) {
    own.end(timing_.time_at(gust_step_), carried(), to);
  });
  if (step_ == rope_.last_step && !loads.empty()) set_rope();
}

Pose Simulation::pose(std::size_t stand, std::size_t copy) const {
  CopyDamage damage = damage_to(failures().damage_at(stand, stands_[stand], time(), {}), copy);
  damage.root_tilt = trees_[stand].root_tilt(local_of(stand, copy));
  const Linkage& linkage = stands_[stand].tree.linkage;
  std::vector<Vec3f> angles(linkage.links.size());
  trees_[stand].joint_angles(local_of(stand, copy), angles);
  return kinematics_.try_emplace(stand, linkage).first->second.pose(angles, damage);
}

const FailureLog& Simulation::failures() const {
  static const FailureLog none;
  return damage_ ? damage_->log() : none;
}

void Simulation::set_pull(std::size_t stand, std::size_t copy, const Pull& pull) {
  if (const auto local = trees_.local_of(stand, copy)) trees_[stand].set_pull(*local, pull);
}

void Simulation::set_rope() {
  for (const auto& [stand, copy, pull] : rope_.knots)
    set_pull(stand, copy, pull.times(step_ < rope_.last_step ? 1 : 0));
}

void Simulation::require_sound(Backend backend) const {
  const auto is_there = [&](std::size_t n) { return trees_[n].backend() == backend; };
  const auto all = std::views::iota(std::size_t{0}, trees_.size());
  if (std::ranges::none_of(all, is_there)) return;
  ranks().agree([&] {
    for (const std::size_t n : all) {
      if (is_there(n)) trees_[n].require_sound();
    }
  });
}

void Simulation::move_gusts_on() { ambient_.move_to(timing_.time_at(gust_step_ += gust_steps_)); }

// Each step feels the wind of its end, where the wood was at its start.
void Simulation::read_field(std::int64_t step) {
  std::vector<Vec3> places;
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const Skeleton& skeleton = stands_[stand].tree.skeleton;
    for (std::size_t copy = 0; copy < stands_[stand].copies.size(); ++copy) {
      const Placement& own = stands_[stand].copies[copy];
      const Pose pose = trees_[stand].pose(local_of(stand, copy));
      for (std::size_t n = 0; n < pose.size(); ++n)
        places.push_back(own.base +
                         own.placed(skeleton[n].middle() + (pose[n].start + pose[n].end).as<double>() / 2));
    }
  }
  std::vector<Vec3f> winds;
  for (const Vec3& wind : air_.field(places, timing_.time_at(step))) winds.push_back(wind.as<float>());
  std::span<const Vec3f> left = winds;
  for (std::size_t stand = 0; stand < stands_.size(); ++stand) {
    const std::size_t count = stands_[stand].tree.skeleton.size();
    for (std::size_t copy = 0; copy < stands_[stand].copies.size(); ++copy, left = left.subspan(count))
      trees_[stand].set_wind(local_of(stand, copy), left.first(count), left.first(count));
  }
}

void Simulation::read_gusts(std::size_t stand, const BatchRange& range, bool is_first) const {
  if (air_.field) return;
  range.run(ReadGusts{trees_[stand].view(range),
                      ambient_.reader(stand, trees_[stand].origin(), timing_.time_at(gust_step_)),
                      is_first ? 0.0F : 1.0F});
}

// A wind or a pull switched on at once would leave a lightly damped tree ringing far into the recording. So
// both rise through the first half of the spin-up.
StepLoad Simulation::load_at(std::int64_t step) const {
  const double part =
      step >= 0 ? 1
                : min(2 + 2 * static_cast<double>(step) / static_cast<double>(timing_.spin_up_steps), 1.0);
  const auto strength = static_cast<float>(part * part * (3 - 2 * part));
  return {ambient_.mean_wind(timing_.time_at(step), carried()),
          1 - static_cast<float>(gust_step_ - step) / static_cast<float>(gust_steps_), strength, strength,
          step >= 0};
}

void Simulation::flush(const Listener& listener) {
  if (next_look() == step_) step_trees(step_, listener);
  for_observers(listener, std::mem_fn(&Observer::flush));
}

void Simulation::run_to_end(const Listener& listener) {
  const Listener up_to_last = [&](const Observed& observed) {
    if (listener && observed.frame < timing_.frames) listener(observed);
  };
  while (step_ < timing_.last_step) advance(timing_.last_step, up_to_last);
  flush(up_to_last);
}

std::int64_t Simulation::steps_ahead() const {
  if (!tunnel_) return gust_step_ > step_ ? gust_step_ - step_ : gust_steps_;
  return static_cast<std::int64_t>(max(tunnel_->longest_interval() / timing_.dt, 1.0));
}

void Simulation::save_and_load(State& state) {
  state.among(ranks(), step_, gust_step_, trees_, damage_, tunnel_, empty_tunnel_, observer_, meter_observer_,
              meter_);
  if (!state.is_loading()) return;
  ambient_.move_to(timing_.time_at(gust_step_));
  set_rope();
}

void Simulation::read_probes(double time, std::span<Vec3f> winds) {
  if (air_.field) {
    std::ranges::transform(wind_at(air_.probes), winds.begin(),
                           [](const Vec3& wind) { return wind.as<float>(); });
    return;
  }
  const std::span<const Vec3> ambient = probes_.at(time, tunnel_ ? tunnel_->carried_at(time) : Vec3{});
  for (std::size_t n = 0; n < winds.size(); ++n)
    winds[n] = tunnel_ ? tunnel_->probe(n, time, ambient[n].as<float>()) : ambient[n].as<float>();
}

std::vector<Vec3> Simulation::wind_at(std::span<const Probe> points) const {
  std::vector<Vec3> winds(points.size());
  if (air_.field) {
    std::ranges::transform(points, winds.begin(), &Probe::position);
    return air_.field(winds, time());
  }
  constexpr std::size_t each = 64;
  in_parallel((points.size() + each - 1) / each, [&](std::size_t part) {
    ProbeWind own(air_, points.subspan(part * each, min(each, points.size() - part * each)));
    std::ranges::copy(own.at(time(), carried()), winds.begin() + static_cast<std::ptrdiff_t>(part * each));
  });
  if (tunnel_) tunnel_->add_resolved(points, winds);
  return winds;
}

void require_memory(const Scene& scene, Backend backend, const Ranks& ranks) {
  require_layer_for_each(scene, ranks);
  require_memory_for_trees(scene, backend, ranks);
  const Air& air = scene.air;
  if (!air.flow) return;
  const auto cells_of = [](const std::optional<FlowSettings>& flow) {
    return flow ? flow->grid.cells.count() : 0;
  };
  const std::int64_t more = cells_of(air.empty_flow) + cells_of(air.outer_flow);
  const double solvers = 1 + static_cast<double>(more) / static_cast<double>(scene.cells());
  const double needed = share_of_memory(ranks, backend) * solvers *
                        static_cast<double>(Tunnel::bytes_for(air, scene.stands, backend, ranks));
  const auto available = static_cast<double>(available_memory(backend));
  if (needed <= available) return;
  const auto [nx, ny, nz] = (air.outer_flow ? air.outer_flow->grid : air.flow->grid).cells;
  throw InputError(fmt::format(
      "{}: a grid of {} x {} x {} cells needs {:.1f} GB of memory, but the {} has {:.1f} GB free. Raise "
      "fluid.cell_size to {:.2g} m or more, or {}",
      scene.experiment.source.string(), nx, ny, nz, needed / 1e9, backend == Backend::cpu ? "machine" : "GPU",
      available / 1e9, 1.1 * air.flow->grid.cell_size * std::cbrt(needed / available),
      air.outer_flow ? "bring record.probes nearer" : "lower fluid.size"));
}

}  // namespace bough
