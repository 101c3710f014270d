#pragma once

#include <array>
#include <cstdint>

#include "core/reduce.h"
#include "fluid/boundary_kernels.h"

namespace bough {

enum class SideKind : std::uint8_t {
  slip,      // nothing crosses, nothing rubs
  wall,      // the air moves with it
  periodic,  // both sides of x or of y
  ambient,   // the undisturbed wind blows through it, in or out
  outlet,    // the +x side only: whatever arrives leaves
};

struct Side {
  SideKind kind = SideKind::slip;
  Vec3 wall_velocity{};  // m/s
};

// -x, +x, -y, +y, -z, +z.
using Sides = std::array<Side, 6>;

// The wind blows in at -x, and past the sides and the top. Walls there would stop the gusts that are
// larger than the box from crossing it, and make them arrive everywhere at once.
inline constexpr Sides wind_tunnel_sides{{{SideKind::ambient},
                                          {SideKind::outlet},
                                          {SideKind::ambient},
                                          {SideKind::ambient},
                                          {SideKind::slip},
                                          {SideKind::ambient}}};

// The velocities that a stage reads and writes.
struct StageFields {
  const Velocity& start;
  const Velocity& current;
  const Velocity& next;
};

// Sets the velocity across the sides of the box, and the ghost cells beyond them.
class Boundaries {
 public:
  Boundaries(Backend backend, Extent cells, const Sides& sides);

  // With the wind tunnel's sides.
  static std::size_t bytes_for(Extent cells);

  bool periodic(int axis) const { return side(axis, 0).kind == SideKind::periodic; }

  // Takes the wind at the end of the coming step; the last one's end becomes its start.
  void set_ambient(const InflowView& inflow);

  // Before a projection. `outlet_courant` is the cells that the outlet carries the air in a step.
  void set_normal_velocity(const StageFields& fields, Stage stage, float outlet_courant);
  // After it. `time` is a fraction of the step.
  void fill_ghosts(const Velocity& velocity, float time) const;
  void fill_ghosts(const Field& scalar) const;

 private:
  // `end` is 0 for the low side of an axis and 1 for the high one.
  const Side& side(int axis, int end) const { return sides_[2 * axis + end]; }
  int face(int axis, int end) const { return end == 0 ? 0 : cells_[axis]; }
  int ghost(int axis, int end) const { return end == 0 ? -1 : cells_[axis]; }
  int inside(int axis, int end) const { return end == 0 ? 0 : cells_[axis] - 1; }

  AmbientSheet ambient(int axis, int end, int component, float time) const;
  CopySheet extend(const Field& field, int axis, int end) const;
  void add_normal_ghosts(const Field& normal, int axis, CopySheets& copies) const;
  void balance_outlet(const Velocity& velocity);

  template <class Rules>
  void apply(int axis, const Rules& rules) const;

  Backend backend_;
  Extent cells_;
  Sides sides_;
  std::array<Buffer<float>, 6> ambient_;
  Reduction<Sum> net_inflow_;
};

}  // namespace bough
