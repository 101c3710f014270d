#include "tests/support/allocations.h"

#include <atomic>
#include <cerrno>

namespace {

std::atomic<std::size_t> allocations{0};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): the names are glibc's and the sanitizer's.
extern "C" {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// The sanitizer has replaced the allocator, and calls this from it.
void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t /*bytes*/) { ++allocations; }

#else

// These replace glibc's functions, which operator new calls too.
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  ++allocations;
  return __libc_calloc(count, bytes);
}

void* realloc(void* memory, std::size_t bytes) noexcept {
  ++allocations;
  return __libc_realloc(memory, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  ++allocations;
  return __libc_memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept { return memalign(alignment, bytes); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  *memory = memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

std::size_t bough::test::allocations_during(const std::function<void()>& work) {
  const std::size_t before = allocations;
  work();
  return allocations - before;
}
