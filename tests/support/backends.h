#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "core/backend.h"
#include "core/cpu.h"
#include "core/cuda.h"

namespace bough {

inline std::ostream& operator<<(std::ostream& stream, Backend backend) { return stream << name_of(backend); }

namespace test {

// Derive a suite from this, write its tests with TEST_P, and add BOUGH_TEST_ON_EACH_BACKEND(Suite).
class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  static Backend backend() { return GetParam(); }

  void SetUp() override {
    if (backend() != Backend::cuda) return;
    if (const auto reason = cuda::why_unavailable()) GTEST_SKIP() << *reason;
  }
};

// Sets the CPU's thread count while it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int threads) { cpu::set_thread_count(threads); }
  ~ThreadCount() { cpu::set_thread_count(before_); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  int before_ = cpu::thread_count();
};

}  // namespace test
}  // namespace bough

// Names the tests Suite.Test/cpu and Suite.Test/cuda.
#define BOUGH_TEST_ON_EACH_BACKEND(Suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(bough::Backend::cpu, bough::Backend::cuda), \
                           testing::PrintToStringParamName())
