#pragma once

#include "fluid/wind_volume.h"
#include "sim/step/trees.h"

namespace bough {

// A flow that is taken through the trees' intervals.
class Solver {
 public:
  Solver(Backend backend, const FlowSettings& settings, const Wind& wind, double time, const Ranks& ranks,
         Partition slabs = {})
      : flow_(backend, settings, wind, time, ranks, std::move(slabs)) {}

  const Flow& flow() const { return flow_; }
  std::int64_t steps_taken() const { return steps_taken_; }
  // s. It waits for the back end and the other ranks once after each step, and throws Divergence.
  double stable_step() const;

  // In equal steps: one, unless the trees' own is longer. A GPU is still at work on the last when it returns.
  void advance(double interval, const BodyForce* force = nullptr);
  void assign(const std::function<Vec3(const Vec3&)>& velocity_at);
  void save_and_load(State& state);

 private:
  Flow flow_;
  std::int64_t steps_taken_ = 0;
  mutable std::optional<double> stable_step_;
};

// Points for each stand in a flow, so many to each of this rank's copies. A stand's own are resident if it
// shares the flow's back end.
class StandPoints {
 public:
  StandPoints(const Air& air, const Flow& flow, const Region& region, const Trees& trees,
              std::vector<std::size_t> each_copy);

  PointExchange& exchange() { return exchange_; }
  const PointExchange::Points& of(std::size_t stand) const { return lists_[stand].first; }
  void save_and_load(State& state);

 private:
  struct List {
    PointExchange::Points first;
    std::size_t count;
    bool is_resident;
  };

  PointExchange exchange_;
  std::vector<List> lists_;
};

// A larger box on a tunnel's own cells, for the probes that the tunnel leaves out. It takes the trees' drag
// and gives nothing back, so that no probe changes their wind.
class OuterFlow {
 public:
  OuterFlow(const Air& air, const Flow& inner);

  // `force` is on the tunnel's grid.
  void advance(double interval, const BodyForce* force);
  // Replaces the readings of the probes that are outside the tunnel.
  void read(std::span<Vec3f> probes);
  void save_and_load(State& state) { state(solver_); }

 private:
  Solver solver_;
  Index3 first_cell_;                // of the tunnel's slab, in this one's
  std::vector<std::size_t> probes_;  // among the air's
  FlowProbes points_;
};

// The solver's air, and its exchange with the trees. Each segment is one drag point.
class Tunnel {
 public:
  // Starts at `time` (s), full of the undisturbed wind. The air must have a flow. It and the trees must
  // outlive this. `dt` is their step.
  Tunnel(const Air& air, Stands stands, const Trees& trees, Backend backend, double time, double dt);
  // Of all the ranks together.
  static std::size_t bytes_for(const Air& air, Stands stands, Backend backend, const Ranks& ranks = {});

  const Flow& flow() const { return solver_.flow(); }
  std::int64_t steps_taken() const { return solver_.steps_taken(); }
  // s that the trees may go on in one sample of the wind.
  double longest_interval() const {
    return min(min(interval_for_sway_, interval_for_foliage_), solver_.stable_step());
  }

  // Goes on with another tunnel's wakes and eddies, scaled to this one's wind and turned with it.
  void take_air_of(const Tunnel& other);
  void save_and_load(State& state);

  // Gives the trees the wind where they now are, and reads the probes.
  void sample();
  // Takes the impulse that the air has given the trees, and holds its opposite on the air for `interval`.
  void push_back(double interval);
  void advance(double interval);

  // m/s in world axes between the last two samples, given the part that the solver does not carry.
  Vec3f probe(std::size_t index, double time, const Vec3f& ambient) const;
  // The same for any points in the box, in the air as it was last solved. `winds` comes with that part.
  void add_resolved(std::span<const Probe> points, std::span<Vec3> winds) const;
  // The part of the wind's history (m/s) that is in such a reading; zero if the wind has none.
  Vec3 carried_at(double time) const;
  const Vec3& carried() const { return carried_; }

 private:
  DragPoints drag_points(std::size_t stand, const BatchRange& range) const;
  double part_way_back(double time) const;
  void limit_loading();

  const Air& air_;
  const Trees& trees_;
  double dt_;
  Solver solver_;
  StandPoints points_;
  FlowProbes probe_points_;
  std::optional<OuterFlow> outer_;
  std::vector<Buffer<Lanes<float>>> loadings_;  // for each stand
  std::vector<Lanes<float>> loadings_on_host_;
  double interval_for_sway_, interval_for_foliage_ = 0;  // s
  bool pushed_ = false;
  std::vector<float> probe_profiles_;
  std::vector<Vec3f> probes_, earlier_probes_;  // m/s in the tunnel's axes
  Vec3 carried_, earlier_carried_;
  double sample_time_ = 0, earlier_time_ = 0;
};

// For samples of a flow that carries so much of the wind's history (m/s).
GustGain gust_gain(const Wind& wind, const Grid& grid, const Vec3& carried);

// Takes volumes of the wind: the solver's, or with no solver the undisturbed wind. Neither holds the gusts
// that are too short for its cells.
class AirSampler {
 public:
  // `bounds` are in the tunnel's axes, and `backend` is the solver's. `floor` is the lowest z of any terrain
  // in them.
  AirSampler(const Air& air, Backend backend, const Bounds& bounds, std::optional<double> floor,
             std::int64_t most_cells);

  const Grid& grid() const { return sampler_.grid(); }
  // `flow` is null if there is no solver, and is otherwise at `time` (s).
  WindVolume at(double time, const Flow* flow);

 private:
  Grid source_;
  std::optional<Inflow> undisturbed_;
  VolumeSampler sampler_;
};

}  // namespace bough
