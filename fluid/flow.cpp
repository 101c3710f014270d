#include "fluid/flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "core/error.h"

namespace bough {
namespace {

constexpr float vreman_constant = 0.07F;

// Eddies too small or too large for the box bring down just the momentum that the ground takes from the
// mean profile. Without this stress the lowest cells would stall, and the trees would not get that profile.
// A wind that changes has its own, which the Drive adds.
double sustaining_stress(const FlowSettings& settings, const Wind& wind) {
  if (wind.history() || settings.pumped) return 0;
  const double height = settings.grid.layer_height() / 2;
  return ground_drag_coefficient(height, wind) * square(wind.mean_speed(height));
}

// The undisturbed wind's height factor, over the first cross-section in square cell widths.
double undisturbed_flow(const FlowSettings& settings, const Wind& wind) {
  const Grid& grid = settings.grid;
  double sum = 0;
  for (int k = 0; k < grid.cells.nz; ++k) {
    const Exposure level{1, static_cast<float>(wind.height_factor(grid.height_of(k + 0.5)))};
    for (int j = 0; j < grid.cells.ny; ++j) {
      const Exposure face = settings.land ? exposure_of(*settings.land, grid, wind, 0, {0, j, k}) : level;
      sum += grid.aspect_of(k) * face.open * face.height_factor;
    }
  }
  return sum;
}

double fastest_mean_wind(const Grid& grid, const Wind& wind) {
  return wind.height_factor(grid.size().z) * (wind.history() ? wind.history()->peak_speed() : 1);
}

std::optional<ImmersedLand> land_in(Backend backend, const Grid& slab, const FlowSettings& settings,
                                    const Wind& wind) {
  if (!settings.land) return std::nullopt;
  return ImmersedLand(backend, slab, *settings.land, wind, settings.rough_ground);
}

}  // namespace

Partition slabs_of(const FlowSettings& settings, const Ranks& ranks) {
  const int planes = settings.grid.cells.nz;
  if (planes < ranks.count()) throw std::invalid_argument("a rank would have no plane");
  constexpr double more_in_land = 0.8;  // work, over that of a plane of air
  const int in_land = settings.land ? cells_up_to(settings.grid, settings.land->top).nz : 0;
  const auto work_below = [&](int k) { return k + more_in_land * min(k, in_land); };
  Partition slabs;
  for (int rank = 0, first = 0; rank < ranks.count(); ++rank) {
    const int left = ranks.count() - rank;
    const double wanted = work_below(first) + (work_below(planes) - work_below(first)) / left;
    int end = first + 1;
    while (end <= planes - left && (work_below(end) + work_below(end + 1)) / 2 < wanted) ++end;
    slabs.push_back({static_cast<std::size_t>(first), static_cast<std::size_t>(end - first)});
    first = end;
  }
  return slabs;
}

Flow::Flow(Backend backend, const FlowSettings& settings, const Wind& wind, double time, const Ranks& ranks,
           Partition slabs)
    : backend_(backend),
      ranks_(ranks),
      settings_(settings),
      slabs_(slabs.empty() ? slabs_of(settings, ranks) : std::move(slabs)),
      slab_(settings.grid.slab(static_cast<int>(slabs_[ranks.own()].first),
                               static_cast<int>(slabs_[ranks.own()].count))),
      time_(time),
      outlet_speed_(wind.mean_speed(settings.grid.size().z / 2)),
      speed_limit_(100 + 30 * fastest_mean_wind(settings.grid, wind)),
      ground_drag_(static_cast<float>(ground_drag_coefficient(settings.grid.layer_height() / 2, wind))),
      sustaining_stress_(static_cast<float>(sustaining_stress(settings, wind))),
      layers_(backend, slab_),
      land_(land_in(backend, slab_, settings, wind)),
      velocity_(backend, slab_.cells, halo()),
      first_stage_(backend, slab_.cells, halo()),
      second_stage_(backend, slab_.cells, halo()),
      viscosity_(backend, slab_.cells, halo()),
      velocity_halo_(backend, ranks, held(), with_halo(halo()), 3),
      viscosity_halo_(backend, ranks, held(), with_halo(halo()), 1),
      momentum_(backend, slab_.cells),
      inflow_(backend, wind, slab_.on_floor()),
      boundaries_(backend, slab_, settings.sides, ranks),
      pressure_(backend, slab_, boundaries_.periodic(0), boundaries_.periodic(1), ranks),
      signal_speed_(backend, slab_.cells),
      history_(wind.history()) {
  if (!settings.blocks.empty()) porous_.emplace(backend, slab_, settings.blocks);
  if (wind.history()) {
    drive_.emplace(backend, wind, slab_.on_floor(),
                   has_floor_stress() && !settings.pumped ? ground_drag_ : 0);
    drive_->begin_step(time_, 0);
  }
  if (settings.pumped) pump_.emplace(backend, slab_, undisturbed_flow(settings, wind), ranks);
  const auto [nx, ny, nz] = slab_.cells;
  const InflowView inflow = inflow_.at(time_);
  parallel_for(backend_, {nx + 1, ny + 1, nz + 1}, FillWithInflow{inflow, velocity_.view()});
  if (settings.land) lift_onto(*settings.land, wind);
  boundaries_.set_ambient(inflow, outlet_wind());
  start();
}

Region Flow::with_halo(Halo halo) const {
  const auto [nx, ny, nz] = slab_.cells;
  return {{-2, -1, slab_.layers_below - halo.below}, {nx + 4, ny + 2, halo.below + nz + halo.above}};
}

Region Flow::held() const { return with_halo(outer_ghosts()); }

void Flow::fill_halo(const Velocity& velocity) {
  velocity_halo_.run_within({velocity.view(), {0, 0, slab_.layers_below}});
}

void Flow::lift_onto(const Land& land, const Wind& wind) {
  boundaries_.lay_on(land, slab_, wind);
  const Vec3f mean = time_factor(time_).as<float>();
  const Vec3f climbing = land.climbing(time_factor(time_)).as<float>();
  for (int c = 0; c < 3; ++c) {
    const Field copy = velocity_[c].copy_to_host();
    const View<float> values = copy.view();
    in_parallel(slab_.cells.nz + 2, [&](std::size_t plane) {
      const int k = static_cast<int>(plane) - 1;
      const auto from_floor = static_cast<float>(wind.height_factor(slab_.height_of(k + 0.5)));
      for (int j = -1; j <= slab_.cells.ny; ++j) {
        for (int i = -1; i <= slab_.cells.nx; ++i) {
          const auto [open, lifted] = exposure_of(land, slab_, wind, c, {i, j, k});
          values(i, j, k) = open * (values(i, j, k) + climbing[c] * lifted - mean[c] * from_floor);
        }
      }
    });
    velocity_.components[c].assign(values);
  }
}

std::size_t Flow::bytes_for(Backend backend, Extent cells) {
  return Layers::bytes_for(cells) + 10 * Field::bytes_for(cells) + Inflow::bytes_for(cells) +
         PressureSolver::bytes_for(backend, cells) + Boundaries::bytes_for(cells) +
         Momentum::bytes_for(backend, cells) + Largest::bytes_for(backend, cells);
}

void Flow::assign(const std::function<Vec3(const Vec3&)>& velocity_at) {
  for (int c = 0; c < 3; ++c) {
    velocity_.components[c].assign(
        [&](Index3 cell) { return static_cast<float>(velocity_at(slab_.face_position(c, cell))[c]); });
  }
  start();
}

// `make` writes fields.next for a batch of planes.
template <class Make>
void Flow::project(const StageFields& fields, Stage stage, double dt, const Make& make) {
  const bool ends_step = &fields.next == &velocity_;
  boundaries_.begin_stage(fields, stage, outlet_step(dt));
  if (ends_step) signal_speed_.reset();
  pressure_.project(
      fields.next,
      [&](const PlaneBatch& batch) {
        make(batch);
        boundaries_.set_normal_velocity(batch, fields.next);
      },
      [&](const PlaneBatch& batch) {
        if (land_) land_->learn(batch, fields.next);
        boundaries_.fill_ghosts(batch, fields.next);
      },
      [&](const PlaneBatch& batch) {
        if (ends_step) update_viscosity(batch);
      },
      [&] { fill_halo(fields.next); });
  if (ends_step) finish_step();
}

// Once each plane has its viscosity.
void Flow::finish_step() {
  viscosity_halo_.run_within({std::array{viscosity_.view()}, {0, 0, slab_.layers_below}});
  if (porous_) porous_->measure(velocity_);
}

void Flow::start() {
  // Each projection lets some air back into the land.
  constexpr int rounds_over_land = 8;
  if (land_) land_->forget();
  for (int round = 0; round < (land_ ? rounds_over_land : 1); ++round) {
    project({velocity_, velocity_, velocity_}, runge_kutta_stages.back(), 0, [&](const PlaneBatch& batch) {
      if (land_) land_->close(batch, velocity_);
    });
  }
}

OutletWind Flow::outlet_wind() const {
  if (!drive_) return OutletWind::steady;
  return drive_->blows_to_outlet() ? OutletWind::toward : OutletWind::turned;
}

OutletStep Flow::outlet_step(double dt) const {
  const double speed = drive_ ? drive_->outlet_speed() : outlet_speed_;
  return {static_cast<float>(speed * dt / grid().cell_size),
          drive_ ? static_cast<float>(drive_->gain_along()) : 0};
}

double Flow::stable_step() const {
  struct Limits {
    float speed;         // m/s
    double porous_step;  // s
  };
  const Limits limits = ranks_.reduce(
      Limits{signal_speed_.result(), porous_ ? porous_->stable_step(settings_.cfl) : Bounds::far},
      [](const Limits& a, const Limits& b) {
        return Limits{Largest::combine(a.speed, b.speed), min(a.porous_step, b.porous_step)};
      });
  const double speed = limits.speed;
  const double molecular_speed = 12 * settings_.viscosity / grid().cell_size / square(grid().layering.aspect);
  if (std::isnan(speed) || speed > speed_limit_ / grid().layering.aspect + molecular_speed) {
    throw Divergence(fmt::format("the wind solver blew up (the air reached {:.3g} m/s)", speed));
  }
  const double step = settings_.cfl * grid().cell_size / speed;
  return shortened_for_drive(porous_ ? min(step, limits.porous_step) : step, speed, limits.porous_step);
}

// A step must also suit the wind at its end, which may be a gale after a calm.
double Flow::shortened_for_drive(double step, double signal_speed, double porous_step) const {
  if (!drive_) return step;
  constexpr double longest_look_ahead = 1;  // s
  step = min(step, longest_look_ahead);
  const double gain = drive_->speed_gain(time_, step);
  step = min(step, settings_.cfl * grid().cell_size / (signal_speed + gain));
  if (!porous_) return step;
  double densest = 0;
  for (const PorousBlock& block : settings_.blocks)
    densest = max(densest, std::ranges::max(block.drag_density));
  return min(step, 1 / (1 / porous_step + 2 * densest * gain / settings_.cfl));
}

void Flow::step(double dt, const BodyForce* force) {
  step_graph_.run([&] { launch_step(dt, force); });
}

void Flow::launch_step(double dt, const BodyForce* force) {
  if (drive_) drive_->begin_step(time_, dt);
  if (pump_) pump_->begin_step(velocity_, layers_.table(), time_factor(time_).x);
  if (land_) land_->begin_step(dt, pump_ ? Vec3{} : time_factor(time_ + dt / 2));
  time_ += dt;
  boundaries_.set_ambient(inflow_.at(time_), outlet_wind());
  const std::array<const Velocity*, 4> chain{&velocity_, &first_stage_, &second_stage_, &velocity_};
  for (int n = 0; n < 3; ++n) {
    const StageFields fields{velocity_, *chain[n], *chain[n + 1]};
    const Stage stage = runge_kutta_stages[n];
    project(fields, stage, dt, [&](const PlaneBatch& batch) {
      advance(batch, fields, stage, dt, force);
      if (drive_) drive_->apply(batch, fields.next, n);
      if (pump_) pump_->apply(batch, fields.next, stage);
      if (land_) land_->impose(batch, fluxes_of(fields.current, layers_.table()), fields.next, stage);
    });
  }
}

// The wind round the box follows from the time, and the viscosity and the step from the velocity.
void Flow::save_and_load(State& state) {
  state(time_, land_);
  for (Field& component : velocity_.components) component.save_and_load(state, outer_ghosts());
  if (!state.is_loading()) return;
  boundaries_.set_ambient(inflow_.at(time_), outlet_wind());
  fill_halo(velocity_);
  cpu::PlaneShares alone(slab_.cells.nz, 1);
  signal_speed_.reset();
  PlanePass{backend_, alone}.run([&](const PlaneBatch& batch) { update_viscosity(batch); });
  finish_step();
}

void Flow::advance(const PlaneBatch& batch, const StageFields& fields, Stage stage, double dt,
                   const BodyForce* force) const {
  const Extent cells = slab_.cells;
  const auto dt_per_cell = static_cast<float>(dt / grid().cell_size);
  const VelocityView current = fields.current.view();
  const VelocityView next = fields.next.view();
  layers_.visit([&]<class Own>(Own layers) {
    momentum_.advance<Own>(
        batch, {fluxes_of(fields.current, layers), fields.start.view(), next, stage, dt_per_cell});
  });
  if (has_floor_stress()) {
    batch.among(-slab_.layers_below, 1)
        .run(cells.nx, cells.ny,
             ApplyGroundStress{current, next, ground_drag_, sustaining_stress_,
                               stage.weight * static_cast<float>(dt / grid().layer_height())});
  }
  if (porous_) porous_->apply(batch, fields.current, fields.next, stage, dt);
  if (force != nullptr) {
    const auto& [first, size] = force->region;
    batch.among(first.z, size.nz)
        .run(size.nx, size.ny, ApplyBodyForce{*force, next, stage.weight * static_cast<float>(dt)});
  }
}

void Flow::update_viscosity(const PlaneBatch& batch) const {
  layers_.visit([&]<class Own>(Own layers) {
    signal_speed_.include(batch,
                          UpdateViscosity<Own>{velocity_.view(), viscosity_.view(),
                                               static_cast<float>(settings_.viscosity / grid().cell_size),
                                               settings_.subgrid_model ? vreman_constant : 0, layers,
                                               land_ ? land_->mixing_lengths() : MixingLengths{}});
  });
  boundaries_.fill_ghosts(batch, viscosity_);
}

}  // namespace bough
