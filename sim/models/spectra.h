#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "core/vec3.h"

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

}  // namespace bough
