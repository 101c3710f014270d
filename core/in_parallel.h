#pragma once

#include <atomic>
#include <exception>
#include <vector>

#include "core/cpu.h"

namespace bough {

// Calls job(0) to job(count - 1), each on whichever thread is free. A job may throw: the rest are then
// dropped, and the first exception is passed on.
template <class Job>
void in_parallel(std::size_t count, const Job& job) {
  if (count == 1) return job(0);
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  cpu::share_out(static_cast<std::int64_t>(count), cpu::thread_count(), [&](cpu::Share /*share*/) {
    for (std::size_t n = next++; n < count; n = next++) {
      try {
        job(n);
      } catch (...) {
        failures[n] = std::current_exception();
        next = count;
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace bough
