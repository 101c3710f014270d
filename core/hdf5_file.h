#pragma once

// The little of HDF5 that recordings need, with handles that close themselves and errors that throw.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/vec3.h"

namespace bough::hdf5 {

using Shape = std::vector<std::size_t>;

enum class Number : std::uint8_t { int32, float32, float64, byte, int64 };

// How a C++ type lies in a dataset: as one number, or as a last axis of three.
template <class T>
struct Element {
  static_assert(std::is_same_v<T, int> || std::is_floating_point_v<T>);
  static constexpr Number number = std::is_integral_v<T> ? Number::int32
                                   : sizeof(T) == 4      ? Number::float32
                                                         : Number::float64;
  static Shape shape(Shape outer) { return outer; }
};

template <>
struct Element<std::uint8_t> {
  static constexpr Number number = Number::byte;
  static Shape shape(Shape outer) { return outer; }
};

template <>
struct Element<std::int64_t> {
  static constexpr Number number = Number::int64;
  static Shape shape(Shape outer) { return outer; }
};

template <class T>
struct Element<Vector3<T>> {
  static constexpr Number number = Element<T>::number;
  static Shape shape(Shape outer) {
    outer.push_back(3);
    return outer;
  }
};

class Handle {
 public:
  explicit Handle(std::int64_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator std::int64_t() const { return id_; }
  // It will never be closed.
  void abandon() { id_ = -1; }

 private:
  std::int64_t id_;
};

// Paths start at the root, without a slash; "." is the root itself. Groups are made as they are needed.
// A failure is a RunError in a file that is being made, and an InputError in one that was opened.
class File {
 public:
  // Never replaces a file.
  static File create(const std::filesystem::path& path);
  // The same, in the format that share_as() needs.
  static File create_shareable(const std::filesystem::path& path);
  // Opens one of those that was closed, to add to it.
  static File reopen(const std::filesystem::path& path);
  // It may be a shared file whose writer is at work, or was killed.
  static File open(const std::filesystem::path& path);
  // Opens for writing a file that is_unclosed(), and whose writer is gone.
  static File take_over(const std::filesystem::path& path);

  File(File&&) = default;
  File& operator=(File&&) = default;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  bool is_unclosed() const { return is_unclosed_; }
  // Gives it that name, in place of any other file, and HDF5's mode for one writer and many readers. That so
  // orders its writes that the file is sound after each, and if one fails no more are made. Series may grow,
  // but nothing new may be made: HDF5 allows that, and now and then fails to flush it.
  void share_as(const std::filesystem::path& path);
  // For both, its series must have been closed.
  void close();

  // By its first bytes.
  static bool is_one(const std::filesystem::path& path);

  void set_text(const std::string& object, const char* name, const std::string& value);
  void set_integer(const std::string& object, const char* name, std::int64_t value);
  void set_number(const std::string& object, const char* name, double value);
  void set_flag(const std::string& object, const char* name, bool value);
  // Of a fixed length, for readers that know no other kind.
  void set_ascii(const std::string& object, const char* name, const std::string& value);
  void set_list(const std::string& object, const char* name, const std::vector<std::int64_t>& values);
  void set_list(const std::string& object, const char* name, const std::vector<double>& values);

  template <class T>
  void write(const std::string& path, const std::vector<T>& values, const std::string& units) {
    write(path, values, {values.size()}, units);
  }
  template <class T>
  void write(const std::string& path, const std::vector<T>& values, const Shape& shape,
             const std::string& units) {
    write_rows(path, values, shape, 0, shape.front(), units);
  }
  // `count` of its rows from `first`. The dataset is made with its first row.
  template <class T>
  void write_rows(const std::string& path, const std::vector<T>& values, const Shape& shape,
                  std::size_t first, std::size_t count, const std::string& units) {
    write(path, Element<T>::number, Element<T>::shape(shape), first, count, values.data(), units);
  }
  void flush();

  bool has(const std::string& path) const;
  bool has_attribute(const std::string& object, const char* name) const;
  std::string text(const std::string& object, const char* name) const;
  // Of any numeric or boolean attribute.
  double number(const std::string& object, const char* name) const;
  // In the order in which they were made.
  std::vector<std::string> children(const std::string& group) const;
  Shape shape(const std::string& path) const;

  // `count` rows from `first`. Each must have `row_shape`, not counting a Vector3's own axis.
  template <class T>
  std::vector<T> read(const std::string& path, std::size_t first, std::size_t count,
                      const Shape& row_shape = {}) const {
    require_shape(path, first + count, Element<T>::shape(row_shape));
    std::size_t size = count;
    for (const std::size_t length : row_shape) size *= length;
    std::vector<T> values(size);
    if (size > 0) read(path, Element<T>::number, first, count, values.data());
    return values;
  }

  template <class T>
  std::vector<T> read_all(const std::string& path) const {
    const Shape whole = shape(path);
    return read<T>(path, 0, whole.front());
  }
  // Throws an InputError that names the file and the object.
  [[noreturn]] void refuse(const std::string& path, const std::string& cause) const;

  // For Series: a dataset that grows along a first axis, in shuffled and deflated chunks. A chunk has a
  // `band` of the second axis, if there is one, and the whole of any others.
  Handle create_series(const std::string& path, Number number, const Shape& row_shape, std::size_t chunk_rows,
                       std::size_t band, const std::string& units);
  Handle open_dataset(const std::string& path) const;
  void write_chunk(const Handle& series, std::size_t first_row, std::size_t rows, std::size_t band_start,
                   std::span<const std::uint8_t> deflated);
  std::vector<std::uint8_t> read_chunk(const std::string& path, std::size_t first_row, std::size_t rows,
                                       std::size_t band_start) const;
  std::vector<std::string> all_series() const;
  void shorten(const std::string& series, std::size_t rows);

 private:
  File(std::filesystem::path path, bool writing);

  // Throws if the status is negative, and otherwise returns it.
  std::int64_t checked(std::int64_t status, const std::string& subject) const;
  Handle owned(std::int64_t id, const std::string& subject) const { return Handle(checked(id, subject)); }
  void make_group(const std::string& path);
  Handle create_dataset(const std::string& path, Number number, const Handle& space, const Handle& options,
                        const std::string& units);
  void set(const std::string& object, const char* name, std::int64_t type, const void* value,
           const Shape& shape = {});
  Handle attribute(const std::string& object, const char* name) const;
  void write(const std::string& path, Number number, const Shape& shape, std::size_t first, std::size_t count,
             const void* values, const std::string& units);
  void require_shape(const std::string& path, std::size_t rows, const Shape& row_shape) const;
  void read(const std::string& path, Number number, std::size_t first, std::size_t count, void* values) const;

  std::filesystem::path path_;
  bool writing_, is_unclosed_ = false;
  mutable bool has_failed_ = false;
  Handle file_;
};

}  // namespace bough::hdf5
