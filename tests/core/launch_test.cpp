#include "core/launch.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/random.h"
#include "core/reduce.h"
#include "tests/core/test_kernels.h"
#include "tests/support/backends.h"

namespace bough {
namespace {

class Launch : public test::OnEachBackend {
  // More threads than some of the extents have rows.
  test::ThreadCount threads_{3};
};
BOUGH_TEST_ON_EACH_BACKEND(Launch);

// No side is a multiple of a vector, a tile or a block.
constexpr Extent awkward{37, 71, 5};

TEST_P(Launch, ParallelForVisitsEachIndexOnce) {
  for (const Extent extent : {awkward, Extent{1, 1, 1}, Extent{999, 2, 1}, Extent{0, 3, 3}}) {
    const Buffer<int> values(backend(), extent.count());
    parallel_for(backend(), extent, test::AddOwnIndex{{values, extent}});
    std::vector<int> expected(extent.count());
    for (int n = 0; n < extent.count(); ++n) {
      expected[n] = n % extent.nx + 1000 * (n / extent.nx % extent.ny + 1000 * (n / extent.nx / extent.ny));
    }
    EXPECT_EQ(values.to_host(), expected);
  }
}

TEST_P(Launch, SweepClimbsEachColumnInOrder) {
  for (const Extent extent : {awkward, Extent{5, 3, 17}, Extent{5, 3, 40}}) {
    const Buffer<int> values(backend(), std::vector<int>(extent.count(), 1));
    sweep(backend(), {extent.nx, extent.ny, extent.nz - 1}, test::AddToPlaneAbove{{values, extent}});
    const std::vector<int> result = values.to_host();
    for (int n = 0; n < extent.count(); ++n) ASSERT_EQ(result[n], 1 + n / (extent.nx * extent.ny));
  }
}

TEST_P(Launch, KernelTimerCountsTheLaunchesOfItsOwnLifetime) {
  constexpr Extent small{5, 4, 3};
  const Buffer<int> values(backend(), small.count());
  const auto launch = [&] { parallel_for(backend(), small, test::AddOwnIndex{{values, small}}); };
  launch();
  const KernelTimer timer;
  launch();
  launch();
  ASSERT_EQ(timer.entries().size(), 1);
  EXPECT_EQ(timer.entries().at("test::AddOwnIndex").launches, 2);
}

template <class Reduction>
auto reduced(Backend backend, const std::vector<float>& values) {
  const Buffer<float> buffer(backend, values);
  Reduction reduction(backend, awkward);
  // Twice, since nothing may be left over from the run before.
  for (int run = 0; run < 2; ++run) reduction.run(test::ReadValue{{buffer, awkward}});
  return reduction.result();
}

TEST_P(Launch, SumMatchesGauss) {
  std::vector<float> values(awkward.count());
  std::iota(values.begin(), values.end(), 1.0F);
  EXPECT_EQ(reduced<Sum>(backend(), values), awkward.count() * (awkward.count() + 1) / 2);
}

TEST_P(Launch, SumRoundsAsOnOneThreadOfTheCpu) {
  Random random(1);
  std::vector<float> values(awkward.count());
  for (float& value : values) value = static_cast<float>(std::exp(random.uniform(-30, 30)));
  const double sum = reduced<Sum>(backend(), values);
  const test::ThreadCount one(1);
  EXPECT_EQ(sum, reduced<Sum>(Backend::cpu, values));
}

TEST_P(Launch, LargestFindsTheLargestOrAnyNan) {
  for (const std::int64_t place : {std::int64_t{0}, awkward.count() / 2, awkward.count() - 1}) {
    std::vector<float> values(awkward.count(), 2);
    values[place] = 3;
    EXPECT_EQ(reduced<Largest>(backend(), values), 3);
    values[7] = std::numeric_limits<float>::infinity();
    for (const float sign : {1.0F, -1.0F}) {
      values[place] = std::copysign(std::numeric_limits<float>::quiet_NaN(), sign);
      EXPECT_TRUE(std::isnan(reduced<Largest>(backend(), values)));
    }
  }
}

}  // namespace
}  // namespace bough
