#pragma once

// OpenGL's objects, which free themselves. Each needs the context in which it was made to be current.

#include <cstdint>
#include <span>
#include <utility>

#include "bake/files/texture_file.h"
#include "bake/float_texture.h"

namespace bough::gl {

class Name {
 public:
  enum class Kind : std::uint8_t { buffer, texture, vertex_array, framebuffer, renderbuffer, program };

  explicit Name(Kind kind);
  Name(Name&& other) noexcept : kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
  Name& operator=(Name&& other) noexcept {
    std::swap(kind_, other.kind_);
    std::swap(name_, other.name_);
    return *this;
  }
  ~Name();

  operator unsigned() const { return name_; }

 private:
  Kind kind_;
  unsigned name_ = 0;
};

enum class Use : std::uint8_t { once, every_frame, by_the_gpu };

class Buffer {
 public:
  template <class T>
  void fill(std::span<const T> values, Use use) {
    fill(values.data(), values.size_bytes(), use);
  }
  // `bytes` may be null.
  void fill(const void* bytes, std::size_t size, Use use);
  void read(std::span<std::byte> bytes) const;

  operator unsigned() const { return name_; }

 private:
  Name name_{Name::Kind::buffer};
};

class Texture {
 public:
  static Texture of(const FloatTexture& texture);
  // It repeats, and has mipmaps.
  static Texture of(const Image& image);
  // Bilinear, of one channel, and level beyond its edges.
  static Texture of(std::span<const float> values, int width, int height);
  // Of depths, to be compared.
  static Texture for_shadows(int side);
  // The buffer's floats by fours. It follows the buffer's contents, and the buffer must outlive it.
  static Texture over(const Buffer& buffer);

  void bind(int unit) const;
  operator unsigned() const { return name_; }

 private:
  explicit Texture(unsigned target);

  unsigned target_;
  Name name_{Name::Kind::texture};
};

// Records of floats by fours, which a shader fetches.
class Table {
 public:
  Table();

  template <class T>
  void fill(const std::vector<T>& records, Use use) {
    static_assert(sizeof(T) % sizeof(Rgba) == 0);
    if (!records.empty()) buffer_.fill(std::span(records), use);
  }
  const Texture& texture() const { return texture_; }

 private:
  Buffer buffer_;
  Texture texture_;
};

class VertexArray {
 public:
  enum class Type : std::uint8_t { floats, ints, bytes };  // bytes are read as 0 to 1

  // `stride` and `offset` are in bytes.
  void read(int location, const Buffer& buffer, int count, std::size_t stride, std::size_t offset,
            Type type = Type::floats) const;
  void index_by(const Buffer& indices) const;

  // Of 32-bit indices.
  void draw_indexed(std::size_t first, std::size_t count, std::size_t instances = 1) const;
  void draw_triangles(std::size_t vertices) const;
  // Runs the vertex shader alone, and writes its outputs to a buffer from an offset in bytes.
  void feed_back(std::size_t vertices, std::size_t instances, const Buffer& output, std::size_t offset,
                 std::size_t bytes) const;

 private:
  Name name_{Name::Kind::vertex_array};
};

// Running totals on this thread.
struct Work {
  std::int64_t draw_calls = 0, uploaded_bytes = 0;
};
Work& work_done();

}  // namespace bough::gl
