#include "core/buffer.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>

#include "core/cuda.h"

namespace bough {
namespace {

std::atomic<std::size_t> bytes_in_use{0};

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

// A stencil reads a dozen planes at once. Large buffers therefore get huge pages, to spare the TLB, and
// start at staggered offsets, so that equal indices of different fields fall in different cache sets.
void* allocate_on_host(std::size_t bytes) {
  static std::atomic<std::size_t> large_buffers{0};
  const bool large = bytes >= huge_page;
  const std::size_t stagger = large ? large_buffers++ % 16 * (4096 + 5 * cache_line) : 0;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, stagger + bytes) != 0) throw std::bad_alloc();
  if (large) madvise(memory, stagger + bytes, MADV_HUGEPAGE);
  return static_cast<char*>(memory) + stagger;
}

void release_on_host(void* memory, std::size_t bytes) {
  const std::size_t stagger = bytes >= huge_page ? reinterpret_cast<std::uintptr_t>(memory) % huge_page : 0;
  std::free(static_cast<char*>(memory) - stagger);
}

void require_fit(std::size_t bytes, std::size_t capacity) {
  if (bytes > capacity) throw std::length_error("a copy is larger than its buffer");
}

}  // namespace

std::size_t buffer_bytes_in_use() { return bytes_in_use; }

RawBuffer::RawBuffer(Backend backend, std::size_t bytes) {
  if (bytes == 0) return;
  memory_ = {backend == Backend::cpu ? allocate_on_host(bytes) : cuda::allocate(bytes),
             Release{backend, bytes}};
  bytes_in_use += bytes;
  zero();
}

void RawBuffer::Release::operator()(void* memory) const noexcept {
  bytes_in_use -= bytes;
  if (backend == Backend::cuda) return cuda::release(memory);
  release_on_host(memory, bytes);
}

void RawBuffer::zero() {
  const auto [backend, bytes] = memory_.get_deleter();
  if (bytes == 0) return;
  if (backend == Backend::cuda) return cuda::zero(data(), bytes);
  std::memset(data(), 0, bytes);
}

void RawBuffer::upload(const void* host, std::size_t bytes, std::size_t offset) {
  require_fit(offset + bytes, memory_.get_deleter().bytes);
  if (bytes == 0) return;
  void* own = static_cast<char*>(data()) + offset;
  if (backend() == Backend::cuda) return cuda::upload(own, host, bytes);
  std::memcpy(own, host, bytes);
}

void RawBuffer::download(void* host, std::size_t bytes, std::size_t offset) const {
  require_fit(offset + bytes, memory_.get_deleter().bytes);
  if (bytes == 0) return;
  const void* own = static_cast<const char*>(data()) + offset;
  if (backend() == Backend::cuda) return cuda::download(host, own, bytes);
  std::memcpy(host, own, bytes);
}

}  // namespace bough
