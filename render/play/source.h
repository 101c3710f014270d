#pragma once

#include "sim/dynamics/failures.h"
#include "sim/fit/stand_player.h"
#include "sim/step/observer.h"

namespace bough {
struct Scene;
}

namespace bough::render {

// The little of a frame that a model and the plots need, even if the frame is never drawn. Lists run copy by
// copy, in the world's axes.
struct Readings {
  struct OfStand {
    std::vector<Vec3f> station_winds;      // m/s
    std::vector<Vec3f> tip_displacements;  // m
  };

  double time = 0, dt = 0;  // s
  Vec3f weather;            // m/s
  std::vector<OfStand> stands;

  MotionInput input(std::size_t stand) const { return {time, dt, stands[stand].station_winds, weather}; }
};

// The rest of it, for each of a stand's copies.
struct Posture {
  std::vector<Vec3f> top_winds;     // m/s
  std::vector<Vec3f> joint_angles;  // rad, for each link; empty if they were not recorded
  std::vector<Flutter> flutter;     // for each segment; likewise
  std::vector<CopyDamage> damage;   // empty if there is none
};

// For Source::air().
AirSampler sampler_of_wake(const Scene& scene, Backend backend);

// The physical motion, a frame at a time, from a simulation or a recording. It always stands at a frame.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual std::shared_ptr<const Scene> scene() const = 0;
  // Its stands. They are another object only once the trees have changed.
  virtual std::shared_ptr<const std::vector<Stand>> stands() const = 0;
  // Up to the present frame at least.
  virtual const FailureLog& failures() const = 0;
  // What would repeat the motion as it now is.
  virtual const Experiment& experiment() const = 0;
  virtual const Tracking& tracking(std::size_t stand) const = 0;
  // It is another object whenever it has changed.
  virtual std::shared_ptr<const std::vector<StandBend>> bends() const = 0;

  // s; infinite if it can go on for ever.
  virtual double end_time() const = 0;
  virtual double frame_interval() const = 0;

  // False at the end. Throws Divergence.
  virtual bool next() = 0;
  // Gets ready to reach `time` (s) by next(). True if it jumped, so that what was known of the past is void.
  virtual bool approach(double time) = 0;

  virtual const Readings& readings() const = 0;
  virtual Posture posture(std::size_t stand) = 0;
  // Before 0.3, a stand's recording had no wind to play a model in. Then this reads that model's tips, if
  // they were recorded.
  virtual bool has_wind(std::size_t /*stand*/) const { return true; }
  virtual void read_model_tips(std::size_t /*stand*/, std::string_view /*model*/, std::span<Vec3f> /*tips*/) {
  }
  // Null if the wind is not known.
  virtual std::shared_ptr<const WindVolume> air() = 0;
};

}  // namespace bough::render
