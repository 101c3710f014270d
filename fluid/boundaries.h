#pragma once

#include <array>
#include <cstdint>

#include "core/planes.h"
#include "core/reduce.h"
#include "fluid/boundary_kernels.h"

namespace bough {

enum class SideKind : std::uint8_t {
  slip,      // nothing crosses, nothing rubs
  wall,      // the air moves with it
  periodic,  // both sides of x or of y
  ambient,   // the undisturbed wind blows through it, in or out
  outlet,    // the +x side only: whatever arrives leaves
  joined,    // to another rank's slab, which gives the ghosts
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

// For a belt or an edge with no end.
inline constexpr Sides sides_periodic_across{{{SideKind::ambient},
                                              {SideKind::outlet},
                                              {SideKind::periodic},
                                              {SideKind::periodic},
                                              {SideKind::slip},
                                              {SideKind::ambient}}};
// For a canopy with none.
inline constexpr Sides sides_all_periodic{{{SideKind::periodic},
                                           {SideKind::periodic},
                                           {SideKind::periodic},
                                           {SideKind::periodic},
                                           {SideKind::slip},
                                           {SideKind::slip}}};

// The velocities that a stage reads and writes.
struct StageFields {
  const Velocity& start;
  const Velocity& current;
  const Velocity& next;
};

// How the wind meets the outlet in one step. One that has turned from it makes it an ambient side.
enum class OutletWind : std::uint8_t { steady, toward, turned };

// What the outlet does in one step.
struct OutletStep {
  float courant = 0;  // cells by which it carries the air
  float gain = 0;     // m/s by which the wind at the reference height rises along x
};

// Sets the velocity across the sides of the box, and the ghost cells beyond them.
class Boundaries {
 public:
  // The sides are those of the whole grid.
  Boundaries(Backend backend, const Grid& slab, const Sides& sides, const Ranks& ranks);

  // With the wind tunnel's sides.
  static std::size_t bytes_for(Extent cells);

  bool periodic(int axis) const { return side(axis, 0).kind == SideKind::periodic; }

  // Before the first set_ambient().
  void lay_on(const Land& land, const Grid& grid, const Wind& wind);

  // Takes the wind at the end of the coming step; the last one's end becomes its start. It must be
  // given every move of the inflow.
  void set_ambient(const InflowView& inflow, OutletWind outlet_wind);

  // Settles the flow across the open sides.
  void begin_stage(const StageFields& fields, Stage stage, OutletStep outlet);
  // Before the stage's projection, and after it.
  void set_normal_velocity(const PlaneBatch& batch, const Velocity& velocity) const;
  void fill_ghosts(const PlaneBatch& batch, const Velocity& velocity) const;

  void fill_ghosts(const PlaneBatch& batch, const Field& scalar) const;

 private:
  // `end` is 0 for the low side of an axis and 1 for the high one.
  const Side& side(int axis, int end) const { return sides_[2 * axis + end]; }
  int face(int axis, int end) const { return end == 0 ? 0 : cells_[axis]; }
  int ghost(int axis, int end) const { return end == 0 ? -1 : cells_[axis]; }
  int inside(int axis, int end) const { return end == 0 ? 0 : cells_[axis] - 1; }

  bool touches(const PlaneBatch& batch, int axis, int end) const {
    return axis != 2 || (side(axis, end).kind != SideKind::joined && batch.holds(inside(axis, end)));
  }

  AmbientSheet ambient(int axis, int end, int component) const;
  AmbientSheet normal_velocity(int axis, int end) const;
  CopySheet extend(const Field& field, int axis, int end) const;
  void add_normal_ghosts(const Field& normal, int axis, CopySheets& copies) const;
  void carry_out(const StageFields& fields, Stage stage, OutletStep outlet);
  void balance_outlet();

  SideCells cells_of(int axis, int end) const;
  const Exposure* outlet_exposures() const {
    return exposures_[1].size() > 0 ? exposures_[1].data() : nullptr;
  }
  void sample_side(const InflowView& inflow, int axis, int end) const;
  template <class Rules>
  void apply(const PlaneBatch& batch, int axis, Rules& rules) const;

  Backend backend_;
  Ranks ranks_;
  Extent cells_;
  Layers layers_;
  Sides sides_;
  // On each open side, three components at the start and at the end of the step. The outlet's are kept only
  // for a wind that can turn.
  std::array<Buffer<float>, 6> ambient_start_, ambient_end_;
  Buffer<float> outlet_;                       // its normal velocity in this stage
  std::array<Buffer<float>, 6> gust_lines_;    // see KeepGustLines
  std::array<Buffer<Exposure>, 6> exposures_;  // laid out as the ambient wind; empty with no land
  Vec3f slope_;                                // the land's
  double outlet_area_;                         // that is open, in square cell widths
  float stage_time_ = 1;                       // as a fraction of the step
  const float* height_factor_ = nullptr;       // the inflow's
  OutletWind outlet_wind_ = OutletWind::steady;
  Sum net_inflow_;
};

}  // namespace bough
