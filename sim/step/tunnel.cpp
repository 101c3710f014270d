#include "sim/step/tunnel.h"

#include "core/error.h"

namespace bough {
namespace {

Region reach_of_own_trees(const Air& air, const Grid& grid, const Trees& trees) {
  Bounds reach;
  for (std::size_t n = 0; n < trees.size(); ++n)
    include_reach(air, trees[n].tree(), trees[n].copies(), reach);
  return region_around(grid, reach);
}

Region reach_of_trees(const Air& air, Stands stands) {
  const Grid& grid = air.flow.value().grid;
  Bounds reach;
  for (const Stand& stand : stands) include_reach(air, stand.tree, stand.copies, reach);
  if (reach.empty()) reach.include(grid.origin);
  for (int axis = 0; axis < 2; ++axis) {
    if (air.flow.value().sides[2 * std::size_t{1} * axis].kind != SideKind::periodic) continue;
    reach.low[axis] = grid.bounds().low[axis];
    reach.high[axis] = grid.bounds().high[axis];
  }
  return region_around(grid, reach);
}

std::vector<std::size_t> segments_of_each(Stands stands) {
  std::vector<std::size_t> counts;
  for (const Stand& stand : stands) counts.push_back(stand.tree.skeleton.size());
  return counts;
}

std::size_t points_among(const Trees& trees, std::span<const std::size_t> each_copy, Backend backend,
                         bool are_there) {
  std::size_t sum = 0;
  for (std::size_t n = 0; n < trees.size(); ++n)
    sum += (trees[n].backend() == backend) == are_there ? trees.own(n).count * each_copy[n] : 0;
  return sum;
}

// Each rank's own copy of the cells that its trees can reach, and the messages at both ends.
std::size_t bytes_round_trees(const Air& air, Stands stands, Backend backend, const Ranks& ranks) {
  if (ranks.is_alone()) return 0;
  const std::vector<StandPartition> partitions = decompose(stands, backend, ranks);
  std::size_t bytes = 0;
  for (int rank = 0; rank < ranks.count(); ++rank) {
    Bounds reach;
    for (std::size_t n = 0; n < stands.size(); ++n)
      include_reach(air, stands[n].tree, partitions[n].placements(stands[n], partitions[n].parts[rank]),
                    reach);
    if (!reach.empty()) bytes += 3 * PointExchange::bytes_for(region_around(air.flow.value().grid, reach));
  }
  return bytes;
}

// In a light wind the solver could take steps so long that it would miss the sway of a tree that it feels.
double interval_for_sway(Stands stands, const Grid& grid) {
  double interval = 0.5;
  for (const Stand& stand : stands) {
    if (disturbs_air(stand.tree.drag_area(), grid))
      interval = min(interval, max(0.05, 0.2 / stand.tree.frequency));
  }
  return interval;
}

// For a wind that has no grid of its own.
Grid grid_over(const Bounds& bounds, double floor) {
  constexpr double cells_along = 64;
  Grid grid{.cell_size = max(bounds.longest_side(), 0.01) / cells_along};
  Index3 cells;
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] = max(1, static_cast<int>(std::lround(bounds.size()[axis] / grid.cell_size)));
    grid.origin[axis] = bounds.centre()[axis] - cells[axis] * grid.cell_size / 2;
  }
  grid.origin.z = max(grid.origin.z, floor);
  grid.cells = {cells.x, cells.y, cells.z};
  return grid;
}

std::vector<std::size_t> outer_probes(const Air& air) {
  std::vector<std::size_t> outer;
  for (std::size_t n = 0; n < air.probes.size(); ++n) {
    if (!air.flow.value().grid.bounds().contains(air.to_tunnel(air.probes[n].position))) outer.push_back(n);
  }
  return outer;
}

std::vector<Vec3f> places_in(const Grid& grid, const Air& air, std::span<const Probe> probes) {
  std::vector<Vec3f> places;
  for (const Probe& probe : probes)
    places.push_back(grid.in_cells(air.to_tunnel(probe.position)).as<float>());
  return places;
}

