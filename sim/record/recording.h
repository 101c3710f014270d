#pragma once

#include <optional>

#include "core/sampling.h"
#include "sim/record/failure_record.h"

namespace bough {

// The wind that a point felt.
struct WindStatistics {
  double speed = 0;      // m/s, of the mean vector
  double deviation = 0;  // m/s, along it
};

// The mean over a stand's copies, and the greatest among them.
struct Loads {
  Estimate mean_drag;    // N
  Estimate peak_moment;  // N m, horizontal, at the base
};

// From the first frames.
Loads loads_in(const hdf5::File& file, const StandGroup& group, std::size_t frames);

// How near a stand's worst copies came to breaking. A run that was killed has none of it.
struct StressSummary {
  std::optional<double> peak_ratio, peak_twist_ratio;
  Vec3 peak_at;  // m from the base
  std::size_t peak_copy = 0;
  struct FirstToFail {
    std::optional<double> speed, error, height;  // as in CriticalWind
    std::string note;
    std::size_t copy = 0;
  };
  FirstToFail breaking, uprooting;
  std::optional<double> storm_duration, storm_turbulence_intensity;
};

// One tree, over the whole recording.
struct CopySummary {
  Vec3 position;  // m
  double scale = 1;
  double mean_drag = 0, peak_moment = 0;  // as in Loads
  WindStatistics top_wind;
  std::optional<double> peak_stress_ratio, breaking_speed, uprooting_speed;
};

// The largest of their peaks, and the mean of the rest.
CopySummary over_all(std::span<const CopySummary> copies);

// Reads a recording. Throws an InputError if the file is something else, or is damaged.
class Recording {
 public:
  explicit Recording(const std::filesystem::path& path);

  // By its first bytes or its ending.
  static bool looks_like_one(const std::filesystem::path& path);

  int format_version() const { return static_cast<int>(file_.number(".", "format_version")); }
  std::string attribute(const char* name) const {
    return file_.has_attribute(".", name) ? file_.text(".", name) : "";
  }
  bool complete() const { return file_.number(".", "complete") != 0; }
  // A sentence.
  std::string why_incomplete() const;
  std::size_t frames() const { return frames_; }
  double duration() const;  // s
  std::size_t probes() const { return file_.shape("wind/probes/position").front(); }

  // The trees that stand by themselves, and then the scattered.
  std::vector<StandGroup> stands() const;
  std::size_t segments(const StandGroup& stand) const {
    return file_.shape(stand.path() + "/rest/parent").front();
  }
  std::size_t tips(const StandGroup& stand) const { return file_.shape(stand.path() + "/tracked").front(); }
  // The cheap ones.
  std::vector<std::string> models(const StandGroup& stand) const;
  bool fitted(const StandGroup& stand, const std::string& model) const;
  bool has_poses(const StandGroup& stand) const;
  StressSummary stress(const StandGroup& stand) const;
  Loads loads(const StandGroup& stand) const { return loads_in(file_, stand, frames_); }
  std::vector<CopySummary> copies(const StandGroup& stand) const;
  bool could_fail() const { return file_.has("failures"); }
  FailureLog failures(WithFalls with_falls) const { return read_failures(file_, stands(), with_falls); }
  // Sentences on the trees that would have failed, had the run let them.
  std::vector<std::string> overloads() const;

  const std::filesystem::path& path() const { return path_; }
  const hdf5::File& file() const { return file_; }

 private:
  std::filesystem::path path_;
  hdf5::File file_;
  std::size_t frames_ = 0;
};

}  // namespace bough
