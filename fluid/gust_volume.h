#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

#include "core/fast_math.h"
#include "core/view.h"
#include "fluid/wind.h"

namespace bough {

// A slice of the gusts across the wind, in three steps: each mode's phase, the sum over the modes that
// share a ky, and the sum over ky. A "level" is one height of one component.

// A table of complex numbers whose columns lie in strips one vector wide. A sum down a strip then reads
// memory in order, and by a step that the compiler knows, without which it would not vectorise the sum.
struct Strips {
  static constexpr int width = 16;
  static constexpr std::ptrdiff_t row_size = std::ptrdiff_t{2} * width;  // real parts, then imaginary

  float* values = nullptr;
  std::ptrdiff_t rows = 0;

  static constexpr int across(int columns) { return (columns + width - 1) / width; }
  static constexpr std::size_t floats_for(int columns, int rows) { return row_size * across(columns) * rows; }

  BOUGH_KERNEL float& re(int lane, int strip, std::ptrdiff_t row) const {
    return values[(strip * rows + row) * row_size + lane];
  }
  BOUGH_KERNEL float& im(int lane, int strip, std::ptrdiff_t row) const {
    return re(lane + width, strip, row);
  }
  BOUGH_KERNEL Complex operator()(int lane, int strip, std::ptrdiff_t row) const {
    return {re(lane, strip, row), im(lane, strip, row)};
  }
};

struct PhaseModes {
  const double* wavenumbers;  // kx, in turns a metre
  View<float> phases;         // (mode, part)
  double x;                   // m; in double because it grows without bound

  BOUGH_KERNEL void operator()(int mode, int /*j*/, int /*k*/) const {
    const double turns = wavenumbers[mode] * x;
    Complex phase = fast_turn(static_cast<float>(turns - std::nearbyint(turns)));
    phases(mode, 0, 0) = phase.re;
    phases(mode, 1, 0) = phase.im;
  }
};

struct SumModesInGroups {
  Strips profiles;     // (level, mode)
  Strips sums;         // (level, group)
  View<float> phases;  // (mode, part)
  const int* group_starts;

  BOUGH_KERNEL void operator()(int lane, int group, int strip) const {
    // Two sums, so that no multiplication waits for the one before.
    Complex by_cosines;
    Complex by_sines;
    int mode = group_starts[group];
    const int end = group_starts[group + 1];
    do {  // No group is empty, and a loop that need not test for that can be vectorised across levels.
      by_cosines = by_cosines + phases(mode, 0, 0) * profiles(lane, strip, mode);
      by_sines = by_sines + phases(mode, 1, 0) * profiles(lane, strip, mode);
    } while (++mode < end);
    sums.re(lane, strip, group) = by_cosines.re - by_sines.im;
    sums.im(lane, strip, group) = by_cosines.im + by_sines.re;
  }
};

struct SumGroups {
  Strips sums;        // (level, group)
  Strips lateral;     // (j, 3 group + component)
  View<float> slice;  // (j, level)
  int groups, heights;

  BOUGH_KERNEL void operator()(int lane, int strip, int k) const {
    constexpr int width = Strips::width;
    Vec3f real_products;
    Vec3f imaginary_products;
    int group = 0;
    do {
      BOUGH_UNROLL
      for (int c = 0; c < 3; ++c) {
        const int level = k + heights * c;
        const std::ptrdiff_t row = std::ptrdiff_t{3} * group + c;
        real_products[c] += sums.re(level % width, level / width, group) * lateral.re(lane, strip, row);
        imaginary_products[c] += sums.im(level % width, level / width, group) * lateral.im(lane, strip, row);
      }
    } while (++group < groups);
    BOUGH_UNROLL
    for (int c = 0; c < 3; ++c)
      slice(strip * width + lane, k + heights * c, 0) = real_products[c] - imaginary_products[c];
  }
};

// Lagrange's cubic through four evenly spaced values, a fraction t of the way from the second to the third.
BOUGH_KERNEL float cubic(float t, float first, float second, float third, float fourth) {
  const float inner = (2 - t) * (t + 1) / 2;
  const float outer = t * (t - 1) / 6;
  return inner * ((1 - t) * second + t * third) + outer * ((2 - t) * first + (t + 1) * fourth);
}

// The gusts in a box, as a ring of slices across the wind.
struct GustRing {
  View<float> slices;  // (j, level, slot)
  int slots = 0, heights = 0;
  int first_slot = 0;                     // of the slice one before the last that is upwind of node 0
  float fraction = 0;                     // of a spacing from that last one to node 0
  int first_new_slot = 0, new_slots = 0;  // that the last move filled
  int first_row = 0;                      // as in its lattice

  // `slice` counts from first_slot.
  BOUGH_KERNEL float stored(int component, int slice, int j, int k) const {
    const int slot = first_slot + slice;
    return slices(j, k + heights * component, slot < slots ? slot : slot - slots);
  }

  // At node (j, k) of a component, `x` spacings downwind of node 0: cubic along x.
  BOUGH_KERNEL float along_line(int component, float x, int j, int k) const {
    const float place = x + fraction;
    const auto i = static_cast<int>(place);
    return cubic(place - static_cast<float>(i), stored(component, i, j, k), stored(component, i + 1, j, k),
                 stored(component, i + 2, j, k), stored(component, i + 3, j, k));
  }
};

// Gives a slice's nodes their three components side by side, so that a point reads four runs of memory.
struct InterleaveSlice {
  View<float> from;  // (j, level)
  View<float> to;    // (3 j + component, 3 k)
  int heights;

  BOUGH_KERNEL void operator()(int j, int k, int component) const {
    to(3 * j + component, 3 * k, 0) = from(j, k + heights * component, 0);
  }
};

// A place in a ring of such slices. Finding it vectorises across points, and reading it within one.
struct GustCell {
  int upwind, downwind;  // floats from the ring's start to its first corner in two slices
  Vec3f t;

  // `position` is in spacings from node 0, and lies inside the box.
  BOUGH_KERNEL static GustCell at(const GustRing& ring, const Vec3f& position) {
    Vec3f place{position.x + ring.fraction, position.y, position.z};
    Index3 node = place.as<int>();
    const int in_slice = 3 * (node.y - ring.first_row + node.z * static_cast<int>(ring.slices.row));
    const int slot = ring.first_slot + node.x + 1;
    const auto plane = static_cast<int>(ring.slices.plane);
    return {in_slice + plane * (slot < ring.slots ? slot : slot - ring.slots),
            in_slice + plane * (slot + 1 < ring.slots ? slot + 1 : slot + 1 - ring.slots),
            place - node.as<float>()};
  }

  // Trilinear. It reads two floats past the last node.
  BOUGH_KERNEL Vec3f read(const GustRing& ring) const {
    const float* first = ring.slices.origin + upwind;
    const float* second = ring.slices.origin + downwind;
    const std::ptrdiff_t above = 3 * ring.slices.row;
    std::array<float, 8> pair;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
    BOUGH_SIMD
    for (int n = 0; n < 8; ++n) {
      const float low = first[n] + t.x * (second[n] - first[n]);
      const float high = first[above + n] + t.x * (second[above + n] - first[above + n]);
      pair[n] = low + t.z * (high - low);
    }
    return {pair[0] + t.y * (pair[3] - pair[0]), pair[1] + t.y * (pair[4] - pair[1]),
            pair[2] + t.y * (pair[5] - pair[2])};
  }
};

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
    std::function<double(double)> z_at;  // m, of a level among the nodes, if those are unevenly spaced
    int first_row = 0;                   // along y, if the nodes are a strip of a wider lattice from `origin`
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
