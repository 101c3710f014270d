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

// The velocity's nodes, for faces that are stored from the cell `first` on.
void read_faces(const Flow& flow, const Region& cells, const VelocityView& faces, const Index3& first,
                SampleAtPoints& kernel) {
  for (int c = 0; c < 3; ++c) {
    // A period's last face is its first.
    const Index3 far_face = flow.periodic(c) ? Index3{} : unit_step(c);
    kernel.points.nodes[c] = nodes_of(flow, c, cells.first, last_cell(cells.cells) + far_face);
    kernel.values[c] = faces[c].from(cells.first - first);
  }
}

}  // namespace

template <class T>
PointExchange::Channels<T>::Channels(Backend backend, const Region& cells)
    : region(cells), values(backend, stored_extent(cells.cells).count()) {
  for (int c = 0; c < point_channels; ++c)
    views[c] = View<T>(values, stored_extent(cells.cells)).from({0, 0, c * cells.cells.nz});
}

PointExchange::PointExchange(const Flow& flow, const Region& region, std::size_t resident,
                             std::size_t crossing, const Region& own)
    : flow_(flow),
      host_places_(crossing),
      host_values_(crossing),
      places_(flow.backend(), resident + crossing),
      values_(flow.backend(), resident + crossing),
      sums_(flow.backend(), overlap(whole_along_periods(flow, region),
                                    {{0, 0, flow.slab().layers_below}, flow.slab().cells})),
      spread_(flow.backend(), sums_.region),
      force_{{spread_.region.first - flow.slab().layers_below * unit_step(2), spread_.region.cells},
             {spread_.views[0], spread_.views[1], spread_.views[2]}} {
  const Backend backend = flow.backend();
  const Ranks& ranks = flow.ranks();
  if (ranks.is_alone()) return;
  const Region cells = whole_along_periods(flow, own);
  const Region faces{cells.first, {cells.cells.nx + 1, cells.cells.ny + 1, cells.cells.nz + 1}};
  const Region pushed = overlap(cells, whole_along_periods(flow, region));
  near_.emplace(Surroundings{cells,
                             {backend, faces},
                             {backend, pushed},
                             {backend, ranks, flow.held(), faces, 3},
                             {backend, ranks, spread_.region, pushed, 1},
                             {backend, ranks, pushed, sums_.region, point_channels}});
}

std::size_t PointExchange::bytes_for(const Region& region) {
  return stored_extent(region.cells).count() * (sizeof(std::int64_t) + sizeof(float));
}

void PointExchange::sample() {
  SampleAtPoints kernel{{{}, places_.data(), static_cast<int>(places_.size())}, {}, values_.data()};
  if (near_) {
    const auto& [region, values, air] = near_->air;
    near_->velocity.run({flow_.velocity().view(), flow_.slab().layers_below * unit_step(2)},
                        {std::span(air).first(3), region.first});
    near_->scalar.run({std::span(spread_.views).last(1), spread_.region.first},
                      {std::span(air).last(1), region.first});
    read_faces(flow_, near_->cells, {air[0], air[1], air[2]}, region.first, kernel);
  } else {
    read_faces(flow_, {{}, flow_.grid().cells}, flow_.velocity().view(), {}, kernel);
  }
  const Region& scalar = near_ ? near_->cells : spread_.region;
  kernel.points.nodes[3] = nodes_of(flow_, 3, scalar.first, last_cell(scalar.cells));
  kernel.values[3] = (near_ ? near_->air : spread_).views[3];
  const std::size_t resident = places_.size() - host_places_.size();
  places_.upload(host_places_, resident);
  run_in_groups(flow_.backend(), kernel.points.batches(), 1, kernel);
  values_.download(host_values_, resident);
}

// With each channel on one thread, the CPU needs no atomics.
void PointExchange::spread() {
  Channels<std::int64_t>& own = near_ ? near_->sums : sums_;
  SpreadFromPoints kernel{{{}, places_.data(), static_cast<int>(places_.size())}, own.views, values_.data()};
  for (int c = 0; c < point_channels; ++c)
    kernel.points.nodes[c] = nodes_of(flow_, c, own.region.first, last_cell(own.region.cells));
  values_.upload(host_values_, values_.size() - host_values_.size());
  run_in_groups(flow_.backend(), point_channels, kernel.points.batches(), kernel);
  if (near_) {
    near_->forces.run({own.views, own.region.first}, {sums_.views, sums_.region.first});
    own.values.zero();
  }
  const auto [nx, ny, nz] = sums_.region.cells;
  parallel_for(flow_.backend(), {nx, ny, point_channels * nz}, CollectSums{sums_.views[0], spread_.views[0]});
}

void PointExchange::save_and_load(State& state, const Points& first, std::size_t count, bool are_resident) {
  if (are_resident) {
    const Portion own{static_cast<std::size_t>(first.places - places_.data()), count};
    state.part(places_, own);
    return state.part(values_, own);
  }
  state.parts(std::span(first.places, count), std::span(first.values, count));
  if (state.is_loading()) places_.upload(host_places_, places_.size() - host_places_.size());
}

FlowProbes::FlowProbes(const Flow& flow, const std::vector<Vec3f>& places)
    : flow_(flow),
      places_(flow.backend(), places),
      values_(flow.backend(), places.size()),
      shared_(3 * places.size()),
      velocities_(places.size()) {
  std::vector<std::vector<std::pair<std::size_t, int>>> by_rank(flow.ranks().count());
  for (std::size_t n = 0; n < places.size(); ++n) {
    for (int c = 0; c < 3; ++c) {
      const int middle = NodeLine(0, flow.grid().cells.nz - 1, c == 2, false).at(places[n].z).node.y;
      by_rank[owner_of(flow.slabs(), middle)].emplace_back(n, c);
    }
  }
  for (const auto& own : by_rank) {
    readings_of_ranks_.push_back({readings_.size(), own.size()});
    readings_.insert(readings_.end(), own.begin(), own.end());
  }
  values_on_host_.resize(places.size());
}

std::span<const Vec3f> FlowProbes::sample() {
  if (velocities_.empty()) return {};
  const Grid& slab = flow_.slab();
  // The halo's planes count, but not the ghosts under the floor or over the top.
  const int below = min(slab.layers_below, 1);
  const Region cells{{0, 0, slab.layers_below - below},
                     {slab.cells.nx, slab.cells.ny, below + slab.cells.nz + min(slab.layers_above, 1)}};
  SampleAtPoints kernel{{{}, places_.data(), static_cast<int>(places_.size())}, {}, values_.data()};
  read_faces(flow_, cells, flow_.velocity().view(), slab.layers_below * unit_step(2), kernel);
  kernel.points.nodes[2].z = NodeLine(cells.first.z, below + slab.cells.nz, true, false);
  kernel.points.nodes[3] = kernel.points.nodes[0];  // unused
  kernel.values[3] = kernel.values[0];
  run_in_groups(flow_.backend(), kernel.points.batches(), 1, kernel);
  values_.download(values_on_host_);
  for (std::size_t n = 0; n < readings_.size(); ++n)
    shared_[n] = values_on_host_[readings_[n].first][readings_[n].second];
  flow_.ranks().share(std::span(shared_), readings_of_ranks_);
  for (std::size_t n = 0; n < readings_.size(); ++n)
    velocities_[readings_[n].first][readings_[n].second] = shared_[n];
  return velocities_;
}

}  // namespace bough