std::vector<Probe> probes_among(const Air& air, std::span<const std::size_t> chosen) {
  std::vector<Probe> probes;
  for (const std::size_t n : chosen) probes.push_back(air.probes[n]);
  return probes;
}

Index3 tunnel_in_outer_flow(const Air& air) {
  return (air.outer_flow.value().grid.in_cells(air.flow.value().grid.origin) + Vec3{0.5, 0.5, 0.5}).as<int>();
}

// Each rank has the planes that it has of the tunnel, so the trees' force need not be sent twice.
Partition outer_slabs(const Air& air, Partition slabs) {
  const auto below = static_cast<std::size_t>(tunnel_in_outer_flow(air).z);
  for (Portion& slab : std::span(slabs).subspan(1)) slab.first += below;
  slabs.front().count += below;
  slabs.back().count = air.outer_flow.value().grid.cells.nz - slabs.back().first;
  return slabs;
}

}  // namespace

double Solver::stable_step() const {
  if (!stable_step_) stable_step_ = flow_.stable_step();
  return *stable_step_;
}

void Solver::advance(double interval, const BodyForce* force) {
  for (double remaining = interval; remaining > 1e-9 * interval; ++steps_taken_) {
    const double dt = remaining / max(1.0, std::ceil(remaining / stable_step() - 1e-9));
    flow_.step(dt, force);
    stable_step_.reset();
    remaining -= dt;
  }
}

void Solver::assign(const std::function<Vec3(const Vec3&)>& velocity_at) {
  flow_.assign(velocity_at);
  stable_step_.reset();
}

void Solver::save_and_load(State& state) {
  state(flow_, steps_taken_);
  if (!state.is_loading()) return;
  stable_step_ = flow_.stable_step();  // while the ranks are together
}

StandPoints::StandPoints(const Air& air, const Flow& flow, const Region& region, const Trees& trees,
                         std::vector<std::size_t> each_copy)
    : exchange_(flow, region, points_among(trees, each_copy, flow.backend(), true),
                points_among(trees, each_copy, flow.backend(), false),
                reach_of_own_trees(air, flow.grid(), trees)) {
  PointExchange::Points resident = exchange_.resident();
  PointExchange::Points crossing = exchange_.crossing();
  for (std::size_t n = 0; n < trees.size(); ++n) {
    const bool is_resident = trees[n].backend() == flow.backend();
    const std::size_t count = trees.own(n).count * each_copy[n];
    PointExchange::Points& next = is_resident ? resident : crossing;
    lists_.push_back({std::exchange(next, next.from(count)), count, is_resident});
  }
}

void StandPoints::save_and_load(State& state) {
  for (const auto& [first, count, is_resident] : lists_)
    exchange_.save_and_load(state, first, count, is_resident);
}

OuterFlow::OuterFlow(const Air& air, const Flow& inner)
    : solver_(inner.backend(), air.outer_flow.value(), air.wind, inner.time(), inner.ranks(),
              outer_slabs(air, inner.slabs())),
      first_cell_(tunnel_in_outer_flow(air) +
                  (inner.slab().layers_below - solver_.flow().slab().layers_below) * unit_step(2)),
      probes_(outer_probes(air)),
      points_(solver_.flow(), places_in(solver_.flow().grid(), air, probes_among(air, probes_))) {}

void OuterFlow::advance(double interval, const BodyForce* force) {
  if (force == nullptr) return solver_.advance(interval);
  const BodyForce moved{{force->region.first + first_cell_, force->region.cells}, force->acceleration};
  solver_.advance(interval, &moved);
}

void OuterFlow::read(std::span<Vec3f> probes) {
  const std::span<const Vec3f> samples = points_.sample();
  for (std::size_t n = 0; n < probes_.size(); ++n) probes[probes_[n]] = samples[n];
}

GustGain gust_gain(const Wind& wind, const Grid& grid, const Vec3& carried) {
  const WindSettings& settings = wind.settings();
  return {static_cast<float>(wind.profile_scale(grid.layer_height() / 2)),
          static_cast<float>(wind.history() ? dot(carried, carried) : square(settings.speed)),
          static_cast<float>(3 * square(settings.turbulence_intensity * settings.speed)),
          static_cast<float>(wind.history() ? 0.05 * wind.history()->peak_speed() : 0)};
}

