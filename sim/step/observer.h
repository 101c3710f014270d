#pragma once

// Frames of a simulation. They fall at any rate, and are interpolated between the trees' steps, so that
// watching changes no physics.

#include <functional>

#include "sim/config/experiment.h"
#include "sim/models/motion_model.h"
#include "sim/step/tunnel.h"

namespace bough {

class Damage;

// What is followed of each of a stand's copies.
struct Tracking {
  std::vector<int> tips;               // segments, whose far ends are
  Stations stations{{}, {}};           // where the cheap models read the wind
  std::vector<double> strain_heights;  // m
  bool poses = false;

  // The highest of the tips, among them.
  std::size_t top(const Tree& tree) const;
};

// As a recording's keys have it.
Tracking tracking_for(const Stand& stand, const RecordSection& record);

struct Observation {
  double rate = 30;  // frames a second
  std::vector<Tracking> stands;
  bool ambient_winds = true;  // which may take a second solver
  bool mean_poses = true;
  // The first rank gets every copy's frames; or else each gets its own, in its order.
  bool is_gathered = true;
};

Observation observation_for(Stands stands, const RecordSection& record);

// One stand in one frame. Lists run copy by copy, and vectors are in the world's axes.
struct StandReading {
  std::span<const Vec3f> displacement;              // m, of the tips
  std::span<const Vec3f> drag, base_moment;         // N, and N m
  std::span<const Vec3f> root_tilt;                 // rad, a rotation vector
  std::span<const Vec3f> strain;                    // in x and y
  std::span<const Vec3f> top_wind;                  // m/s that the highest tip felt
  std::span<const Vec3f> local_wind, ambient_wind;  // m/s at the stations: as felt, and with no tree there
  std::span<const Vec3f> joint_angle, flutter;  // as in ObserveStand and FlutterLeaves; empty without poses

  std::span<const Vec3f> wind(ModelWind kind) const {
    return kind == ModelWind::local ? local_wind : ambient_wind;
  }
};

// Valid only while a listener has it.
struct Observed {
  std::int64_t frame;  // negative in the spin-up
  double time;         // s
  std::span<const StandReading> stands;
};

using Listener = std::function<void(const Observed&)>;

// The wind that would have blown with no tree in the way. Unlike the frozen gusts, it has changed on its way
// from the inlet, as the trees' wind has. Where they disturb their own air, that takes a second solver.
class EmptyTunnel {
 public:
  // `flow` and `gusts` are the trees' own. They must outlive this, as must the air.
  EmptyTunnel(const Air& air, Stands stands, const Trees& trees, const Flow& flow, const AmbientWind& gusts,
              double gust_interval);

  const Flow& flow() const { return flow_; }
  // Those that its cells are too coarse for, as last read for `time`.
  const AmbientWind& gusts_at(double time);
  // It needs nothing of the trees, so a GPU does this while they step.
  void advance(double interval);
  // Throws Divergence.
  void require_sound() const;
  void save_and_load(State& state) { state(own_); }

 private:
  std::unique_ptr<Solver> own_;
  const Flow& flow_;
  const AmbientWind& trees_gusts_;
  std::optional<AmbientWind> own_gusts_;  // if its cells are coarser than the trees'
};

class Observer {
 public:
  // All that it is given must outlive it. `damage` is null with none, and `empty_tunnel` with no solver. Time
  // is counted in steps of `dt`.
  Observer(Observation observation, const Air& air, const Trees& trees, const Damage* damage,
           const AmbientWind& ambient, EmptyTunnel* empty_tunnel, double dt, std::int64_t first_step);

  const Observation& observation() const { return observation_; }
  // Once the empty tunnel has caught up with the trees' air. The samples are held until the next, as the
  // trees' winds are.
  void sample();

  // The next step after which it has to look.
  std::int64_t next_step() const;
  // Leaves flutter only to be seen, but at fixed intervals (s), so that they look the same at any rate.
  void stir_leaves(std::size_t stand, const BatchRange& range, const StepLoad& load, double interval) const;

  // Looking at a step takes these three, which do nothing unless it is next_step(). The second is for each
  // batch, while that is in the cache. On a GPU the frames then come back while the next steps run, and wait
  // for the next look or for flush(). `since_stir` is in s.
  void begin(std::int64_t step, const StepLoad& load, double since_stir, const Listener& listener);
  void look(std::size_t stand, const BatchRange& range) const;
  void end(double gust_time, const Vec3& carried, const Listener& listener);
  // Throws Divergence rather than hand on a frame that has broken down.
  void flush(const Listener& listener);

  // In the model's axes and lengths, since time zero: copy by copy, of this rank's and in its order.
  Pose mean_poses(std::size_t stand) const;
  // After flush().
  void save_and_load(State& state);

 private:
  // Where each list starts in a stand's values. Those from `flutter` on are not interpolated.
  struct Layout {
    std::size_t drag, base_moment, root_tilt, strain, top_wind, local_wind, ambient_wind, joint_angle,
        flutter, widest_turn, end;

    std::array<Portion, 10> lists() const;
    StandReading reading(std::span<const Vec3f> values) const;
  };
  struct Watched {
    Layout layout;
    int top;
    Buffer<int> tips, stations;
    Buffer<Vec3f> station_positions;
    Buffer<StrainGauge> gauges;
    Buffer<Lanes<SegmentPose>> mean_pose;
    Buffer<Vec3f> flutter;
    Download<Vec3f> values;
    std::vector<Vec3f> earlier, blended;  // only if frames fall between steps
    std::vector<Vec3f> gathered;   // every rank's, in the stand's order, unless `frame` is that already
    std::vector<Vec3f> fallen;     // the values, once some tips have
    std::span<const Vec3f> frame;  // this rank's values
  };

  void place_stations(const Flow& flow);
  Watched watch(std::size_t index) const;
  Layout layout_of(std::size_t stand, std::size_t copies) const;
  void gather_frame();
  void move_fallen_tips(std::size_t stand, double time);
  // In steps.
  double place_of(std::int64_t frame) const;
  void read_ambient_winds(double gust_time, const Vec3& carried);

  Observation observation_;
  const Air& air_;
  const Trees& trees_;
  const Damage* damage_;
  const AmbientWind& trees_ambient_;
  double dt_;
  EmptyTunnel* empty_tunnel_;
  std::optional<StandPoints> stations_;  // in that
  std::vector<Watched> stands_;
  std::vector<StandReading> readings_;
  std::vector<Vec3f> arrivals_;
  bool is_deferred_ = false, is_looking_ = false, is_pending_ = false;

  std::int64_t next_frame_, pending_frame_, step_;  // the last that it looked at
  double looks_in_mean_ = 0;
  StepLoad load_;
  float since_stir_ = 0;
};

}  // namespace bough
