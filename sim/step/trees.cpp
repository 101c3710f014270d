#include "sim/step/trees.h"

#include <algorithm>

namespace bough {
namespace {

constexpr double spacings_in_gust = 3;  // of the shortest that a lattice holds

struct LatticePlan {
  Bounds bounds;  // m in the tunnel's axes, with z from the ground
  double spacing;
  Backend backend;

  double nodes() const {
    const Vec3 counts = bounds.size() / spacing + Vec3{2, 2, 2};
    return counts.x * counts.y * counts.z;
  }
};

// m: its height or its width, whichever way it faces, at the mean of its copies' scales.
double size_of(const Stand& stand) {
  double size = 0;
  for (const Cylinder& segment : stand.tree.skeleton)
    size = max(size, max(segment.end.z, 2 * std::hypot(segment.end.x, segment.end.y)));
  double scale = 0;
  for (const Placement& copy : stand.copies) scale += copy.scale / static_cast<double>(stand.copies.size());
  return scale * size;
}

// It holds gusts down to about a thirteenth of a tree's size, or a fifth if its twigs were coarsened away.
// Spacings go in steps of a third of an octave, so that like stands can share a lattice.
LatticePlan lattice_for(const Stand& stand, const Air& air, Backend backend) {
  const WindSettings& wind = air.wind.settings();
  const double size = size_of(stand);
  // No finer than the shortest gust of the spectrum needs, nor than one that takes two readings to pass.
  const double travel = wind.convection_speed * AmbientWind::longest_interval;
  const double least = max(wind.length_scale / 384, 2 * travel / spacings_in_gust);
  const double wanted = max(size / (stand.uncoarsened ? 15 : 40), least);
  const auto [low, high] = bounds_over_ground(stand, air.to_tunnel);
  // Bent by the wind, it reaches furthest downwind.
  LatticePlan plan{{low - size * Vec3{0.2, 0.2, 0.2},
                    high + Vec3{0.5 * size + max(least, travel), 0.2 * size, 0.2 * size}},
                   0,
                   backend_for(stand, backend)};
  plan.bounds.low.z = max(plan.bounds.low.z, 0.0);
  const double most_nodes = min(1e6 + 8 * static_cast<double>(stand.segments()), 8e6);
  for (double step = std::round(3 * std::log2(wanted)); plan.spacing == 0 || plan.nodes() > most_nodes;
       ++step)
    plan.spacing = std::exp2(step / 3);
  return plan;
}

// Returns its place among `plans`, where it joins one if that saves nodes.
std::size_t share_or_add(const LatticePlan& plan, std::vector<LatticePlan>& plans) {
  for (std::size_t n = 0; n < plans.size(); ++n) {
    LatticePlan both = plans[n];
    both.bounds.include(plan.bounds);
    if (both.spacing != plan.spacing || both.backend != plan.backend ||
        both.nodes() > plans[n].nodes() + plan.nodes())
      continue;
    plans[n] = both;
    return n;
  }
  plans.push_back(plan);
  return plans.size() - 1;
}

}  // namespace

// A fallen tree could lie anywhere within its own size of where it stood.
void include_reach(const Air& air, const Tree& tree, std::span<const Placement> copies, Bounds& reach) {
  double radius = 0;
  for (const Cylinder& cylinder : tree.skeleton) radius = max(radius, norm(cylinder.end));
  for (const Placement& copy : copies) {
    const Vec3 base = air.to_tunnel(copy.base);
    reach.include({base - copy.scale * radius * Vec3{1, 1, 1}, base + copy.scale * radius * Vec3{1, 1, 1}});
  }
}

Trees::Trees(Stands stands, double dt, double air_density, Backend backend, const DamageSection& damage,
             const Ranks& ranks)
    : ranks_(ranks), partitions_(decompose(stands, backend, ranks)) {
  stands_.reserve(stands.size());
  for (const Stand& stand : stands) {
    const CrownShape& crown = crowns_.emplace_back(damage.contact ? crown_shape(stand.tree) : CrownShape{});
    const StandPartition& partition = partitions_[stands_.size()];
    const StandDynamics& own =
        stands_.emplace_back(stand.tree, partition.placements(stand, {0, stand.copies.size()}),
                             DynamicsSettings{dt,
                                              air_density,
                                              {},
                                              false,
                                              backend_for(stand, backend),
                                              workspace_,
                                              damage.breaking,
                                              damage.uprooting ? Anchorage::of(stand) : Anchorage{},
                                              crown.nodes,
                                              partition.parts[ranks.own()],
                                              partition.batches_singly});
    for (int batch = 0; own.backend() == Backend::cpu && batch < own.batches(); ++batch)
      jobs_.push_back({stands_.size() - 1, batch});
  }
  std::ranges::stable_sort(jobs_, std::greater{},
                           [&](const Job& job) { return stands_[job.stand].view({}).row_count; });
}

Vec3f weather_at(const Experiment& experiment, const Wind& gusty, double time) {
  constexpr int reach = 30;  // s either way
  const std::shared_ptr<const WindHistory>& history = gusty.history();
  Vec3 wind = history ? history->horizontal_at(time) : Vec3{gusty.settings().speed, 0, 0};
  if (!experiment.wind.file.empty()) {
    // The samples stand still as the window slides over them, so the mean is smooth.
    const double end = experiment.run.duration;
    Vec3 sum;
    double weights = 0;
    for (int offset = -reach; offset <= reach + 1; ++offset) {
      const double at = std::floor(clamp(time, 0.0, end)) + offset;
      const double weight = at < 0 || at > end ? 0 : max(reach - std::abs(at - clamp(time, 0.0, end)), 0.0);
      sum += weight * history->horizontal_at(at);
      weights += weight;
    }
    wind = sum / weights;
  }
  return experiment.wind.to_tunnel().inverse()(wind).as<float>();
}

AmbientWind::AmbientWind(const Air& air, Stands stands, const Trees& trees, Backend backend,
                         const Grid* solved, double interval)
    : air_(air), has_mean_(solved == nullptr || air.wind.history()) {
  std::vector<LatticePlan> plans;
  for (const Stand& stand : stands)
    lattice_of_stand_.push_back(share_or_add(lattice_for(stand, air, backend), plans));
  std::vector<Bounds> reaches(plans.size());
  for (std::size_t n = 0; n < stands.size(); ++n)
    include_reach(air, trees[n].tree(), trees[n].copies(), reaches[lattice_of_stand_[n]]);
  for (std::size_t n = 0; n < plans.size(); ++n) {
    if (reaches[n].empty()) continue;
    const auto& [bounds, spacing, where] = plans[n];
    Vec3 origin;
    for (int axis = 0; axis < 3; ++axis) origin[axis] = spacing * std::floor(bounds.low[axis] / spacing);
    const Index3 nodes = ((bounds.high - origin) / spacing).as<int>() + Index3{2, 2, 2};
    const auto row_at = [&](double y) { return static_cast<int>(std::floor((y - origin.y) / spacing)); };
    const int first_row = max(row_at(reaches[n].low.y) - 1, 0);
    const int rows = min(row_at(reaches[n].high.y) + 3, nodes.y) - first_row;
    Band band{.shortest = spacings_in_gust * spacing};
    if (solved != nullptr) band.longest = shortest_resolved_gust * solved->cell_size;
    std::vector<float> profile(std::size_t{GustReader::profile_levels} * nodes.z);
    for (int level = 0; level < std::ssize(profile); ++level)
      profile[level] =
          static_cast<float>(air.wind.profile_scale(origin.z + spacing * level / GustReader::profile_levels));
    const GustVolume::Lattice strip{.origin = origin,
                                    .spacing = spacing,
                                    .nodes = {nodes.x, rows, nodes.z},
                                    .layout = GustVolume::Layout::interpolated,
                                    .stride = air.wind.settings().convection_speed * interval,
                                    .first_row = first_row};
    lattices_.emplace(n, Lattice{{where, air.wind, band, strip}, {where, profile}});
  }
}

void AmbientWind::move_to(double time) {
  time_ = time;
  for (auto& [plan, lattice] : lattices_) lattice.gusts.move_to(time);
}

// The gusts are frozen, so those of an earlier time now lie downwind.
GustReader AmbientWind::reader(std::size_t stand, const Vec3& origin, double time) const {
  const auto& [gusts, profile] = lattices_.at(lattice_of_stand_[stand]);
  const GustVolume::Lattice& lattice = gusts.lattice();
  const Vec3 place = air_.to_tunnel(Vec3{origin.x, origin.y, 0}) +
                     Vec3{air_.wind.settings().convection_speed * (time_ - time), 0, 0};
  return {gusts.ring(),
          profile.data(),
          air_.to_tunnel.as<float>(),
          ((place - lattice.origin) / lattice.spacing).as<float>(),
          Index3{lattice.nodes.nx, lattice.first_row + lattice.nodes.ny, lattice.nodes.nz}.as<float>() -
              Vec3f{1.001F, 1.001F, 1.001F},
          static_cast<float>(1 / lattice.spacing)};
}

Vec3f AmbientWind::mean_wind(double time, const Vec3& carried) const {
  if (!has_mean_) return {};
  const Wind& wind = air_.wind;
  return air_.to_tunnel
      .inverse()(wind.history() ? wind.time_factor(time) - carried : Vec3{wind.settings().speed, 0, 0})
      .as<float>();
}

ProbeWind::ProbeWind(const Air& air, std::span<const Probe> probes)
    : wind_(air.wind), to_world_(air.to_tunnel.inverse()), winds_(probes.size()) {
  const Band band{.longest = air.shortest_resolved_gust()};
  for (const auto& [position, ground] : probes) {
    const Vec3 at = air.to_tunnel(position) - Vec3{0, 0, ground};
    height_factors_.push_back(air.flow && !wind_.history() ? 0 : wind_.height_factor(at.z));
    frequencies_.clear();
    for (const GustMode& mode : wind_.modes()) {
      if (!band.contains(mode)) continue;
      frequencies_.push_back(-mode.wavevector.x * wind_.settings().convection_speed);
      const auto [u, v, w] = mode.phasor({&at, 1});
      amplitudes_.push_back({std::complex<float>(u), std::complex<float>(v), std::complex<float>(w)});
    }
  }
  phases_.resize(frequencies_.size());
}

std::span<const Vec3> ProbeWind::at(double time, const Vec3& carried) {
  const Vec3 time_factor = wind_.time_factor(time) - carried;
  for (std::size_t mode = 0; mode < phases_.size(); ++mode)
    phases_[mode] = std::polar(1.0, frequencies_[mode] * time);
  auto amplitude = amplitudes_.begin();
  for (std::size_t probe = 0; probe < winds_.size(); ++probe) {
    Vec3 sum = height_factors_[probe] * time_factor;
    for (const std::complex<float> phase : phases_) {
      const auto real_part = [&](std::complex<float> a) {
        return a.real() * phase.real() - a.imag() * phase.imag();
      };
      const auto [u, v, w] = *amplitude++;
      sum += Vec3{real_part(u), real_part(v), real_part(w)};
    }
    winds_[probe] = to_world_(sum);
  }
  return winds_;
}

}  // namespace bough
