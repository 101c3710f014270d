#pragma once

// The trees of a simulation, and the undisturbed wind round them.

#include <atomic>
#include <map>

#include "fluid/gust_volume.h"
#include "sim/config/experiment.h"
#include "sim/dynamics/stand_dynamics.h"
#include "sim/scene/air.h"
#include "sim/step/decomposition.h"
#include "sim/step/wind_kernels.h"
#include "sim/tree/crown_shape.h"

namespace bough {

// m in the tunnel's axes: all that the copies' wood could reach.
void include_reach(const Air& air, const Tree& tree, std::span<const Placement> copies, Bounds& reach);

// The motion of all the stands. Each rank steps a part of each one's order. It counts those copies from zero,
// by their local numbers, and so does its StandDynamics.
class Trees {
 public:
  // The stands must outlive it.
  Trees(Stands stands, double dt, double air_density, Backend backend, const DamageSection& damage = {},
        const Ranks& ranks = {});

  std::size_t size() const { return stands_.size(); }
  StandDynamics& operator[](std::size_t stand) { return stands_[stand]; }
  const StandDynamics& operator[](std::size_t stand) const { return stands_[stand]; }
  const Ranks& ranks() const { return ranks_; }
  const StandPartition& partition(std::size_t stand) const { return partitions_[stand]; }
  const Portion& own(std::size_t stand) const { return partitions_[stand].parts[ranks_.own()]; }
  // Empty if the copy is another rank's.
  std::optional<std::size_t> local_of(std::size_t stand, std::size_t copy) const {
    const std::size_t in_order = partitions_[stand].inverse_order[copy];
    return own(stand).holds(in_order) ? std::optional(in_order - own(stand).first) : std::nullopt;
  }
  std::size_t copy_of(std::size_t stand, std::size_t local) const {
    return partitions_[stand].order[own(stand).first + local];
  }
  // Empty with no contact.
  const CrownShape& crown(std::size_t stand) const { return crowns_[stand]; }
  void save_and_load(State& state) { state(stands_); }

  // Calls work(stand, BatchRange) until every batch has had it. No result depends on which thread takes
  // which.
  template <class Work>
  void for_batches(const Work& work) const {
    for (std::size_t n = 0; n < stands_.size(); ++n) {
      if (stands_[n].backend() == Backend::cuda && stands_[n].batches() > 0)
        work(n, stands_[n].all_batches());
    }
    std::atomic<std::size_t> next = 0;
    cpu::share_out(std::ssize(jobs_), min(workspace_->workers, cpu::thread_count()), [&](cpu::Share share) {
      for (std::size_t n = next++; n < jobs_.size(); n = next++)
        work(jobs_[n].stand, BatchRange{Backend::cpu, jobs_[n].batch, 1, share.thread});
    });
  }

 private:
  struct Job {
    std::size_t stand;
    int batch;
  };

  Ranks ranks_;
  std::vector<StandPartition> partitions_;
  std::shared_ptr<Workspace> workspace_ = std::make_shared<Workspace>();
  std::vector<StandDynamics> stands_;
  std::vector<CrownShape> crowns_;
  std::vector<Job> jobs_;  // the CPU's, the longest first
};

// m/s in world axes: the wind at the reference height without its gusts, as a game's weather would set it.
// That of a record is its mean over a minute.
Vec3f weather_at(const Experiment& experiment, const Wind& gusty, double time);

// The gusts that a solver does not carry, on lattices that are cheap to read at many points. Each z is
// counted from the ground beneath it, so the wind follows the terrain. A lattice's nodes lie on multiples of
// a spacing that follows from the tree alone, so a tree meets the same gusts whoever its neighbours are.
class AmbientWind {
 public:
  // The trees read it no more often than this (s), and go evenly from one reading to the next.
  static constexpr double longest_interval = 1.0 / 30;

  // The air must outlive it. `solved` is null with no solver, and `interval` is in s between readings. It
  // holds only the strips along the wind that this rank's trees can reach.
  AmbientWind(const Air& air, Stands stands, const Trees& trees, Backend backend, const Grid* solved,
              double interval);

  void move_to(double time);
  // At a time within one interval before that.
  GustReader reader(std::size_t stand, const Vec3& origin, double time) const;
  // For a StepLoad. `carried` is the solver's part of the wind's history.
  Vec3f mean_wind(double time, const Vec3& carried) const;

 private:
  struct Lattice {
    GustVolume gusts;
    Buffer<float> profile;
  };

  const Air& air_;
  bool has_mean_;
  std::map<std::size_t, Lattice> lattices_;
  std::vector<std::size_t> lattice_of_stand_;
  double time_ = 0;
};

// The part of the wind that no solver carries, at probes. It is the exact sum of the modes, cheap because the
// probes stand still.
class ProbeWind {
 public:
  // The air must outlive it.
  ProbeWind(const Air& air, std::span<const Probe> probes);

  // m/s in world axes. Valid until the next call. `carried` is as for AmbientWind.
  std::span<const Vec3> at(double time, const Vec3& carried = {});

 private:
  using Amplitude = std::array<std::complex<float>, 3>;

  const Wind& wind_;
  Yaw<double> to_world_;
  std::vector<double> frequencies_;    // rad/s, of each mode
  std::vector<Amplitude> amplitudes_;  // of each mode, for each probe in turn
  std::vector<double> height_factors_;
  std::vector<std::complex<float>> phases_;
  std::vector<Vec3> winds_;
};

}  // namespace bough
