#include "fluid/immersed_land.h"

#include <ranges>

#include "core/cpu.h"

namespace bough {
namespace {

// A new flow's first leaks come from its start, and say nothing of the pressure.
constexpr int steps_to_settle = 8;

Extent cells_near(const Grid& grid, const Land& land) {
  return cells_up_to(grid, land.top + grid.cell_size + 2 * grid.layer_height());
}

// Planes. Ground that is under 45 degrees steep cuts no more of a column than this.
int most_merged(const Grid& grid) { return static_cast<int>(std::ceil(2 / grid.layering.aspect)) + 3; }

// Enough to survey the slab's own faces.
Halo halo_of_open_parts(const Grid& slab) { return {min(most_merged(slab) + 1, slab.layers_below + 1), 1}; }

bool has_wall_layer(const Grid& grid, bool is_rough) { return is_rough && grid.layering.aspect < 1; }

int nearest_axis(const Vec3& direction) {
  const int level = std::abs(direction.x) >= std::abs(direction.y) ? 0 : 1;
  return std::abs(direction.z) >= std::abs(direction[level]) ? 2 : level;
}

class Surveyor {
 public:
  Surveyor(const Grid& grid, const Land& land, const Wind& wind, bool is_rough)
      : grid_(grid), land_(land), wind_(wind), is_rough_(is_rough) {}

  // The floor is solid too.
  Wall wall_at(int component, const Index3& cell) const {
    const Vec3 face = grid_.face_position(component, cell);
    const Wall wall = land_.wall_at(face);
    const double height = face.z - grid_.origin.z;
    return height < wall.distance ? Wall{height, {0, 0, 1}} : wall;
  }

  double open_part_of(const Wall& wall, int component) const { return open_part(wall, component, sides_); }

  CutFace cut_face(const Wall& wall, int component, const Index3& cell) const {
    const int axis = nearest_axis(wall.normal);
    const double step = sides_[axis] * std::abs(wall.normal[axis]);
    const double depth = depth_of_face(wall, component, sides_);
    const double open = open_part_of(wall, component);
    const int steps = max(1, static_cast<int>(std::ceil((depth / 2 - wall.distance) / step - 1e-3)));
    Index3 clear = cell + (wall.normal[axis] > 0 ? steps : -steps) * unit_step(axis);
    clear[axis] = axis == 2 ? clamp(clear.z, -1 - grid_.layers_below, grid_.cells.nz + grid_.layers_above)
                            : clamp(clear[axis], -1, grid_.cells[axis]);
    return {cell, clear, component,
            static_cast<float>(open) * speed_ratio(open * depth / 2, wall.distance + steps * step)};
  }

  // For any other that is not closed. `open` has the open parts of its component's faces.
  std::optional<WallFace> wall_face(const Wall& wall, int component, const Index3& cell,
                                    const View<float>& open) const {
    const Index3 upwind = (component == 0 ? 2 : 1) * unit_step(0);
    if (all_round(open, cell, 1) && open(cell - upwind) == 1 && open(cell + upwind) == 1) return std::nullopt;
    const int axis = nearest_axis(wall.normal);
    const int inward = wall.normal[axis] > 0 ? -1 : 1;
    const bool is_first = axis != component && open(cell + inward * unit_step(axis)) < 1;
    WallFace face{.cell = cell, .axis = axis, .is_gentle = axis == 2 && is_gentle(component, cell)};
    if (!face.is_gentle && !is_first) return std::nullopt;
    // It lies across the surface, so the pressure alone decides its flow.
    if (open(cell) < 1) face.per_mass = 0;
    if (!is_first) return face;
    if (face.is_gentle) merge_with_those_below(face, component, open);
    if (!is_rough_) return face;
    const double drag = ground_drag_coefficient(wall.distance, wind_) * grid_.cell_size / sides_[axis];
    face.drag_coefficient = static_cast<float>(drag);
    if (axis == 2 && inward < 0)
      face.sustaining_stress = static_cast<float>(drag * square(wind_.height_factor(wall.distance)));
    return face;
  }

 private:
  // Whether the surface is under 45 degrees steep for two cells all round.
  bool is_gentle(int component, const Index3& cell) const {
    constexpr std::array<Index3, 5> around{{{}, {-2, -2, -2}, {2, -2, -2}, {-2, 2, -2}, {2, 2, -2}}};
    return std::ranges::all_of(around, [&](const Index3& step) {
      const Vec3 place = grid_.face_position(component, cell + step);
      const Wall wall = land_.wall_at(place);
      return wall.normal.z > std::sqrt(0.5) || wall.distance > 2 * grid_.cell_size;
    });
  }

  void merge_with_those_below(WallFace& face, int component, const View<float>& open) const {
    double mass = 1;
    for (Index3 below = face.cell - unit_step(2);
         below.z >= -grid_.layers_below && face.merged < most_merged(grid_) && open(below) < 1 &&
         !all_round(open, below, 0);
         --below.z) {
      ++face.merged;
      if (open(below) > 0) mass += cut_face(wall_at(component, below), component, below).ratio;
    }
    face.per_mass = static_cast<float>(1 / mass);
  }

  // Whether a face and its six neighbours are all just so open.
  static bool all_round(const View<float>& open, const Index3& cell, float part) {
    for (int axis = 0; axis < 3; ++axis) {
      if (open(cell - unit_step(axis)) != part || open(cell + unit_step(axis)) != part) return false;
    }
    return open(cell) == part;
  }

