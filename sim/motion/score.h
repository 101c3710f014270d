#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/vec3.h"

namespace bough {

// With d the reference's displacement and m the model's, over all tracked tips and frames. A ratio is empty
// where the reference does not move.
struct Score {
  std::optional<double> error;            // rms |m - d| / rms |d|
  std::optional<double> dynamic_error;    // the same, after taking each tip's mean out of both
  std::optional<double> amplitude_ratio;  // rms |m| / rms |d|, without the means
  double error_metres = 0;                // rms |m - d|
  double displacement = 0;                // m, rms |d|
  double sway = 0;                        // m, rms |d| without the means
};

// Scores a model a frame at a time, so that a recording of any length fits in memory.
class Scorer {
 public:
  explicit Scorer(std::size_t tips) : reference_(tips), model_(tips), difference_(tips) {}

  void add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model);
  Score score() const;

 private:
  // Welford's running mean and sum of squared deviations, which do not cancel for a tip that hardly moves.
  struct Moments {
    Vec3 mean;
    double deviations = 0;
    void add(const Vec3& value, double count);
  };
  struct RootMeanSquare {
    double whole, about_mean;
  };
  RootMeanSquare over_tips(const std::vector<Moments>& tips) const;

  std::vector<Moments> reference_, model_, difference_;
  double frames_ = 0;
};

}  // namespace bough
