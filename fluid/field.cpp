#include "fluid/field.h"

namespace bough {
namespace {

// The ghost cells before a row lie in the padding of the row before; the very first row needs its own.
constexpr int lead_in = padded_row(2);

std::ptrdiff_t row_stride(Extent cells) { return padded_row(cells.nx + 4); }
std::ptrdiff_t plane_stride(Extent cells) { return row_stride(cells) * (cells.ny + 2); }
std::size_t value_count(Extent cells, Halo halo) {
  return lead_in + plane_stride(cells) * (halo.below + cells.nz + halo.above);
}

}  // namespace

Field::Field(Backend backend, Extent cells, Halo halo)
    : cells_(cells), halo_(halo), values_(backend, value_count(cells, halo)) {}

std::size_t Field::bytes_for(Extent cells) { return value_count(cells, {}) * sizeof(float); }

View<float> Field::view_of(const Buffer<float>& values) const {
  const std::ptrdiff_t row = row_stride(cells_);
  const std::ptrdiff_t plane = plane_stride(cells_);
  return {values, lead_in + row + halo_.below * plane, row, plane};
}

Sheet Field::sheet(int axis, int index) const {
  const View<float> all = view();
  const std::array<std::ptrdiff_t, 3> stride{1, all.row, all.plane};
  const auto [a, b] = axes_across(axis);
  return {all.origin + (index * stride[axis] - stride[a] - stride[b]), stride[a], stride[b]};
}

void Field::assign(const std::function<float(Index3)>& value_at) {
  const Buffer<float> host(Backend::cpu, values_.size());
  const View<float> values = view_of(host);
  for (int k = -1; k <= cells_.nz; ++k) {
    for (int j = -1; j <= cells_.ny; ++j) {
      for (int i = -1; i <= cells_.nx; ++i) values(i, j, k) = value_at({i, j, k});
    }
  }
  values_.upload({host.data(), host.size()});
}

// A plane starts with the two ghosts before its first row.
void Field::save_and_load(State& state, Halo beyond) {
  const auto plane = static_cast<std::size_t>(plane_stride(cells_));
  state.part(values_, {lead_in - 2 + plane * (halo_.below - beyond.below),
                       plane * (beyond.below + cells_.nz + beyond.above)});
}

Field Field::copy_to_host() const {
  Field copy(Backend::cpu, cells_, halo_);
  values_.download({copy.values_.data(), values_.size()});
  return copy;
}

}  // namespace bough
