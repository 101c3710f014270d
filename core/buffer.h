#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "core/backend.h"

namespace bough {

// Bytes held by all live buffers, on both back ends.
std::size_t buffer_bytes_in_use();

// Zeroed memory on a back end, aligned to a cache line.
class RawBuffer {
 public:
  RawBuffer() = default;
  RawBuffer(Backend backend, std::size_t bytes);

  void* data() const { return memory_.get(); }
  void zero();
  void upload(const void* host, std::size_t bytes);
  void download(void* host, std::size_t bytes) const;

 private:
  struct Release {
    Backend backend;
    std::size_t bytes;
    void operator()(void* memory) const noexcept;
  };
  std::unique_ptr<void, Release> memory_{nullptr, Release{Backend::cpu, 0}};
};

// An array on a back end. Only kernels may follow data(); the host uploads and downloads.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Backend backend, std::size_t size) : raw_(backend, size * sizeof(T)), size_(size) {}
  Buffer(Backend backend, const std::vector<T>& values) : Buffer(backend, values.size()) { upload(values); }

  T* data() const { return static_cast<T*>(raw_.data()); }
  std::size_t size() const { return size_; }
  void zero() { raw_.zero(); }

  // Both copy the first values.size() elements.
  void upload(std::span<const T> values) { raw_.upload(values.data(), values.size_bytes()); }
  void download(std::span<T> values) const { raw_.download(values.data(), values.size_bytes()); }

  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }

 private:
  RawBuffer raw_;
  std::size_t size_ = 0;
};

}  // namespace bough
