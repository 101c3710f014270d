#include "fluid/boundaries.h"

#include <stdexcept>

namespace bough {
namespace {

constexpr float inward_sign(int end) { return end == 0 ? 1 : -1; }

constexpr bool is_open(SideKind kind) { return kind == SideKind::ambient || kind == SideKind::outlet; }

void require_solvable(const Sides& sides) {
  bool open = false;
  for (int n = 0; n < 6; ++n) {
    const SideKind kind = sides[n].kind;
    open = open || kind == SideKind::ambient;
    const bool bad_period = kind == SideKind::periodic && (n >= 4 || sides[n ^ 1].kind != kind);
    if (bad_period || (kind == SideKind::outlet && n != 1))
      throw std::invalid_argument("a side cannot be of this kind");
  }
  if (open && sides[1].kind != SideKind::outlet) throw std::invalid_argument("an open box needs an outlet");
}

// Covers the faces of any side: (a, side, b).
Extent all_sides(Extent cells) { return {max(cells.nx, cells.ny), 6, max(cells.ny, cells.nz)}; }

// With room for InwardFlow to read a row of the widest side.
std::size_t ambient_count(Extent cells, int axis) {
  return sheet_extent(cells, axis, 3).count() + all_sides(cells).nx;
}

std::size_t outlet_count(Extent cells) { return sheet_extent(cells, 0, 1).count() + all_sides(cells).nx; }

// A side across x needs no lines.
Extent line_extent(Extent cells, int axis) {
  return {axis == 0 ? 0 : 2 * Inflow::slots_for(cells), sheet_extent(cells, axis, 1).ny, 3};
}

}  // namespace

Boundaries::Boundaries(Backend backend, const Grid& slab, const Sides& sides, const Ranks& ranks)
    : backend_(backend),
      ranks_(ranks),
      cells_(slab.cells),
      layers_(backend, slab),
      sides_(sides),
      outlet_area_(cells_.ny * slab.size().z / slab.cell_size),
      net_inflow_(backend, all_sides(cells_), ranks) {
  require_solvable(sides);
  if (slab.layers_below > 0) sides_[4] = {SideKind::joined};
  if (slab.layers_above > 0) sides_[5] = {SideKind::joined};
  const Extent cells = cells_;
  if (sides[1].kind == SideKind::outlet) outlet_ = {backend, outlet_count(cells)};
  for (int n = 0; n < 6; ++n) {
    if (!is_open(sides_[n].kind)) continue;
    ambient_start_[n] = {backend, ambient_count(cells, n / 2)};
    ambient_end_[n] = {backend, ambient_count(cells, n / 2)};
    gust_lines_[n] = Buffer<float>(backend, line_extent(cells, n / 2).count());
  }
}

std::size_t Boundaries::bytes_for(Extent cells) {
  std::size_t bytes =
      Layers::bytes_for(cells) + Sum::bytes_for(all_sides(cells)) + sizeof(float) * outlet_count(cells);
  for (int n = 0; n < 6; ++n) {
    if (is_open(wind_tunnel_sides[n].kind))
      bytes += sizeof(float) * (2 * ambient_count(cells, n / 2) + line_extent(cells, n / 2).count());
  }
  return bytes;
}

// Upright sides get the rows that lie in the batch's planes; the ground and the top are done whole.
template <class Rules>
void Boundaries::apply(const PlaneBatch& batch, int axis, Rules& rules) const {
  const Extent sheet = sheet_extent(cells_, axis, 1);
  if (axis == 2) return parallel_for(backend_, {sheet.nx, rules.count, sheet.ny}, rules);
  rules.first_b = 1;
  batch.run(sheet.nx, rules.count, rules);
}

AmbientSheet Boundaries::ambient(int axis, int end, int component) const {
  const Extent sheet = sheet_extent(cells_, axis, 1);
  const std::ptrdiff_t offset = sheet.count() * component;
  return {ambient_start_[2 * axis + end].data() + offset, ambient_end_[2 * axis + end].data() + offset,
          sheet.nx, stage_time_};
}

AmbientSheet Boundaries::normal_velocity(int axis, int end) const {
  if (side(axis, end).kind != SideKind::outlet) return ambient(axis, end, axis);
  return {outlet_.data(), outlet_.data(), sheet_extent(cells_, 0, 1).nx, 1};
}

SideCells Boundaries::cells_of(int axis, int end) const {
  SideCells side{{}, unit_step(axes_across(axis)[1])};
  for (int c = 0; c < 3; ++c) {
    side.corners[c] = {-1, -1, -1};
    side.corners[c][axis] = c == axis ? face(axis, end) : ghost(axis, end);
  }
  return side;
}

void Boundaries::lay_on(const Land& land, const Grid& grid, const Wind& wind) {
  slope_ = land.slope.as<float>();
  for (int n = 0; n < 6; ++n) {
    if (!is_open(sides_[n].kind)) continue;
    const SideCells side = cells_of(n / 2, n % 2);
    const Index3 along_row = unit_step(axes_across(n / 2)[0]);
    const Extent extent = sheet_extent(cells_, n / 2, 3);
    std::vector<Exposure> faces;
    for (int row = 0; row < 3 * extent.ny; ++row) {
      const int component = row / extent.ny;
      for (int a = 0; a < extent.nx; ++a)
        faces.push_back(exposure_of(land, grid, wind, component,
                                    side.row_start(row % extent.ny, component) + a * along_row));
    }
    exposures_[n] = {backend_, faces};
    if (sides_[n].kind != SideKind::outlet) continue;
    double area = 0;
    for (int b = 1; b <= cells_.nz; ++b) {
      for (int a = 1; a <= cells_.ny; ++a) area += grid.aspect_of(b - 1) * faces[a + b * extent.nx].open;
    }
    outlet_area_ = 1e-9 + ranks_.reduce(area, std::plus{});
  }
}

void Boundaries::sample_side(const InflowView& inflow, int axis, int end) const {
  const SideCells side = cells_of(axis, end);
  const Extent extent = sheet_extent(cells_, axis, 3);
  const View<float> sheets(ambient_end_[2 * axis + end], extent);
  if (axis == 0) {
    parallel_for(backend_, extent, SampleAcrossWind{inflow, side, sheets});
  } else {
    const View<float> lines(gust_lines_[2 * axis + end], line_extent(cells_, axis));
    parallel_for(backend_, {extent.ny, 3, inflow.gusts.new_slots}, KeepGustLines{inflow.gusts, side, lines});
    parallel_for(backend_, extent, SampleAlongWind{inflow, side, lines, sheets});
  }
  if (const Buffer<Exposure>& exposures = exposures_[2 * axis + end]; exposures.size() > 0)
    parallel_for(backend_, extent, FollowGround{inflow, side, {exposures, extent}, sheets, slope_});
}

void Boundaries::set_ambient(const InflowView& inflow, OutletWind outlet_wind) {
  height_factor_ = inflow.height_factor;
  outlet_wind_ = outlet_wind;
  for (int n = 0; n < 6; ++n) {
    const SideKind kind = sides_[n].kind;
    if (!is_open(kind) || (kind == SideKind::outlet && outlet_wind == OutletWind::steady)) continue;
    std::swap(ambient_start_[n], ambient_end_[n]);
    sample_side(inflow, n / 2, n % 2);
  }
}

void Boundaries::begin_stage(const StageFields& fields, Stage stage, OutletStep outlet) {
  stage_time_ = stage.end_time;
  if (side(0, 1).kind != SideKind::outlet) return;
  if (outlet_wind_ == OutletWind::turned) {
    const Extent sheet = sheet_extent(cells_, 0, 1);
    ImposeAmbients ambient_wind;
    ambient_wind.add({{outlet_.data(), 1, sheet.nx}, ambient(0, 1, 0)});
    parallel_for(backend_, {sheet.nx, 1, sheet.ny}, ambient_wind);
  } else {
    carry_out(fields, stage, outlet);
  }
  balance_outlet();
}

void Boundaries::carry_out(const StageFields& fields, Stage stage, OutletStep outlet) {
  const int last = cells_.nx;
  parallel_for(
      backend_, sheet_extent(cells_, 0, 1),
      ConvectOutlet{fields.start[0].sheet(0, last), fields.current[0].sheet(0, last),
                    fields.current[0].sheet(0, last - 1), normal_velocity(0, 1), stage, outlet.courant});
  if (outlet.gain == 0) return;
  parallel_for(
      backend_, sheet_extent(cells_, 0, 1),
      DriveOutlet{normal_velocity(0, 1), height_factor_, stage.weight * outlet.gain, outlet_exposures()});
}

void Boundaries::balance_outlet() {
  InwardFlow flow{layers_.table()};
  flow.sides.fill({normal_velocity(0, 1)});  // A closed side has no weight, but must have memory to read.
  for (int axis = 0; axis < 3; ++axis) {
    const auto [a, b] = axes_across(axis);
    for (int end = 0; end < 2; ++end) {
      if (!is_open(side(axis, end).kind)) continue;
      flow.sides[2 * axis + end] = {normal_velocity(axis, end), cells_[a], cells_[b], inward_sign(end),
                                    axis != 2};
    }
  }
  net_inflow_.run(flow);
  parallel_for(backend_, sheet_extent(cells_, 0, 1),
               BalanceOutlet{normal_velocity(0, 1), net_inflow_.result_for_kernels(), 1 / outlet_area_,
                             outlet_exposures()});
}

void Boundaries::set_normal_velocity(const PlaneBatch& batch, const Velocity& velocity) const {
  for (int axis = 0; axis < 3; ++axis) {
    CopySheets copies;
    ImposeAmbients ambients;
    for (int end = 0; end < 2; ++end) {
      if (!touches(batch, axis, end)) continue;
      const Sheet normal = velocity[axis].sheet(axis, face(axis, end));
      const SideKind kind = side(axis, end).kind;
      if (kind == SideKind::slip || kind == SideKind::wall) copies.add({normal, normal, 0});
      if (kind == SideKind::periodic && end == 1) copies.add({normal, velocity[axis].sheet(axis, 0)});
      if (is_open(kind)) ambients.add({normal, normal_velocity(axis, end)});
    }
    apply(batch, axis, copies);
    apply(batch, axis, ambients);
  }
}

// The ghost takes the value across the period, or else the one just inside.
CopySheet Boundaries::extend(const Field& field, int axis, int end) const {
  return {field.sheet(axis, ghost(axis, end)),
          field.sheet(axis, inside(axis, periodic(axis) ? 1 - end : end))};
}

void Boundaries::add_normal_ghosts(const Field& normal, int axis, CopySheets& copies) const {
  const int n = cells_[axis];
  const auto copy = [&](int to, int from) { copies.add({normal.sheet(axis, to), normal.sheet(axis, from)}); };
  if (periodic(axis)) {
    copy(-1, n - 1);
    copy(n, 0);
  }
  if (axis != 0) return;
  // The upwind stencil reaches one face further.
  copy(periodic(axis) ? -2 : -1, periodic(axis) ? n - 2 : 0);
  copy(n + 1, periodic(axis) ? 1 : n);
}

// Axis by axis, each including the ghosts of the others, which fills the edges too.
void Boundaries::fill_ghosts(const PlaneBatch& batch, const Velocity& velocity) const {
  for (int axis = 0; axis < 3; ++axis) {
    CopySheets copies;
    UpwindGhosts open;
    ExtrapolateGhosts outlet;
    add_normal_ghosts(velocity[axis], axis, copies);
    for (int end = 0; end < 2; ++end) {
      if (!touches(batch, axis, end)) continue;
      const auto& [kind, wall_velocity] = side(axis, end);
      for (const int c : axes_across(axis)) {
        const CopySheet copy = extend(velocity[c], axis, end);
        if (kind == SideKind::ambient || (kind == SideKind::outlet && outlet_wind_ == OutletWind::turned)) {
          open.add({copy.to, copy.from, velocity[axis].sheet(axis, face(axis, end)), ambient(axis, end, c),
                    inward_sign(end)});
        } else if (kind == SideKind::outlet) {
          outlet.add({copy.to, copy.from, velocity[c].sheet(axis, inside(axis, end) - 1),
                      velocity[c].sheet(axis, inside(axis, end) - 2)});
        } else if (kind == SideKind::wall) {
          copies.add({copy.to, copy.from, -1, static_cast<float>(2 * wall_velocity[c])});
        } else {
          copies.add(copy);
        }
      }
    }
    apply(batch, axis, copies);
    apply(batch, axis, open);
    apply(batch, axis, outlet);
  }
}

void Boundaries::fill_ghosts(const PlaneBatch& batch, const Field& scalar) const {
  for (int axis = 0; axis < 3; ++axis) {
    CopySheets copies;
    for (int end = 0; end < 2; ++end) {
      if (touches(batch, axis, end)) copies.add(extend(scalar, axis, end));
    }
    apply(batch, axis, copies);
  }
}

}  // namespace bough
