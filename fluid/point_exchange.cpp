#include "fluid/point_exchange.h"

#include <tuple>

namespace bough {
namespace {

Index3 last_cell(Extent cells) { return {cells.nx - 1, cells.ny - 1, cells.nz - 1}; }

// All channels, one above the other, with room in each row for a SplineRow that starts at its last cell.
Extent stored_extent(Extent cells) {
  return {cells.nx + SplineRow::width - 1, cells.ny, point_channels * cells.nz};
}

Region whole_along_periods(const Flow& flow, Region region) {
  const Extent cells = flow.grid().cells;
  if (flow.periodic(0)) std::tie(region.first.x, region.cells.nx) = std::pair(0, cells.nx);
  if (flow.periodic(1)) std::tie(region.first.y, region.cells.ny) = std::pair(0, cells.ny);
  return region;
}

}  // namespace

PointExchange::PointExchange(const Flow& flow, const Region& region, std::size_t resident,
                             std::size_t crossing)
    : flow_(flow),
      wraps_{flow.periodic(0), flow.periodic(1)},
      force_{whole_along_periods(flow, region), {}},
      host_places_(crossing),
      host_values_(crossing),
      places_(flow.backend(), resident + crossing),
      values_(flow.backend(), resident + crossing),
      sums_(flow.backend(), stored_extent(force_.region.cells).count()),
      spread_(flow.backend(), sums_.size()) {
  for (int c = 0; c < 3; ++c) force_.acceleration[c] = channel_of(spread_, c);
}

std::size_t PointExchange::bytes_for(const Region& region) {
  return stored_extent(region.cells).count() * (sizeof(std::int64_t) + sizeof(float));
}

template <class T>
View<T> PointExchange::channel_of(const Buffer<T>& buffer, int channel) const {
  const Extent all = stored_extent(force_.region.cells);
  return {buffer, channel * all.count() / point_channels, all.nx, std::ptrdiff_t{all.nx} * all.ny};
}

void PointExchange::sample() {
  SampleAtPoints kernel{{}, places_.data(), values_.data(), wraps_};
  for (int c = 0; c < 3; ++c) {
    // A period's last face is its first.
    const Index3 far_face = flow_.periodic(c) ? Index3{} : unit_step(c);
    kernel.channels[c] = {flow_.velocity()[c].view(), {}, last_cell(flow_.grid().cells) + far_face};
  }
  kernel.channels[3] = {channel_of(spread_, 3), force_.region.first.as<float>(),
                        last_cell(force_.region.cells)};
  const std::size_t resident = places_.size() - host_places_.size();
  places_.upload(host_places_, resident);
  parallel_for(flow_.backend(), {static_cast<int>(places_.size()), point_channels}, kernel);
  values_.download(host_values_, resident);
}

void PointExchange::spread(std::size_t spare) {
  const auto& [first, cells] = force_.region;
  SpreadFromPoints kernel{{}, first.as<float>(), last_cell(cells), places_.data(), values_.data(), wraps_};
  for (int c = 0; c < point_channels; ++c) kernel.sums[c] = channel_of(sums_, c);
  values_.upload(std::span(host_values_).first(host_values_.size() - spare),
                 values_.size() - host_values_.size());
  scatter(flow_.backend(), static_cast<int>(places_.size() - spare), point_channels, kernel);
  parallel_for(flow_.backend(), {cells.nx, cells.ny, point_channels * cells.nz},
               CollectSums{channel_of(sums_, 0), channel_of(spread_, 0)});
}

}  // namespace bough
