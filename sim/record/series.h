#pragma once

#include <bit>
#include <deque>
#include <memory>
#include <numeric>

#include "core/hdf5_file.h"
#include "core/state.h"
#include "sim/record/layout.h"

namespace bough {

// Datasets that gain one row for each frame. Rows wait in memory until a chunk is full. The first dataset
// grows only once the others' rows are on the disk, so its length always counts whole frames.
class TimeSeries {
 public:
  enum class Precision : std::uint8_t {
    full,
    rounded,  // floats keep 16 of their 24 bits, and the file is a third smaller
  };

  class Dataset {
   public:
    template <class T>
    void append(std::span<const T> row) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(row.data());
      waiting_.insert(waiting_.end(), bytes, bytes + row.size_bytes());
    }
    // Room for a row, which is valid until more is added.
    template <class T>
    std::span<T> extend(std::size_t count) {
      waiting_.resize(waiting_.size() + count * sizeof(T));
      return {reinterpret_cast<T*>(waiting_.data() + waiting_.size()) - count, count};
    }
    template <class T>
    void append_one(const T& value) {
      append(std::span(&value, 1));
    }

   private:
    friend TimeSeries;
    std::string path_;
    hdf5::Handle handle_;
    std::size_t number_bytes_ = 0, row_bytes_ = 0;
    Precision precision_ = Precision::full;
    std::vector<std::uint8_t> waiting_;
  };

  TimeSeries(hdf5::File& file, std::size_t chunk_frames);

  // A dataset whose rows are `row_shape` of T. The reference lasts as long as this object.
  template <class T>
  Dataset& add(const std::string& path, const hdf5::Shape& row_shape, const std::string& units,
               Precision precision = Precision::full) {
    return add(path, hdf5::Element<T>::number, hdf5::Element<T>::shape(row_shape), units, precision);
  }

  // Says that every dataset has its first `frames` rows, and writes the chunks that they fill.
  void commit(std::size_t frames);
  // Writes the rest of the committed rows. Their chunk is written anew if more follow, which wastes its room.
  void flush();
  // Lets go of the datasets, so that the file can close; and takes them again.
  void close();
  void reopen();
  std::size_t frames() const { return committed_; }

  // The rows that wait are state. After loading it, the chunks before those must be copied.
  void save_and_load(State& state);
  void copy_chunks_of(const hdf5::File& earlier);

 private:
  // A part of each of a dataset's rows, such as some of a stand's trees, which has chunks of its own. So
  // threads share the packing of a large stand, and a reader of one tree unpacks few others.
  struct Band {
    Dataset* dataset;
    std::size_t start;        // along the rows' first axis
    Portion bytes;            // of a row
    std::size_t chunk_bytes;  // the last band may not fill its chunks
    std::vector<std::uint8_t> deflated;
    std::size_t deflated_bytes = 0;
  };

  // One thread's tools.
  struct Packer {
    std::shared_ptr<void> compressor;
    std::vector<std::uint8_t> shuffled;
  };

  Dataset& add(const std::string& path, hdf5::Number number, const hdf5::Shape& row_shape,
               const std::string& units, Precision precision);
  void write_chunks(std::size_t rows);
  void pack(Band& band, std::size_t rows, Packer& packer) const;

  hdf5::File& file_;
  std::size_t chunk_frames_;
  std::size_t committed_ = 0, flushed_ = 0;
  std::size_t written_ = 0;  // in full chunks
  std::deque<Dataset> datasets_;
  std::deque<Band> bands_;
  std::vector<Band*> largest_first_;
  std::vector<Packer> packers_;
};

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
