#pragma once

#include "sim/fit/parameter_fit.h"
#include "sim/models/mixture.h"

namespace bough {

// Fits modal to one tree. All its winds share their shapes, so nothing is fitted until all have been seen.
class ModalFitter {
 public:
  ModalFitter(const ModelContext& context, int shapes, int probes);
  ModalFitter(ModalFitter&& other) noexcept;
  ~ModalFitter();

  // For each anchor in turn. It keeps a small part of the data.
  void learn(const TrainingData& training);
  // It calls `after_anchor` as each is fitted.
  Fitted finish(const WeatherGrid& grid, const std::function<void()>& after_anchor) const;

 private:
  struct Anchor;

  const ModelContext& context_;
  int shapes_;
  std::vector<int> probes_;
  std::vector<Anchor> anchors_;
  double calm_speed_ = Bounds::far;  // m/s, the lightest weather so far
};

}  // namespace bough
