#pragma once

#include <functional>
#include <optional>

#include "core/reduce.h"
#include "fluid/boundaries.h"
#include "fluid/drive.h"
#include "fluid/immersed_land.h"
#include "fluid/momentum.h"
#include "fluid/porous_drag.h"
#include "fluid/pressure_solver.h"

namespace bough {

struct FlowSettings {
  Grid grid;
  Sides sides = wind_tunnel_sides;
  double viscosity = 1.5e-5;  // m^2/s
  bool subgrid_model = true;
  bool upwind_along_x = true;
  bool rough_ground = true;  // with the wind's roughness length
  double cfl = 1.5;          // summed over the axes; the scheme's limit is about 1.6
  std::vector<PorousBlock> blocks;
  std::optional<Land> land;
  bool pumped = false;  // see Pump
};

// The planes of each rank, shared out by their work. There must be a plane for each.
Partition slabs_of(const FlowSettings& settings, const Ranks& ranks);

// Incompressible large-eddy simulation on a staggered grid. All fields stay on the back end. Each rank holds
// a slab of whole planes, and all must make every call that changes the flow or asks for its step.
class Flow {
 public:
  // Starts at `time` (s), with the box full of the undisturbed wind. With no `slabs` it takes slabs_of().
  Flow(Backend backend, const FlowSettings& settings, const Wind& wind, double time = 0,
       const Ranks& ranks = {}, Partition slabs = {});

  // At most, with the wind tunnel's sides and no blocks or land.
  static std::size_t bytes_for(Backend backend, Extent cells);

  // Replaces the velocity by the divergence-free part of a function of position (m).
  void assign(const std::function<Vec3(const Vec3&)>& velocity_at);

  // The longest stable step in s; infinite in a steady calm. Throws Divergence once the flow has blown up.
  double stable_step() const;
  // The force, if any, is on cells of the slab, and is held through the step.
  void step(double dt, const BodyForce* force = nullptr);

  void save_and_load(State& state);

  Backend backend() const { return backend_; }
  const Grid& grid() const { return settings_.grid; }
  double time() const { return time_; }
  bool periodic(int axis) const { return boundaries_.periodic(axis); }

  const Ranks& ranks() const { return ranks_; }
  const Partition& slabs() const { return slabs_; }
  const Grid& slab() const { return slab_; }
  // In the whole grid: the slab, and the ghost cells that are not another's.
  Region held() const;
  // The slab's.
  const Velocity& velocity() const { return velocity_; }

 private:
  void launch_step(double dt, const BodyForce* force);
  void advance(const PlaneBatch& batch, const StageFields& fields, Stage stage, double dt,
               const BodyForce* force) const;
  template <class Make>
  void project(const StageFields& fields, Stage stage, double dt, const Make& make);
  template <class Own>
  MomentumFluxes<Own> fluxes_of(const Velocity& velocity, Own layers) const {
    return {velocity.view(), viscosity_.view(), settings_.upwind_along_x ? 1.0F / 6 : 0, layers};
  }
  void update_viscosity(const PlaneBatch& batch) const;
  void start();
  void lift_onto(const Land& land, const Wind& wind);
  Vec3 time_factor(double time) const { return history_ ? history_->horizontal_at(time) : Vec3{1, 0, 0}; }
  bool has_floor_stress() const { return settings_.rough_ground && !settings_.land; }
  OutletWind outlet_wind() const;
  OutletStep outlet_step(double dt) const;
  double shortened_for_drive(double step, double signal_speed, double porous_step) const;
  Halo halo() const { return land_ ? land_->halo() : Halo{}; }
  Halo outer_ghosts() const { return {slab_.layers_below == 0 ? 1 : 0, slab_.layers_above == 0 ? 1 : 0}; }
  Region with_halo(Halo halo) const;
  void fill_halo(const Velocity& velocity);
  void finish_step();

  Backend backend_;
  Ranks ranks_;
  LaunchGraph step_graph_ = ranks_.is_alone() ? LaunchGraph(backend_) : LaunchGraph();
  FlowSettings settings_;
  Partition slabs_;
  Grid slab_;
  double time_;
  double outlet_speed_;                    // m/s
  double speed_limit_;                     // m/s that no sound solution reaches
  float ground_drag_, sustaining_stress_;  // see ApplyGroundStress
  Layers layers_;
  std::optional<ImmersedLand> land_;
  Velocity velocity_, first_stage_, second_stage_;
  Field viscosity_;
  BlockTransfer<float> velocity_halo_, viscosity_halo_;
  Momentum momentum_;
  Inflow inflow_;
  Boundaries boundaries_;
  PressureSolver pressure_;
  Largest signal_speed_;
  std::optional<PorousDrag> porous_;
  std::shared_ptr<const WindHistory> history_;
  std::optional<Drive> drive_;  // of a wind that has one
  std::optional<Pump> pump_;
};

}  // namespace bough
