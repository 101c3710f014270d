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

// All the first bytes of a chunk's numbers, then all their second bytes, and so on. These are those from
// `first`.
template <std::size_t Bytes>
void shuffle(std::span<const std::uint8_t> numbers, std::span<std::uint8_t> planes, std::size_t first) {
  const std::size_t count = numbers.size() / Bytes;
  const std::size_t plane = planes.size() / Bytes;
#pragma omp simd
  for (std::size_t n = 0; n < count; ++n) {
    for (std::size_t byte = 0; byte < Bytes; ++byte)
      planes[byte * plane + first + n] = numbers[n * Bytes + byte];
  }
}

std::size_t divided_up(std::size_t total, std::size_t each) { return (total + each - 1) / each; }

}  // namespace

TimeSeries::TimeSeries(hdf5::File& file, std::size_t chunk_frames)
    : file_(file), chunk_frames_(chunk_frames) {}

TimeSeries::Dataset& TimeSeries::add(const std::string& path, hdf5::Number number,
                                     const hdf5::Shape& row_shape, const std::string& units,
                                     Precision precision) {
  constexpr std::size_t wanted_chunk_bytes = 1 << 18;
  Dataset& dataset = datasets_.emplace_back();
  dataset.path_ = path;
  dataset.precision_ = precision;
  dataset.number_bytes_ = number == hdf5::Number::float64 ? 8 : 4;
  dataset.row_bytes_ = dataset.number_bytes_;
  for (const std::size_t length : row_shape) dataset.row_bytes_ *= length;

  const std::size_t items = row_shape.empty() ? 1 : max<std::size_t>(row_shape.front(), 1);
  const std::size_t item_bytes = dataset.row_bytes_ / items;
  const std::size_t width = divided_up(items, 1 + chunk_frames_ * dataset.row_bytes_ / wanted_chunk_bytes);
  dataset.handle_ = file_.create_series(path, number, row_shape, chunk_frames_, width, units);
  for (std::size_t start = 0; start < items; start += width) {
    Band& band = bands_.emplace_back(Band{&dataset,
                                          start,
                                          {start * item_bytes, min(width, items - start) * item_bytes},
                                          chunk_frames_ * width * item_bytes});
    band.deflated.resize(libdeflate_zlib_compress_bound(nullptr, band.chunk_bytes));
    largest_first_.insert(
        std::ranges::upper_bound(largest_first_, band.chunk_bytes, std::greater{}, &Band::chunk_bytes),
        &band);
    if (std::ssize(packers_) >= cpu::thread_count()) continue;
    packers_.push_back({{libdeflate_alloc_compressor(1), libdeflate_free_compressor}});
    if (!packers_.back().compressor) throw std::bad_alloc();
  }
  // So that packing, which must not throw, allocates nothing.
  for (Packer& packer : packers_) packer.shuffled.reserve(largest_first_.front()->chunk_bytes);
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
  for (std::size_t first = 0; first < written_; first += chunk_frames_) {
    for (const Band& band : bands_) {
      file_.write_chunk(band.dataset->handle_, first, chunk_frames_, band.start,
                        earlier.read_chunk(band.dataset->path_, first, chunk_frames_, band.start));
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
  for (const bool is_first : {false, true}) {
    for (const Band& band : bands_) {
      if ((band.dataset == &datasets_.front()) != is_first) continue;
      file_.write_chunk(band.dataset->handle_, written_, rows, band.start,
                        std::span(band.deflated).first(band.deflated_bytes));
    }
    file_.flush();
  }
  flushed_ = written_ + rows;
  if (rows < chunk_frames_) return;
  written_ = flushed_;
  for (Dataset& dataset : datasets_) {
    std::vector<std::uint8_t>& waiting = dataset.waiting_;
    waiting.erase(waiting.begin(), waiting.begin() + static_cast<std::ptrdiff_t>(rows * dataset.row_bytes_));
  }
}

void TimeSeries::pack(Band& band, std::size_t rows, Packer& packer) const {
  Dataset& dataset = *band.dataset;
  if (dataset.row_bytes_ == 0) return;
  const std::size_t in_row = band.chunk_bytes / chunk_frames_ / dataset.number_bytes_;
  packer.shuffled.assign(band.chunk_bytes, 0);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<std::uint8_t> numbers =
        band.bytes.of(std::span(dataset.waiting_).subspan(row * dataset.row_bytes_));
    if (dataset.precision_ == Precision::rounded) round_away_last_bytes(numbers);
    (dataset.number_bytes_ == 8 ? shuffle<8> : shuffle<4>)(numbers, packer.shuffled, row * in_row);
  }
  band.deflated_bytes = libdeflate_zlib_compress(static_cast<libdeflate_compressor*>(packer.compressor.get()),
                                                 packer.shuffled.data(), packer.shuffled.size(),
                                                 band.deflated.data(), band.deflated.size());
}

}  // namespace bough
