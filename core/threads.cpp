// The threads behind cpu::share_out. OpenMP's would do on an idle machine, but they spin for milliseconds
// and every one must reach every barrier, so two are many times slower than one when a core is busy.
// Here a wait soon gives way, and the caller takes back any share whose thread has not yet woken.

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <charconv>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "core/cpu.h"
#include "core/portable.h"
#include "core/timers.h"

namespace bough::cpu {
namespace {

// A wait spins, then offers its core to other programs, and only then sleeps: a virtual machine whose core
// falls idle may not get it back for milliseconds.
constexpr double longest_spin = 50e-6;  // s
constexpr double longest_poll = 20e-3;  // s

struct Task {
  void (*call)(const void*, Share) = nullptr;
  const void* body = nullptr;
  Share share;

  void run() const { call(body, share); }
};

// A thread that lasts as long as the program.
class Worker {
 public:
  Worker() {
    std::thread([this] { serve(); }).detach();
  }

  void offer(const Task& task) {
    task_ = task;
    announce(State::offered);
  }

  // Runs the task on the calling thread, unless another has taken it.
  void run_if_untaken() {
    State expected = State::offered;
    if (!state_.compare_exchange_strong(expected, State::taken)) return;
    task_.run();
    announce(State::idle);
  }

  void wait_until_idle() { wait_for(State::idle); }

 private:
  enum class State : std::uint8_t { idle, offered, taken };

  [[noreturn]] void serve() {
    while (true) {
      wait_for(State::offered);
      run_if_untaken();
    }
  }

  void announce(State state) {
    const std::scoped_lock lock(mutex_);
    state_ = state;
    changed_.notify_all();
  }

  void wait_for(State wanted) {
    for (const Stopwatch watch; watch.seconds() < longest_poll;) {
      if (state_ == wanted) return;
      if (watch.seconds() > longest_spin) std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return state_ == wanted; });
  }

  Task task_;
  std::atomic<State> state_{State::idle};
  std::mutex mutex_;
  std::condition_variable changed_;
};

int allowed_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

int default_thread_count(int processes = 1) {
  if (const int wanted = count_in_variable("OMP_NUM_THREADS"); wanted > 0) return wanted;
  // Not every Slurm binds a job to its cores. It sets the first of these only with --cpus-per-task.
  const int own = max(allowed_cores() / processes, 1);
  if (const int granted = count_in_variable("SLURM_CPUS_PER_TASK"); granted > 0) return min(granted, own);
  const int on_node = count_in_variable("SLURM_CPUS_ON_NODE");
  return on_node > 0 ? clamp(on_node / processes, 1, own) : own;
}

std::atomic<int>& chosen_thread_count() {
  static std::atomic<int> count{default_thread_count()};
  return count;
}

}  // namespace

int count_in_variable(const char* name) {
  const char* text = std::getenv(name);
  int count = 0;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), count);
  return count;
}

void share_cores_among(int processes) { set_thread_count(default_thread_count(max(processes, 1))); }

int thread_count() { return chosen_thread_count(); }

void set_thread_count(int threads) { chosen_thread_count() = max(threads, 1); }

void detail::share_out(std::int64_t count, int threads, void (*call)(const void*, Share), const void* body) {
  // Never destroyed, since the threads are never stopped. A child of fork() has none of them, and starts its
  // own.
  static auto* pool = new std::deque<Worker>;
  static std::atomic_flag workers_in_use;
  [[maybe_unused]] static const int is_registered = pthread_atfork(nullptr, nullptr, [] {
    pool = new std::deque<Worker>;
    workers_in_use.clear();
  });
  std::deque<Worker>& workers = *pool;

  const auto shares = static_cast<int>(clamp<std::int64_t>(count, 1, max(threads, 1)));
  const auto task = [&](int n) {
    return Task{call, body, {count * n / shares, count * (n + 1) / shares, n}};
  };
  if (shares > 1 && !workers_in_use.test_and_set()) {
    while (std::ssize(workers) < shares - 1) workers.emplace_back();
    for (int n = 1; n < shares; ++n) workers[n - 1].offer(task(n));
    task(0).run();
    for (int n = 1; n < shares; ++n) workers[n - 1].run_if_untaken();
    for (int n = 1; n < shares; ++n) workers[n - 1].wait_until_idle();
    workers_in_use.clear();
  } else {
    for (int n = 0; n < shares; ++n) task(n).run();
  }
}

}  // namespace bough::cpu
