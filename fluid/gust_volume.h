#pragma once

#include <cstdint>
#include <optional>

#include "fluid/gust_kernels.h"
#include "fluid/wind.h"

namespace bough {

// A band of the wind's gusts on a lattice. The gusts are frozen, so as they travel only the slices that
// enter upwind are computed: a small fraction of the cost of summing the modes at each point.
class GustVolume {
 public:
  enum class Layout : std::uint8_t {
    staggered,     // each component offset in y and z as on the solver's grid; read with along_line()
    interpolated,  // all at the nodes, boosted by what trilinear interpolation will lose; read by GustCell
  };

  struct Lattice {
    Vec3 origin;     // m, of node 0
    double spacing;  // m
    Extent nodes;
    Layout layout;
    double stride = 0;  // m that the gusts travel between readings, if those are interpolated in time too
  };

  GustVolume(Backend backend, const Wind& wind, Band band, const Lattice& lattice);

  // The spare ones are for the cubic's stencil, and the half cell by which v and w lie further downwind.
  static constexpr int slots_for(int nodes_along_x) { return nodes_along_x + 5; }

  // At most: for a band that holds every mode.
  static std::size_t bytes_for(Extent nodes);

  const Lattice& lattice() const { return lattice_; }
  // Without modes the volume holds zeros, and costs nothing to move.
  bool empty() const { return groups_ == 0; }

  // Any time will do; small steps forward are cheap.
  void move_to(double time);
  const GustRing& ring() const { return ring_; }

 private:
  void tabulate(const std::vector<GustMode>& modes);
  void compute_slice(std::int64_t slice);
  int slot_of(std::int64_t slice) const;

  Backend backend_;
  Lattice lattice_;
  double convection_speed_;
  int groups_ = 0;
  Buffer<double> wavenumbers_;
  Buffer<int> group_starts_;
  Buffer<float> phases_, profiles_, lateral_, sums_, slices_, new_slice_;
  GustRing ring_;
  std::optional<std::int64_t> first_slice_;
};

}  // namespace bough
