#include "core/reduce.h"

namespace bough {
namespace {

// Whole cache lines, so that no two threads write to one.
int row_length(Extent extent) { return (extent.nx + 15) / 16 * 16; }

int workers_for(Backend backend, Extent extent) {
  return backend == Backend::cuda ? 1 : PlaneBatch::scratch_planes(backend, extent.nz);
}

}  // namespace

Sum::Sum(Backend backend, Extent extent, const Ranks& ranks)
    : backend_(backend),
      extent_(extent),
      ranks_(ranks),
      plane_(backend, Extent{extent.nx, extent.ny, 1}.count()),
      row_(backend, extent.nx),
      result_(backend, 1) {}

std::size_t Sum::bytes_for(Extent extent) {
  return sizeof(double) * (extent.nx * (extent.ny + std::size_t{1}) + 1);
}

void Sum::add_up_plane() {
  parallel_for(backend_, {extent_.nx}, AddValues{plane_.data(), row_.data(), extent_.ny, extent_.nx});
  parallel_for(backend_, {1}, AddValues{row_.data(), result_.data(), extent_.nx, 1});
  if (ranks_.is_alone()) return;
  const double total = ranks_.reduce(result(), std::plus{});
  result_.upload({&total, 1});
}

double Sum::result() const {
  double value = 0;
  result_.download({&value, 1});
  return value;
}

Largest::Largest(Backend backend, Extent extent)
    : backend_(backend),
      extent_(extent),
      shares_(extent.nz, workers_for(backend, extent)),
      rows_(backend, bytes_for(backend, extent) / sizeof(float)),
      rows_on_host_(rows_.size()) {}

std::size_t Largest::bytes_for(Backend backend, Extent extent) {
  return sizeof(float) * row_length(extent) * workers_for(backend, extent);
}

View<float> Largest::rows() const { return {rows_, {row_length(extent_)}}; }

float Largest::result() const {
  rows_.download(rows_on_host_);
  float largest = 0;
  for (const float value : rows_on_host_) largest = combine(largest, value);
  return largest;
}

}  // namespace bough
