#pragma once

#include <vector>

#include "core/planes.h"
#include "fluid/transform_kernels.h"

namespace bough {

// The least count of cells along x or y that is at least `cells` and that the transforms can take:
// even, with no prime factor above 7.
int transformable_count(int cells);

// Takes every column of a plane to the eigenvectors of the second difference: cosines between walls, or
// sines and cosines round a period. Modes come in no natural order and with no particular scale, since
// a Poisson solve needs neither; inverse(forward(x)) = length * x.
class LineTransform {
 public:
  LineTransform(Backend backend, int length, bool periodic);

  static std::size_t bytes_for(int length);

  // The second difference's eigenvalue (not positive) for the mode that lands in each row.
  const std::vector<double>& eigenvalues() const { return eigenvalues_; }

  // `columns` must be even.
  void forward(const PlaneBatch& batch, const View<float>& planes, int columns) const;
  void inverse(const PlaneBatch& batch, const View<float>& planes, int columns) const;

 private:
  struct Pass {
    int radix;
    Roots roots;
    Buffer<Leg> legs;
  };

  template <bool Inverse>
  void run(const Pass& pass, const PlaneBatch& batch, const ComplexLines& lines) const;

  int length_;
  std::vector<Pass> passes_;
  Buffer<MirrorPair> pairs_;
  std::vector<double> eigenvalues_;
};

}  // namespace bough
