// Chunks are packed here rather than by HDF5's filters: the format is the same, and libdeflate is several
// times faster than zlib.

#include "sim/record/series.h"

#include <libdeflate.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/cpu.h"

namespace bough {
namespace {

void round_away_last_bytes(std::span<std::uint8_t> floats) {
  for (std::size_t at = 0; at < floats.size(); at += sizeof(float)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &floats[at], sizeof bits);
    bits = (bits + 0x80U) & ~0xffU;
    std::memcpy(&floats[at], &bits, sizeof bits);
  }
}

// All the first bytes of the numbers, then all their second bytes, and so on.
template <std::size_t Bytes>
void shuffle(std::span<const std::uint8_t> numbers, std::span<std::uint8_t> planes) {
  const std::size_t count = numbers.size() / Bytes;
  const std::size_t plane = planes.size() / Bytes;
#pragma omp simd
  for (std::size_t n = 0; n < count; ++n) {
    for (std::size_t byte = 0; byte < Bytes; ++byte) planes[byte * plane + n] = numbers[n * Bytes + byte];
  }
}

}  // namespace

TimeSeries::TimeSeries(hdf5::File& file, std::size_t chunk_frames)
    : file_(file), chunk_frames_(chunk_frames) {}

TimeSeries::Dataset& TimeSeries::add(const std::string& path, hdf5::Number number,
                                     const hdf5::Shape& row_shape, const std::string& units,
                                     Precision precision) {
  Dataset& dataset = datasets_.emplace_back();
  dataset.path_ = path;
  dataset.handle_ = file_.create_series(path, number, row_shape, chunk_frames_, units);
  dataset.precision_ = precision;
  dataset.number_bytes_ = number == hdf5::Number::float64 ? 8 : 4;
  dataset.row_bytes_ = dataset.number_bytes_;
  for (const std::size_t length : row_shape) dataset.row_bytes_ *= length;

  const std::size_t chunk_bytes = chunk_frames_ * dataset.row_bytes_;
  dataset.deflated_.resize(libdeflate_zlib_compress_bound(nullptr, chunk_bytes));
  largest_first_.insert(
      std::ranges::upper_bound(largest_first_, dataset.row_bytes_, std::greater{}, &Dataset::row_bytes_),
      &dataset);
  if (std::ssize(packers_) < cpu::thread_count()) {
    packers_.push_back({{libdeflate_alloc_compressor(1), libdeflate_free_compressor}});
    if (!packers_.back().compressor) throw std::bad_alloc();
  }
  // So that packing, which must not throw, allocates nothing.
  for (Packer& packer : packers_) packer.shuffled.reserve(chunk_frames_ * largest_first_.front()->row_bytes_);
  return dataset;
}

void TimeSeries::commit(std::size_t frames) {
  committed_ = frames;
  while (committed_ - written_ >= chunk_frames_) write_chunks(chunk_frames_);
}

void TimeSeries::flush() {
  if (committed_ > flushed_) write_chunks(committed_ - written_);
}

void TimeSeries::close() {
  for (Dataset& dataset : datasets_) dataset.handle_ = hdf5::Handle();
}

void TimeSeries::reopen() {
  for (Dataset& dataset : datasets_) dataset.handle_ = file_.open_dataset(dataset.path_);
}

void TimeSeries::save_and_load(State& state) {
  state(committed_, written_);
  for (Dataset& dataset : datasets_) state.list(dataset.waiting_);
}

void TimeSeries::copy_chunks_of(const hdf5::File& earlier) {
  for (const Dataset& dataset : datasets_) {
    for (std::size_t first = 0; first < written_; first += chunk_frames_) {
      file_.write_chunk(dataset.handle_, first, chunk_frames_,
                        earlier.read_chunk(dataset.path_, first, chunk_frames_));
    }
  }
  flushed_ = written_;
}

void TimeSeries::write_chunks(std::size_t rows) {
  std::atomic<std::size_t> next = 0;
  cpu::share_out(std::ssize(packers_), cpu::thread_count(), [&](cpu::Share share) {
    for (std::size_t n = next++; n < largest_first_.size(); n = next++)
      pack(*largest_first_[n], rows, packers_[share.begin]);
  });
  const auto write = [&](const Dataset& dataset) {
    file_.write_chunk(dataset.handle_, written_, rows,
                      std::span(dataset.deflated_).first(dataset.deflated_bytes_));
  };
  std::for_each(datasets_.begin() + 1, datasets_.end(), write);
  file_.flush();
  write(datasets_.front());
  file_.flush();
  flushed_ = written_ + rows;
  if (rows == chunk_frames_) written_ = flushed_;
}

void TimeSeries::pack(Dataset& dataset, std::size_t rows, Packer& packer) const {
  if (dataset.row_bytes_ == 0) return;
  const std::span<std::uint8_t> numbers = std::span(dataset.waiting_).first(rows * dataset.row_bytes_);
  if (dataset.precision_ == Precision::rounded) round_away_last_bytes(numbers);
  packer.shuffled.assign(chunk_frames_ * dataset.row_bytes_, 0);
  (dataset.number_bytes_ == 8 ? shuffle<8> : shuffle<4>)(numbers, packer.shuffled);
  if (rows == chunk_frames_)
    dataset.waiting_.erase(dataset.waiting_.begin(), dataset.waiting_.begin() + std::ssize(numbers));
  dataset.deflated_bytes_ = libdeflate_zlib_compress(
      static_cast<libdeflate_compressor*>(packer.compressor.get()), packer.shuffled.data(),
      packer.shuffled.size(), dataset.deflated_.data(), dataset.deflated_.size());
}

}  // namespace bough
