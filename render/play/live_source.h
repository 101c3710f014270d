#pragma once

#include <deque>

#include "render/play/knobs.h"
#include "render/play/source.h"
#include "sim/models/mean_pose.h"
#include "sim/step/simulation.h"

namespace bough::render {

// A hand on a tree.
struct Grip {
  std::size_t stand = 0, copy = 0;
  int segment = 0;
  Vec3 reach;  // m in world axes, from where it took hold
};

// A simulation that can be changed as it runs. Until it is, it steps just as `bough run` would.
class LiveSource final : public Source {
 public:
  // `fluid` is the experiment's as it was written. There are at least `least_rate` frames a second, if the
  // trees' step allows.
  LiveSource(Scene scene, const FluidSection& fluid, Backend backend, double least_rate = 0);

  const Knobs& knobs() const { return knobs_; }
  // The trees and the air go on from where they are. Throws an InputError, and then changes nothing.
  void turn(const Knobs& knobs);
  // Doubles the wind, or adds 4 m/s if that is more, and lets it drop again within three seconds.
  void blow_gust();
  void hold(const std::optional<Grip>& grip);
  // N.
  double pull_force() const { return norm(pull_.force); }

  std::shared_ptr<const Scene> scene() const override { return running_->scene; }
  std::shared_ptr<const std::vector<Stand>> stands() const override { return {planted_, &planted_->stands}; }
  const FailureLog& failures() const override { return running_->simulation.failures(); }
  const Experiment& experiment() const override { return experiment_; }
  const Tracking& tracking(std::size_t stand) const override { return observation_.stands[stand]; }
  std::shared_ptr<const std::vector<StandBend>> bends() const override { return bends_; }
  double end_time() const override;
  double frame_interval() const override { return 1 / observation_.rate; }
  bool next() override;
  // An earlier time starts it again.
  bool approach(double time) override;
  const Readings& readings() const override { return frames_.front().readings; }
  Posture posture(std::size_t stand) override { return frames_.front().postures[stand]; }
  std::shared_ptr<const WindVolume> air() override;

 private:
  // All that points into one scene.
  struct Running {
    Running(std::shared_ptr<const Scene> own_scene, Backend backend, const Observation& observation,
            const Running* earlier);

    std::shared_ptr<const Scene> scene;
    Simulation simulation;
    AirSampler air;
  };
  struct Captured {
    Readings readings;
    std::vector<Posture> postures;
  };
  // The mean bend, over a stretch of time (s) in which nothing has been changed.
  struct Averaging {
    double start = 0, end = 0;
    std::vector<PoseAverage> poses;
    std::vector<WindAverage> winds;
  };

  Scene scene_for(const Knobs& knobs) const;
  void go_on_in(Scene scene);
  void start();
  void ease_pull();
  void capture(const Observed& observed);
  void add_to_average(std::size_t stand, const Captured& frame, Averaging& averaging) const;
  void average_between(double start, double end);
  void average_afresh();
  void finish_averaging();

  std::shared_ptr<const Scene> first_, planted_;
  FluidSection fluid_;
  Backend backend_;
  Observation observation_;
  Knobs knobs_;
  Experiment experiment_;
  std::vector<double> gust_starts_;  // s

  std::unique_ptr<Running> running_;
  std::deque<Captured> frames_;  // the present one, and any that the solver has passed
  std::shared_ptr<const WindVolume> air_;
  std::shared_ptr<const std::vector<StandBend>> bends_;
  std::optional<Averaging> averaging_;
  Grip grip_;
  Pull pull_, wanted_pull_;
};

}  // namespace bough::render
