// A scan of a million cylinders goes through gigabytes of short-lived vectors. Faulting those in 4 kB at a
// time took longer than all the arithmetic, and most kernels give huge pages only to those who ask.

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#ifndef __SANITIZE_ADDRESS__

void* operator new(std::size_t bytes) {
  constexpr std::size_t large = std::size_t{8} << 20U;
  constexpr std::size_t page = 4096;
  auto* memory = static_cast<char*>(std::malloc(bytes > 0 ? bytes : 1));
  if (memory == nullptr) throw std::bad_alloc();
  if (bytes >= large)
    madvise(memory - reinterpret_cast<std::uintptr_t>(memory) % page, bytes + page, MADV_HUGEPAGE);
  return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

#endif
