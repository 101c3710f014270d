#pragma once

// Reductions of a functor of (i, j, k). Their results are the same for any number of threads.

#include <cstdint>
#include <vector>

#include "core/buffer.h"
#include "core/planes.h"
#include "core/ranks.h"

namespace bough {

// Adds term(i, j, k) along k into partial(i, j).
template <class Term>
struct AddTerms {
  Term term;
  View<double> partial;

  BOUGH_KERNEL double& value(int i, int j, int /*k*/) const { return partial(i, j, 0); }
  BOUGH_KERNEL double operands(int i, int j, int k) const { return term(i, j, k); }
  BOUGH_KERNEL static double next(double addend, double sum) { return sum + addend; }
};

// Adds `count` values `stride` apart into result[i].
struct AddValues {
  const double* values;
  double* result;
  int count, stride;

  BOUGH_KERNEL void operator()(int i, int /*j*/, int /*k*/) const {
    double total = 0;
    for (int n = 0; n < count; ++n) total += values[i + std::ptrdiff_t{n} * stride];
    result[i] = total;
  }
};

// Sums along k, then j, then i, on both back ends, and then over the ranks.
class Sum {
 public:
  Sum(Backend backend, Extent extent, const Ranks& ranks = {});

  static std::size_t bytes_for(Extent extent);

  template <class Term>
  void run(const Term& term) {
    plane_.zero();
    sweep(backend_, extent_, AddTerms<Term>{term, {plane_, extent_}});
    add_up_plane();
  }

  // For a later kernel, with no wait.
  const double* result_for_kernels() const { return result_.data(); }
  // Waits for the back end.
  double result() const;

 private:
  void add_up_plane();

  Backend backend_;
  Extent extent_;
  Ranks ranks_;
  Buffer<double> plane_, row_, result_;
};

template <class Term>
struct RaiseToTerms;

// The largest of terms that are not negative, or a NaN among them.
class Largest {
 public:
  Largest(Backend backend, Extent extent);

  static std::size_t bytes_for(Backend backend, Extent extent);

  // Compares bits, in which NaN outranks infinity, so a NaN always wins whatever the compiler assumes.
  BOUGH_KERNEL static float combine(float a, float b) {
    return __builtin_bit_cast(
        float, max(__builtin_bit_cast(std::uint32_t, a), __builtin_bit_cast(std::uint32_t, b)));
  }

  template <class Term>
  void run(const Term& term) {
    reset();
    PlanePass{backend_, shares_}.run([&](const PlaneBatch& batch) { include(batch, term); });
  }

  // The same in parts, within a pass that does other work too.
  void reset() { rows_.zero(); }
  template <class Term>
  void include(const PlaneBatch& batch, const Term& term) const {
    batch.run(extent_.nx, extent_.ny, RaiseToTerms<Term>{term, batch.scratch(rows())});
  }

  // Waits for the back end.
  float result() const;

 private:
  View<float> rows() const;

  Backend backend_;
  Extent extent_;
  cpu::PlaneShares shares_;
  Buffer<float> rows_;  // one for each CPU thread, or one that all the GPU's share
  mutable std::vector<float> rows_on_host_;
};

template <class Term>
struct RaiseToTerms {
  Term term;
  View<float> largest;  // (i)

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    const float value = term(i, j, k);
    float& held = largest(i, 0, 0);
#ifdef __CUDA_ARCH__
    // A stale value costs only a needless atomic. After the first wave of threads, few pass the test.
    if (__float_as_uint(value) > __float_as_uint(held))
      atomicMax(reinterpret_cast<unsigned*>(&held), __float_as_uint(value));
#else
    held = Largest::combine(held, value);
#endif
  }
};

}  // namespace bough
