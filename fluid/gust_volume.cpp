#include "fluid/gust_volume.h"

#include <algorithm>
#include <iterator>

#include "core/launch.h"
#include "fluid/field.h"

namespace bough {
namespace {

// Whole vectors only: padding is cheaper than a scalar remainder of these long sums.
int padded_levels(Extent nodes) { return padded_row(3 * nodes.nz); }
Extent ring_extent(Extent nodes) {
  return {padded_row(nodes.ny), 3 * nodes.nz, GustVolume::slots_for(nodes.nx)};
}

// Linear interpolation passes sinc^2(k h / 2) of a wave along each axis.
double interpolation_gain(const Vec3& wavevector, double spacing, double stride) {
  double gain = 1;
  for (const double turn :
       {wavevector.x * spacing, wavevector.y * spacing, wavevector.z * spacing, wavevector.x * stride}) {
    if (turn != 0) gain *= square(std::sin(turn / 2) / (turn / 2));
  }
  return gain;
}

// Fills a table on the host, for upload.
class StripTable {
 public:
  StripTable(int columns, int rows) : values_(Strips::floats_for(columns, rows)), rows_(rows) {}

  void set(int column, int row, std::complex<double> value) {
    const Strips strips{values_.data(), rows_};
    strips.re(column % Strips::width, column / Strips::width, row) = static_cast<float>(value.real());
    strips.im(column % Strips::width, column / Strips::width, row) = static_cast<float>(value.imag());
  }
  const std::vector<float>& values() const { return values_; }

 private:
  std::vector<float> values_;
  int rows_;
};

}  // namespace

GustVolume::GustVolume(Backend backend, const Wind& wind, Band band, const Lattice& lattice)
    : backend_(backend),
      lattice_(lattice),
      convection_speed_(wind.settings().convection_speed),
      slices_(backend,
              ring_extent(lattice.nodes).count() + (lattice.layout == Layout::interpolated ? 2 : 0)) {
  const Extent extent = ring_extent(lattice.nodes);
  if (lattice.layout == Layout::interpolated) new_slice_ = {backend, std::size_t{1} * extent.nx * extent.ny};
  ring_ = {.slices = {slices_, extent},
           .slots = extent.nz,
           .heights = lattice.nodes.nz,
           .first_row = lattice.first_row};
  std::vector<GustMode> modes;
  std::ranges::copy_if(wind.modes(), std::back_inserter(modes),
                       [&](const auto& mode) { return band.contains(mode); });
  if (!modes.empty()) tabulate(modes);
}

std::size_t GustVolume::bytes_for(Extent nodes) {
  const std::size_t levels = padded_levels(nodes);
  const std::size_t for_mode = sizeof(double) + sizeof(Complex) * (1 + levels);
  const std::size_t for_group =
      sizeof(int) + sizeof(Complex) * (levels + std::size_t{3} * padded_row(nodes.ny));
  return sizeof(float) * ring_extent(nodes).count() + gust_mode_count * for_mode +
         most_lateral_wavenumbers * for_group;
}

void GustVolume::tabulate(const std::vector<GustMode>& modes) {
  const auto& [origin, spacing, nodes, layout, stride, z_at, first_row] = lattice_;
  const auto count = static_cast<int>(modes.size());
  const double stagger = layout == Layout::staggered ? 0.5 : 0;

  const auto height = [&](double level) {
    return lattice_.z_at ? lattice_.z_at(level) : lattice_.origin.z + level * lattice_.spacing;
  };

  std::vector<double> wavenumbers;
  std::vector<int> group_starts;
  StripTable profiles(padded_levels(nodes), count);
  for (int m = 0; m < count; ++m) {
    const GustMode& mode = modes[m];
    wavenumbers.push_back(mode.wavevector.x / (2 * pi));
    if (m == 0 || mode.wavevector.y != modes[m - 1].wavevector.y) group_starts.push_back(m);
    const double boost =
        layout == Layout::interpolated ? 1 / interpolation_gain(mode.wavevector, spacing, stride) : 1;
    for (int k = 0; k < nodes.nz; ++k) {
      const auto centred = mode.profile(height(k + stagger));
      profiles.set(k, m, boost * centred[0]);
      profiles.set(k + nodes.nz, m, boost * centred[1]);
      profiles.set(k + 2 * nodes.nz, m, boost * (stagger == 0 ? centred : mode.profile(height(k)))[2]);
    }
  }
  groups_ = static_cast<int>(group_starts.size());

  StripTable lateral(padded_row(nodes.ny), 3 * groups_);
  for (int row = 0; row < 3 * groups_; ++row) {
    const double wavenumber = modes[group_starts[row / 3]].wavevector.y;
    const double offset = row % 3 == 1 ? 0 : stagger;
    for (int j = 0; j < nodes.ny; ++j)
      lateral.set(j, row, std::polar(1.0, wavenumber * (origin.y + (first_row + j + offset) * spacing)));
  }
  group_starts.push_back(count);

  wavenumbers_ = {backend_, wavenumbers};
  phases_ = {backend_, 2 * modes.size()};
  group_starts_ = {backend_, group_starts};
  profiles_ = {backend_, profiles.values()};
  lateral_ = {backend_, lateral.values()};
  sums_ = {backend_, Strips::floats_for(padded_levels(nodes), groups_)};
}

int GustVolume::slot_of(std::int64_t slice) const {
  return static_cast<int>((slice % ring_.slots + ring_.slots) % ring_.slots);
}

// Slice s holds the gusts that were at x = s * spacing at time 0.
void GustVolume::compute_slice(std::int64_t slice) {
  const auto modes = static_cast<int>(wavenumbers_.size());
  const int levels = padded_levels(lattice_.nodes);
  const View<float> phases(phases_, {modes, 2});
  const Strips sums{sums_.data(), groups_};
  const View<float> in_ring = ring_.slices.single_plane(slot_of(slice));
  const bool interleaves = lattice_.layout == Layout::interpolated;
  const View<float> summed = interleaves ? View<float>(new_slice_, 0, in_ring.row, 0) : in_ring;
  parallel_for(backend_, {modes},
               PhaseModes{wavenumbers_.data(), phases, static_cast<double>(slice) * lattice_.spacing});
  parallel_for(backend_, {Strips::width, groups_, Strips::across(levels)},
               SumModesInGroups{{profiles_.data(), modes}, sums, phases, group_starts_.data()});
  parallel_for(
      backend_, {Strips::width, Strips::across(lattice_.nodes.ny), ring_.heights},
      SumGroups{sums, {lateral_.data(), std::ptrdiff_t{3} * groups_}, summed, groups_, ring_.heights});
  if (interleaves)
    parallel_for(backend_, {lattice_.nodes.ny, ring_.heights, 3},
                 InterleaveSlice{summed, in_ring, ring_.heights});
}

void GustVolume::move_to(double time) {
  if (empty()) return;
  const double place = (lattice_.origin.x - convection_speed_ * time) / lattice_.spacing;
  const auto first = static_cast<std::int64_t>(std::floor(place)) - 1;
  ring_.new_slots = 0;
  for (std::int64_t slice = first; slice < first + ring_.slots; ++slice) {
    const bool held = first_slice_ && slice >= *first_slice_ && slice < *first_slice_ + ring_.slots;
    if (held) continue;
    compute_slice(slice);
    if (ring_.new_slots++ == 0) ring_.first_new_slot = slot_of(slice);
  }
  first_slice_ = first;
  ring_.first_slot = slot_of(first);
  ring_.fraction = static_cast<float>(place - std::floor(place));
}

}  // namespace bough
