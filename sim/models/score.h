#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/sampling.h"
#include "sim/models/spectra.h"
#include "sim/tree/branches.h"

namespace bough {

// With d the reference's displacement and m the model's, over some tracked tips and all frames. A value is
// empty where there is no motion to judge it by.
struct Score {
  std::size_t tips = 0;
  std::optional<double> error;            // rms |m - d| / rms |d|
  std::optional<double> dynamic_error;    // the same, after taking each tip's mean out of both
  std::optional<double> bend_error;       // the same, of those means alone
  std::optional<double> amplitude_ratio;  // rms |m| / rms |d|, without the means
  double error_metres = 0;                // rms |m - d|
  double displacement = 0;                // m, rms |d|
  double sway = 0;                        // m, rms |d| without the means
  // See Spectra.
  std::optional<double> lag, spectral_distance, peak_frequency, reference_peak_frequency;
  // Sampling errors: see core/sampling.h.
  std::optional<double> error_error, dynamic_error_error, amplitude_ratio_error;
};

// Scores a model a frame at a time, so that a recording of any length fits in memory.
class Scorer {
 public:
  // `levels` has that of each tip's branch. The next two are as for SpectrumAnalyser.
  Scorer(std::vector<int> levels, std::size_t frames, double dt, bool with_spectra = true);

  void add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model);
  void cut() { analyser_.cut(); }

  // Of the whole tree, or of the tips on one level.
  Score score(std::optional<int> level = std::nullopt) const;
  // Of a run of tips, without what needs spectra.
  Score score_of_tips(std::size_t first, std::size_t count) const { return score_of({first, count}); }
  Spectra spectra(std::optional<int> level = std::nullopt) const;

 private:
  // Welford's running mean and sum of squared deviations, which do not cancel for a tip that hardly moves.
  struct Moments {
    Vec3 mean;
    double deviations = 0;
    // Returns what it adds to the deviations.
    double add(const Vec3& value, double count);
  };
  // Sums of squares over one level's tips, for each batch of frames.
  struct Batches {
    using Sums = std::array<double, sampling_batches>;
    Sums reference{}, difference{}, reference_sway{}, model_sway{}, difference_sway{};
  };
  struct RootMeanSquare {
    double whole, of_mean, about_mean;
  };
  struct Selection {
    std::size_t first, count;
    std::optional<int> level = std::nullopt;
  };
  RootMeanSquare over_tips(const std::vector<Moments>& tips, const Selection& chosen) const;
  Score score_of(const Selection& chosen) const;
  void add_sampling_errors(Score& score, std::optional<int> level) const;

  std::vector<int> levels_;
  std::vector<Moments> reference_, model_, difference_;
  SpectrumAnalyser analyser_;
  std::array<Batches, branch_levels> batches_;
  std::size_t planned_frames_;
  double frames_ = 0;
};

std::vector<int> levels_of(std::span<const int> tips, const Branching& branching);

}  // namespace bough
