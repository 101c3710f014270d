#pragma once

#include <bit>
#include <numeric>

#include "core/hdf5_file.h"
#include "sim/record/layout.h"

namespace bough {

// Reads a time series of numbers or vectors a frame at a time, unpacking each chunk once if the frames come
// in order.
template <class T>
class FrameReader {
 public:
  // `row_shape` is {} for one value a frame. The file must outlive it.
  FrameReader(const hdf5::File& file, std::string path, hdf5::Shape row_shape, std::size_t frames)
      : file_(file),
        path_(std::move(path)),
        row_shape_(std::move(row_shape)),
        frames_(frames),
        width_(std::reduce(row_shape_.begin(), row_shape_.end(), std::size_t{1}, std::multiplies())),
        block_(
            std::bit_floor(clamp<std::size_t>((1 << 21) / max<std::size_t>(width_, 1), 1, longest_chunk))) {}

  // Valid until the next call.
  std::span<const T> at(std::size_t frame) {
    if (const std::size_t first = frame - frame % block_; values_.empty() || first != first_) {
      values_ = file_.read<T>(path_, first, min(block_, frames_ - first), row_shape_);
      first_ = first;
      for (const T& value : values_) {
        if (!is_finite(value)) file_.refuse(path_, "holds a value that is not a number");
      }
    }
    return std::span(values_).subspan((frame - first_) * width_, width_);
  }

 private:
  static bool is_finite(float value) { return std::isfinite(value); }
  template <class Number>
  static bool is_finite(const Vector3<Number>& value) {
    return std::isfinite(value.x + value.y + value.z);
  }

  const hdf5::File& file_;
  std::string path_;
  hdf5::Shape row_shape_;
  std::size_t frames_, width_, block_, first_ = 0;
  std::vector<T> values_;
};

}  // namespace bough
