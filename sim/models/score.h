#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "core/sampling.h"
#include "core/vec3.h"
#include "sim/dynamics/pose.h"
#include "sim/models/motion_model.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree.h"

namespace bough {

// The spectra of the reference's motion and a model's, summed over some tips and the three axes.
struct Spectra {
  double spacing = 0;  // Hz from one entry to the next; the first is at zero
  std::vector<double> reference, model;
  std::vector<std::complex<double>> cross;

  void add(const Spectra& other);

  // These are empty where there is no motion to judge by.
  // s by which the model trails, at the peak of the cross-correlation.
  std::optional<double> lag() const;
  // rms (sqrt(model) - sqrt(reference)) / rms sqrt(reference), in bands a third of an octave wide: the part
  // of the dynamic error that no change of timing could mend.
  std::optional<double> distance() const;
  // The same, once the model is scaled to the reference's power.
  std::optional<double> shape_distance() const;
  // Hz at which frequency times power is greatest.
  std::optional<double> peak(const std::vector<double>& power) const;
};

// Welch's method, a frame at a time: windows of up to a third of the record and about a minute, Hann's
// taper, and an overlap of half.
class SpectrumAnalyser {
 public:
  // Each tip belongs to one of the groups. `frames` is how many will come in a row, `dt` s apart.
  SpectrumAnalyser(std::vector<int> group_of_tip, int groups, std::size_t frames, double dt);

  void add_frame(std::span<const Vec3f> reference, std::span<const Vec3f> model);
  // The next frame does not follow on from the last.
  void cut() { held_ = 0; }

  const std::vector<Spectra>& groups() const { return groups_; }

 private:
  void add_window();

  std::vector<int> group_of_tip_;
  std::size_t length_, held_ = 0;
  std::vector<Vec3f> reference_, model_;  // for each tip, a ring of frames
  std::vector<Spectra> groups_;
};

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

// Over some branches and frames. A branch's rotation is that of the line from its pivot to its tip.
struct BranchScore {
  std::optional<double> axis_angle_deg;          // the median between the model's axis and the reference's
  std::optional<double> dynamic_axis_angle_deg;  // the same, without each branch's mean rotation
  std::optional<double> stretch, peak_stretch;   // the rms and the greatest change of length, over the length
};

// The axis of that rotation, as long as the sine of its angle.
Vec3f rotation_of(const Branch& branch, const Pose& pose);

// Keeps what it is shown, so show it a sample of the frames.
class BranchScorer {
 public:
  // The tree must outlive it.
  explicit BranchScorer(const Tree& tree);

  // Without the reference's pose there are no angles.
  void add_frame(const Pose* reference, const Pose& model);
  BranchScore score(std::optional<int> level = std::nullopt) const;

 private:
  struct Samples {
    const Branch* branch;
    std::vector<Vec3f> reference, model;  // rotations, each with the sine of its angle as its length
    std::vector<float> stretches;
  };

  const Tree& tree_;
  std::vector<Samples> samples_;
};

// On one core of this machine, with the model in the cache.
struct ModelCost {
  double update_seconds = 0;  // of advance()
  double pose_seconds = 0;    // of pose(), which a game would leave to the GPU
  std::size_t state_bytes = 0;
};

// Plays the inputs over and over for a few hundredths of a second, and takes the quickest round.
ModelCost measure_cost(MotionModel& model, std::span<const MotionInput> inputs, std::size_t segments);

}  // namespace bough