Tunnel::Tunnel(const Air& air, Stands stands, const Trees& trees, Backend backend, double time, double dt)
    : air_(air),
      trees_(trees),
      dt_(dt),
      solver_(backend, air.flow.value(), air.wind, time, trees.ranks()),
      points_(air, flow(), reach_of_trees(air, stands), trees, segments_of_each(stands)),
      probe_points_(flow(), places_in(flow().grid(), air, air.probes)),
      interval_for_sway_(interval_for_sway(stands, flow().grid())),
      probes_(air.probes.size()),
      earlier_probes_(air.probes.size()) {
  if (air.outer_flow) outer_.emplace(air, flow());
  for (std::size_t n = 0; n < trees.size(); ++n)
    loadings_.emplace_back(trees[n].backend(), trees[n].batches());
  for (const auto& [position, ground] : air.probes)
    probe_profiles_.push_back(static_cast<float>(air.wind.profile_scale(max(position.z - ground, 0.0))));
}

std::size_t Tunnel::bytes_for(const Air& air, Stands stands, Backend backend, const Ranks& ranks) {
  const FlowSettings& flow = air.flow.value();
  const Grid& grid = flow.grid;
  return bytes_round_trees(air, stands, backend, ranks) + Flow::bytes_for(backend, grid.cells) +
         PointExchange::bytes_for(reach_of_trees(air, stands)) + PorousDrag::bytes_for(grid, flow.blocks) +
         (flow.land ? ImmersedLand::bytes_for(grid, *flow.land) : 0);
}

void Tunnel::take_air_of(const Tunnel& other) {
  const double speed = air_.wind.settings().speed;
  const double other_speed = other.air_.wind.settings().speed;
  // What lingers in a near calm is no wake of a gale.
  if (speed > 4 * other_speed) return;
  const auto scale = static_cast<float>(speed == other_speed ? 1 : speed / other_speed);
  const Grid& grid = other.flow().grid();
  const WindVolume air =
      VolumeSampler(other.flow().backend(), grid, grid.bounds(), {}, grid.cells.count()).of(other.flow());
  const Vec3 shift = grid.bounds().centre() - flow().grid().bounds().centre();
  solver_.assign(
      [&](const Vec3& place) { return (scale * air.at(place + Vec3{shift.x, shift.y, 0})).as<double>(); });
}

void Tunnel::save_and_load(State& state) {
  state(solver_, points_, interval_for_foliage_, probes_, carried_, sample_time_, outer_);
}

DragPoints Tunnel::drag_points(std::size_t stand, const BatchRange& range) const {
  return {trees_[stand].view(range), points_.of(stand), air_.to_tunnel.as<float>()};
}

void Tunnel::sample() {
  const Grid& grid = flow().grid();
  trees_.for_batches([&](std::size_t stand, const BatchRange& range) {
    const Vec3 origin = air_.to_tunnel(trees_[stand].origin()) - grid.origin;
    range.run(PlaceDragPoints{
        drag_points(stand, range),
        Vec3{origin.x / grid.cell_size, origin.y / grid.cell_size, origin.z / grid.layer_height()}
            .as<float>(),
        static_cast<float>(1 / grid.cell_size), static_cast<float>(1 / grid.layering.aspect)});
  });
  points_.exchange().sample();

  if (const auto& history = air_.wind.history())
    earlier_carried_ = std::exchange(carried_, history->horizontal_at(flow().time()));
  const GustGain gain = gust_gain(air_.wind, grid, carried_);
  trees_.for_batches([&](std::size_t stand, const BatchRange& range) {
    range.run(TakeSamples{drag_points(stand, range), gain, loadings_[stand].data()});
  });
  std::swap(earlier_probes_, probes_);
  std::ranges::copy(probe_points_.sample(), probes_.begin());
  if (outer_) outer_->read(probes_);
  earlier_time_ = std::exchange(sample_time_, flow().time());
  solver_.stable_step();
  limit_loading();
}