  // Of the profile at two distances (m) from the surface.
  float speed_ratio(double near, double far) const {
    return static_cast<float>(min(wind_.profile_scale(near) / max(wind_.profile_scale(far), 1e-9), 1.0));
  }

  const Grid& grid_;
  const Land& land_;
  const Wind& wind_;
  bool is_rough_;
  Vec3 sides_ = sides_of_cell(grid_, -grid_.layers_below);
};

}  // namespace

ImmersedLand::ImmersedLand(Backend backend, const Grid& grid, const Land& land, const Wind& wind,
                           bool is_rough)
    : cells_(cells_near(grid, land)),
      cell_size_(grid.cell_size),
      open_(backend, cells_, halo_of_open_parts(grid)) {
  const Surveyor surveyor(grid, land, wind, is_rough);
  const Halo surveyed = halo_of_open_parts(grid);
  std::vector<std::vector<CutFace>> cut(cells_.nz);
  for (int c = 0; c < 3; ++c) {
    std::vector<std::vector<WallFace>> walls(cells_.nz);
    const Field parts(Backend::cpu, cells_, surveyed);
    const View<float> open = parts.view();
    const auto for_faces = [&](const Index3& before, const Index3& after, const auto& body) {
      in_parallel(before.z + cells_.nz + after.z, [&](std::size_t plane) {
        for (Index3 cell{0, -before.y, static_cast<int>(plane) - before.z}; cell.y < cells_.ny + after.y;
             ++cell.y) {
          for (cell.x = -before.x; cell.x < cells_.nx + after.x; ++cell.x) body(cell);
        }
      });
    };
    for_faces({2, 1, surveyed.below}, {2, 1, surveyed.above}, [&](const Index3& cell) {
      open(cell) = static_cast<float>(surveyor.open_part_of(surveyor.wall_at(c, cell), c));
    });
    for_faces({}, {}, [&](const Index3& cell) {
      if (open(cell) == 0) return;
      const Wall wall = surveyor.wall_at(c, cell);
      if (open(cell) < 1 && nearest_axis(wall.normal) != c) {
        cut[cell.z].push_back(surveyor.cut_face(wall, c, cell));
      } else if (const std::optional<WallFace> face = surveyor.wall_face(wall, c, cell, open)) {
        walls[cell.z].push_back(*face);
      }
    });
    for (const WallFace& face : std::views::join(walls))
      halo_.below = max(halo_.below, face.merged - face.cell.z);
    wall_faces_[c] = {backend, walls};
    open_.components[c].upload(parts);
    pressure_slope_[c] = {backend, static_cast<std::size_t>(cells_.count())};
  }
  if (has_wall_layer(grid, is_rough)) wall_layer_.emplace(backend, grid, land, wind);
  for (const CutFace& face : std::views::join(cut))
    halo_ = {max(halo_.below, -face.clear.z), max(halo_.above, face.clear.z + 1 - grid.cells.nz)};
  cut_faces_ = {backend, cut};
}

std::size_t ImmersedLand::bytes_for(const Grid& grid, const Land& land) {
  constexpr std::size_t wall_faces_in_a_column = 8;
  const Extent cells = cells_near(grid, land);
  return 3 * (Field::bytes_for(cells) + sizeof(float) * cells.count()) +
         wall_faces_in_a_column * sizeof(WallFace) * cells.nx * cells.ny +
         (has_wall_layer(grid, true) ? WallLayer::bytes_for(grid, land) : 0);
}

VelocityView ImmersedLand::view_of(const std::array<Buffer<float>, 3>& values) const {
  return {View(values[0], cells_), View(values[1], cells_), View(values[2], cells_)};
}

void ImmersedLand::forget() {
  for (Buffer<float>& slope : pressure_slope_) slope.zero();
  steps_ = 0;
}

void ImmersedLand::begin_step(double dt, const Vec3& sustained) {
  steps_ = min(steps_ + 1, steps_to_settle + 1);
  dt_ = dt;
  // A short step inherits the leak of the longer ones before it.
  recent_dt_ = max(dt, 0.8 * recent_dt_);
  sustaining_ = (norm(sustained) * sustained).as<float>();
}

void ImmersedLand::close(const PlaneBatch& batch, const Velocity& velocity, float dt) const {
  batch.among(0, cells_.nz)
      .run(cells_.nx, cells_.ny, CloseFaces{velocity.view(), open_.view(), view_of(pressure_slope_), dt});
}

void ImmersedLand::impose(const PlaneBatch& batch, const MomentumFluxes<TabledLayers>& current,
                          const Velocity& next, Stage stage) const {
  const float dt = stage.weight * static_cast<float>(dt_);
  if (wall_layer_) wall_layer_->sustain(batch, next, sustaining_, dt);
  close(batch, next, dt);
  cut_faces_.run(
      batch, [&](const CutFace* faces) { return FollowClearFaces{faces, current.velocity, next.view()}; });
  const auto treat = [&]<int A>() {
    wall_faces_[A].run(batch, [&](const WallFace* faces) {
      return TreatWallFaces<A>{faces,       current,     open_.view(),
                               next.view(), sustaining_, dt / static_cast<float>(cell_size_)};
    });
  };
  treat.operator()<0>();
  treat.operator()<1>();
  treat.operator()<2>();
}

void ImmersedLand::learn(const PlaneBatch& batch, const Velocity& velocity) const {
  if (steps_ <= steps_to_settle) return;
  batch.among(0, cells_.nz)
      .run(cells_.nx, cells_.ny,
           LearnFromLeaks{velocity.view(), open_.view(), view_of(pressure_slope_),
                          static_cast<float>(1 / recent_dt_)});
}

}  // namespace bough
