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
  void fill(const std::vector<T>& items, Use use) {
    static_assert(sizeof(T) % sizeof(Rgba) == 0);
    if (!items.empty()) buffer_.fill(std::span(items), use);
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

// Where drawing goes, and how it is combined with what is there.

// Pixels, from the top left.
struct Rectangle {
  int x = 0, y = 0, width = 0, height = 0;
};

class Target {
 public:
  // Colour and depth, with as many of the samples as the driver has. Throws a RunError if it is too large.
  Target(int width, int height, int samples);
  // Depth alone. The texture must outlive it.
  Target(const Texture& depths, int side);

  static int largest_side();

  int width() const { return width_; }
  int height() const { return height_; }

  void bind() const;
  void bind_and_clear() const;
  // Either resolves the samples, or scales; not both.
  void copy_to(const Target& other) const;
  void copy_to_window(int x, int y_from_bottom) const;
  Image read() const;

 private:
  void copy(unsigned framebuffer, const Rectangle& area) const;

  int width_, height_;
  Name framebuffer_{Name::Kind::framebuffer};
  Name colours_{Name::Kind::renderbuffer}, depths_{Name::Kind::renderbuffer};
};

void bind_window_and_clear(int width, int height, const Rgba& colour);

enum class Depth : std::uint8_t { ignored, tested, written };
enum class Blend : std::uint8_t { opaque, over };
enum class Faces : std::uint8_t { both, front };
void set_state(Depth depth, Blend blend, Faces faces = Faces::both);
// In a target of this height; with none, all of it is drawn.
void clip_to(const std::optional<Rectangle>& area, int height);

}  // namespace bough::gl