// Leaning on the last wind holds only up to a loading of about ten, so the interval gives way long before.
void Tunnel::limit_loading() {
  constexpr double wanted = 2;
  constexpr double unstable = 30;
  double loading = 0;
  for (const Buffer<Lanes<float>>& stand : loadings_) {
    for (const Lanes<float>& batch : stand.read(0, stand.size(), loadings_on_host_)) {
      for (int lane = 0; lane < lane_count; ++lane) loading = max<double>(loading, batch.get(lane));
    }
  }
  loading = flow().ranks().reduce(loading, std::ranges::max);
  const double interval = sample_time_ - earlier_time_;
  if (loading > unstable && interval < 1.5 * dt_) {
    throw Divergence(
        "the foliage stops a cell's air many times over in one step. Lower run.dt or tree.leaf_area");
  }
  if (steps_taken() == 0) return;  // Nothing is known of the first interval, so that is as short as can be.
  interval_for_foliage_ = loading > 0 ? interval * wanted / loading : std::numeric_limits<double>::infinity();
}

void Tunnel::push_back(double interval) {
  const Grid& grid = flow().grid();
  const auto per_mass = static_cast<float>(1 / (air_.density * square(grid.cell_size) * grid.layer_height()));
  trees_.for_batches([&](std::size_t stand, const BatchRange& range) {
    range.run(HandOverDrag{drag_points(stand, range), per_mass, static_cast<float>(1 / interval)});
  });
  points_.exchange().spread();
  pushed_ = true;
}

void Tunnel::advance(double interval) {
  const BodyForce* force = pushed_ ? &points_.exchange().force() : nullptr;
  solver_.advance(interval, force);
  if (outer_) outer_->advance(interval, force);
}

Vec3f Tunnel::probe(std::size_t index, double time, const Vec3f& ambient) const {
  const auto back = static_cast<float>(part_way_back(time));
  const Vec3f resolved = probes_[index] + back * (earlier_probes_[index] - probes_[index]);
  return air_.to_tunnel.inverse().as<float>()(resolved) +
         gust_gain(air_.wind, flow().grid(), carried_at(time))(resolved, probe_profiles_[index]) * ambient;
}

void Tunnel::add_resolved(std::span<const Probe> points, std::span<Vec3> winds) const {
  const Grid& grid = flow().grid();
  FlowProbes probes(flow(), places_in(grid, air_, points));
  const std::span<const Vec3f> samples = probes.sample();
  const GustGain gain = gust_gain(air_.wind, grid, carried_);
  for (std::size_t n = 0; n < points.size(); ++n) {
    const double profile = air_.wind.profile_scale(max(points[n].position.z - points[n].ground, 0.0));
    winds[n] = air_.to_tunnel.inverse()(samples[n].as<double>()) +
               double{gain(samples[n], static_cast<float>(profile))} * winds[n];
  }
}

Vec3 Tunnel::carried_at(double time) const {
  return carried_ + part_way_back(time) * (earlier_carried_ - carried_);
}

// From 0 at the last sample to 1 at the one before.
double Tunnel::part_way_back(double time) const {
  return time < sample_time_ - 1e-9 ? (sample_time_ - time) / (sample_time_ - earlier_time_) : 0;
}

AirSampler::AirSampler(const Air& air, Backend backend, const Bounds& bounds, std::optional<double> floor,
                       std::int64_t most_cells)
    : source_(air.flow ? air.flow->grid : grid_over(bounds, floor.value_or(0))),
      sampler_(air.flow ? backend : Backend::cpu, source_, bounds, air.to_tunnel.inverse(), most_cells) {
  if (!air.flow) undisturbed_.emplace(Backend::cpu, air.wind, floor ? source_.on_floor() : source_);
}

WindVolume AirSampler::at(double time, const Flow* flow) {
  return undisturbed_ ? sampler_.of(undisturbed_->at(time)) : sampler_.of(*flow);
}

}  // namespace bough
