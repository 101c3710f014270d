#include "fluid/point_exchange.h"

#include <tuple>

namespace bough {
namespace {

Index3 last_cell(Extent cells) { return {cells.nx - 1, cells.ny - 1, cells.nz - 1}; }

// All channels, one above the other, with room in each row for a Footprint's spare node.
Extent stored_extent(Extent cells) {
  return {cells.nx + Footprint::row_width - 3, cells.ny, point_channels * cells.nz};
}

Region whole_along_periods(const Flow& flow, Region region) {
  const Extent cells = flow.grid().cells;
  if (flow.periodic(0)) std::tie(region.first.x, region.cells.nx) = std::pair(0, cells.nx);
  if (flow.periodic(1)) std::tie(region.first.y, region.cells.ny) = std::pair(0, cells.ny);
  return region;
}

PointsOnGrid::Nodes nodes_of(const Flow& flow, int channel, const Index3& first, const Index3& last) {
  const auto line = [&](int axis) {
    return NodeLine(first[axis], last[axis], channel == axis, axis < 2 && flow.periodic(axis));
  };
  return {line(0), line(1), line(2)};
}

// The CPU keeps each of the groups on one thread.
template <class Kernel>
void run_in_groups(Backend backend, int groups, int batches_each, const Kernel& kernel) {
  constexpr int fewest_to_share = 64;  // batches
  if (groups * batches_each == 0) return;
  if (backend == Backend::cuda) return BatchRange{backend, 0, groups * batches_each}.run(kernel);
  const KernelTimer::Launch launch(backend, typeid(Kernel));
  cpu::share_out(groups, groups * batches_each < fewest_to_share ? 1 : cpu::thread_count(),
                 [&](cpu::Share share) {
                   BatchRange{backend, static_cast<int>(share.begin) * batches_each,
                              static_cast<int>(share.end - share.begin) * batches_each}
                       .run(kernel);
                 });
}

}  // namespace

PointExchange::PointExchange(const Flow& flow, const Region& region, std::size_t resident,
                             std::size_t crossing)
    : flow_(flow),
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
  SampleAtPoints kernel{{{}, places_.data(), static_cast<int>(places_.size())}, {}, values_.data()};
  for (int c = 0; c < 3; ++c) {
    // A period's last face is its first.
    const Index3 far_face = flow_.periodic(c) ? Index3{} : unit_step(c);
    kernel.points.nodes[c] = nodes_of(flow_, c, {}, last_cell(flow_.grid().cells) + far_face);
    kernel.values[c] = flow_.velocity()[c].view();
  }
  kernel.points.nodes[3] = nodes_of(flow_, 3, force_.region.first, last_cell(force_.region.cells));
  kernel.values[3] = channel_of(spread_, 3);
  const std::size_t resident = places_.size() - host_places_.size();
  places_.upload(host_places_, resident);
  run_in_groups(flow_.backend(), kernel.points.batches(), 1, kernel);
  values_.download(host_values_, resident);
}

// With each channel on one thread, the CPU needs no atomics.
void PointExchange::spread(std::size_t spare) {
  const auto& [first, cells] = force_.region;
  SpreadFromPoints kernel{{{}, places_.data(), static_cast<int>(places_.size() - spare)}, {}, values_.data()};
  for (int c = 0; c < point_channels; ++c) {
    kernel.points.nodes[c] = nodes_of(flow_, c, first, last_cell(cells));
    kernel.sums[c] = channel_of(sums_, c);
  }
  values_.upload(std::span(host_values_).first(host_values_.size() - spare),
                 values_.size() - host_values_.size());
  run_in_groups(flow_.backend(), point_channels, kernel.points.batches(), kernel);
  parallel_for(flow_.backend(), {cells.nx, cells.ny, point_channels * cells.nz},
               CollectSums{channel_of(sums_, 0), channel_of(spread_, 0)});
}

}  // namespace bough
