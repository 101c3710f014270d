#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "core/backend.h"
#include "core/cuda.h"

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
  Backend backend() const { return memory_.get_deleter().backend; }
  void upload(const void* host, std::size_t bytes, std::size_t offset);
  void download(void* host, std::size_t bytes, std::size_t offset) const;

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

  Backend backend() const { return raw_.backend(); }

  // Both copy values.size() elements, from `first` on.
  void upload(std::span<const T> values, std::size_t first = 0) {
    raw_.upload(values.data(), values.size_bytes(), first * sizeof(T));
  }
  void download(std::span<T> values, std::size_t first = 0) const {
    raw_.download(values.data(), values.size_bytes(), first * sizeof(T));
  }
  // Some elements for the host to read: on the CPU the buffer's own, and otherwise a copy in `room`.
  std::span<const T> read(std::size_t first, std::size_t count, std::vector<T>& room) const {
    if (backend() == Backend::cpu) return {data() + first, count};
    room.resize(count);
    download(room, first);
    return room;
  }
  // Calls change(span) on some elements, in the host's memory.
  template <class Change>
  void edit(std::size_t first, std::size_t count, const Change& change) {
    if (backend() == Backend::cpu) return change(std::span(data() + first, count));
    std::vector<T> values(count);
    download(values, first);
    change(std::span(values));
    upload(values, first);
  }
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    download(values);
    return values;
  }

 private:
  RawBuffer raw_;
  std::size_t size_ = 0;
};

// A buffer that kernels fill and the host then reads, while later kernels run.
template <class T>
class Download {
 public:
  Download(Backend backend, std::size_t size)
      : buffer_(backend, size),
        transfer_(backend == Backend::cuda ? cuda::make_transfer(size * sizeof(T)) : nullptr) {}

  // No kernel may write there between begin() and finish().
  Buffer<T>& buffer() { return buffer_; }
  const Buffer<T>& buffer() const { return buffer_; }
  void begin() {
    if (transfer_) cuda::begin(*transfer_, buffer_.data());
  }
  std::span<const T> finish() {
    host_ = transfer_ ? static_cast<const T*>(cuda::finish(*transfer_)) : buffer_.data();
    return host();
  }
  // What the last finish() gave.
  std::span<const T> host() const { return {host_, buffer_.size()}; }

 private:
  Buffer<T> buffer_;
  std::shared_ptr<cuda::Transfer> transfer_;
  const T* host_ = nullptr;
};

}  // namespace bough
