#pragma once

#include <cstdint>
#include <cstring>

#include "core/buffer.h"
#include "core/launch.h"
#include "core/view.h"

namespace bough {

struct Sum {
  using Value = double;
  BOUGH_KERNEL static double combine(double a, double b) { return a + b; }
};

// The largest of numbers that are not negative. It compares their bits, in which NaN outranks infinity,
// so a NaN always reaches the result whatever the compiler assumes.
struct Largest {
  using Value = float;
  BOUGH_KERNEL static float combine(float a, float b) {
    return __builtin_bit_cast(
        float, greater(__builtin_bit_cast(std::uint32_t, a), __builtin_bit_cast(std::uint32_t, b)));
  }
};

// Folds term(i, j, k) along k into partial(i, j).
template <class Operation, class Term>
struct FoldTerms {
  Term term;
  View<typename Operation::Value> partial;

  BOUGH_KERNEL void operator()(int i, int j, int k) const {
    partial(i, j, 0) = Operation::combine(partial(i, j, 0), term(i, j, k));
  }
};

// Folds `count` values `stride` apart into result[i].
template <class Operation>
struct FoldValues {
  const typename Operation::Value* values;
  typename Operation::Value* result;
  int count, stride;

  BOUGH_KERNEL void operator()(int i, int /*j*/, int /*k*/) const {
    typename Operation::Value total{};
    for (int n = 0; n < count; ++n) total = Operation::combine(total, values[i + std::ptrdiff_t{n} * stride]);
    result[i] = total;
  }
};

// Reduces a functor of (i, j, k) over a fixed extent: along k, then j, then i. The order is the same on
// both back ends and for any number of threads.
template <class Operation>
class Reduction {
 public:
  using Value = typename Operation::Value;

  Reduction(Backend backend, Extent extent)
      : backend_(backend),
        extent_(extent),
        plane_(backend, Extent{extent.nx, extent.ny, 1}.count()),
        row_(backend, extent.nx),
        result_(backend, 1) {}

  static std::size_t bytes_for(Extent extent) {
    return sizeof(Value) * (extent.nx * (extent.ny + std::size_t{1}) + 1);
  }

  template <class Term>
  void run(const Term& term) {
    plane_.zero();
    sweep(backend_, extent_, FoldTerms<Operation, Term>{term, {plane_, extent_}});
    parallel_for(backend_, {extent_.nx},
                 FoldValues<Operation>{plane_.data(), row_.data(), extent_.ny, extent_.nx});
    parallel_for(backend_, {1}, FoldValues<Operation>{row_.data(), result_.data(), extent_.nx, 1});
  }

  // For a later kernel, with no wait.
  const Value* result_for_kernels() const { return result_.data(); }

  // Waits for the back end.
  Value result() const {
    Value value{};
    result_.download({&value, 1});
    return value;
  }

 private:
  Backend backend_;
  Extent extent_;
  Buffer<Value> plane_, row_, result_;
};

}  // namespace bough
