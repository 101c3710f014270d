#include "tests/cuda_stand_in/threads.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>
#include <utility>

#include "core/random.h"

namespace {

constexpr std::size_t most_threads = 256;  // in a block of Bough's
constexpr std::size_t most_shared_bytes = 48 << 10;
constexpr std::size_t margin_bytes = 1 << 10;

}  // namespace

// NOLINTNEXTLINE(modernize-avoid-c-arrays,misc-use-internal-linkage): as cuda_launch.cuh declares it
double bough_shared_memory[(most_shared_bytes + margin_bytes) / sizeof(double)];

namespace {

// 0 to count - 1 once each, from a random start by a random stride.
class Shuffled {
 public:
  explicit Shuffled(std::uint64_t count) : count_(count) {
    static bough::Random random(1);
    for (stride_ = random.bits() % count; std::gcd(stride_, count) != 1;) ++stride_;
    index_ = random.bits() % count;
  }

  std::uint64_t next() { return index_ += index_ + stride_ < count_ ? stride_ : stride_ - count_; }

 private:
  std::uint64_t count_, stride_, index_;
};

std::uint64_t volume(dim3 size) { return std::uint64_t{size.x} * size.y * size.z; }

dim3 position_in(dim3 size, std::uint64_t index) {
  const auto n = static_cast<unsigned>(index);
  return {n % size.x, n / size.x % size.y, n / size.x / size.y};
}

// A thread with a stack of its own, which serves block after block. The first has the caller's.
struct Fibre {
  std::array<void*, 5> place;  // where it waits
  bool has_begun;
  dim3 index;
  Fibre *before, *next;
  std::array<std::byte, 256 << 10> stack;
};

// These builtins spare the two system calls of swapcontext(), which would take most of a test's time. If this
// could return, Clang would make it a tail call, and lose the frame that is to be resumed.
[[noreturn, gnu::noinline, gnu::no_sanitize_address]] void jump_to(Fibre& fibre, void (*begin)()) {
  if (std::exchange(fibre.has_begun, true)) __builtin_longjmp(fibre.place.data(), 1);
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = fibre.stack.data(), .ss_flags = 0, .ss_size = fibre.stack.size()};
  makecontext(&context, begin, 0);
  setcontext(&context);
  std::abort();
}

// Threads run one after another on the caller's stack until one comes to a barrier. Those that have not
// started then get stacks of their own, and all take turns in a ring.
class Block {
 public:
  explicit Block(const std::function<void()>& thread) : thread_(thread), order_(volume(blockDim)) {
    running = this;
  }

  void run() {
    while (unstarted_ > 0) {
      --unstarted_;
      threadIdx = position_in(blockDim, order_.next());
      thread_();
    }
    while (in_ring_ > 1) pass_on();
  }

  void pass_on() {
    if (unstarted_ > 0) start_others();
    if (in_ring_ > 1) go_to_next();
  }

  static inline Block* running = nullptr;

 private:
  void start_others() {
    static std::array<Fibre, most_threads> fibres;
    in_ring_ = 1 + std::exchange(unstarted_, 0);
    for (std::size_t n = 0; n < in_ring_; ++n) {
      fibres[n].index = n == 0 ? threadIdx : position_in(blockDim, order_.next());
      fibres[n].before = &fibres[n > 0 ? n - 1 : in_ring_ - 1];
      fibres[n].next = &fibres[n + 1 < in_ring_ ? n + 1 : 0];
    }
    current_ = fibres.data();
    current_->has_begun = true;
  }

  [[gnu::noinline, gnu::no_sanitize_address]] void go_to_next() {
    if (__builtin_setjmp(current_->place.data()) != 0) return;
    threadIdx = (current_ = current_->next)->index;
    jump_to(*current_, [] {
      for (;;) running->run_fibre();
    });
  }

  void run_fibre() {
    thread_();
    current_->before->next = current_->next;
    current_->next->before = current_->before;
    --in_ring_;
    go_to_next();
  }

  const std::function<void()>& thread_;
  Shuffled order_;
  std::size_t unstarted_ = volume(blockDim), in_ring_ = 1;
  Fibre* current_ = nullptr;
};

}  // namespace

void __syncthreads() { Block::running->pass_on(); }  // NOLINT(bugprone-reserved-identifier): CUDA's name

bool cuda_stand_in::can_run(dim3 grid, dim3 block, std::size_t shared_bytes) {
  return volume(grid) > 0 && volume(block) > 0 && volume(block) <= most_threads && grid.y <= 65535 &&
         grid.z <= 65535 && shared_bytes <= most_shared_bytes;
}

bool cuda_stand_in::run_threads(dim3 grid, dim3 block, std::size_t shared_bytes,
                                const std::function<void()>& thread) {
  constexpr std::byte nan{0xff};
  const std::span<std::byte> shared = std::as_writable_bytes(std::span(bough_shared_memory));
  const std::span<std::byte> margin = shared.subspan(shared_bytes, margin_bytes);
  std::ranges::fill(margin, nan);
  blockDim = block;
  Shuffled order(volume(grid));
  for (std::uint64_t n = 0; n < volume(grid); ++n) {
    blockIdx = position_in(grid, order.next());
    std::ranges::fill(shared.first(shared_bytes), nan);
    Block(thread).run();
  }
  return std::ranges::count(margin, nan) == std::ssize(margin);
}
