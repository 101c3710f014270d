#pragma once

// The processor: its threads, its memory, and the choice of vector instructions at run time.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string_view>
#include <vector>

namespace bough::cpu {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

// The best that this processor has, or less if the environment variable BOUGH_ISA says so.
InstructionSet instruction_set();
std::string_view name_of(InstructionSet set);

// At first OMP_NUM_THREADS, or else the cores that this process may use.
int thread_count();
void set_thread_count(int threads);
// Sets it to what it would be at first, if so many processes had the same cores.
void share_cores_among(int processes);
// Of the environment. Zero if it is not set.
int count_in_variable(const char* name);

// Free memory in bytes, within the limits of the process and of its container or cluster job.
std::size_t available_memory();
// The most bytes that this process has held at once.
std::size_t peak_memory();

// Treats denormal numbers as zero on this thread while it lives. Decaying motion is full of them, and
// each costs about a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = 0;
};

namespace detail {

template <class Body>
[[gnu::flatten, gnu::noinline]] void run_baseline(const Body& body) {
  body();
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const Body& body) {
  body();
}

template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,avx512f,avx512dq,avx512bw,avx512vl")]] void run_avx512(
    const Body& body) {
  body();
}
#endif

}  // namespace detail

// Runs `body`, with all that it calls inlined and compiled for this processor's widest vectors.
template <class Body>
void vectorised(const Body& body) {
  const FlushDenormals flush;
#ifdef __x86_64__
  const InstructionSet set = instruction_set();
  if (set == InstructionSet::avx512) return detail::run_avx512(body);
  if (set == InstructionSet::avx2) return detail::run_avx2(body);
#endif
  detail::run_baseline(body);
}

// One thread's part of a range of work.
struct Share {
  std::int64_t begin = 0, end = 0;
  int thread = 0;  // differs between the shares of one call
};

namespace detail {
void share_out(std::int64_t count, int threads, void (*call)(const void*, Share), const void* body);
}

// Splits [0, count) into up to `threads` consecutive shares, always in the same way, and calls body(share)
// for each, in parallel if the threads are free. The body must not throw, or wait for another share.
template <class Body>
void share_out(std::int64_t count, int threads, const Body& body) {
  detail::share_out(
      count, threads, [](const void* erased, Share share) { (*static_cast<const Body*>(erased))(share); },
      &body);
}

}  // namespace bough::cpu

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
