#include "fluid/immersed_land.h"

#include "core/cpu.h"

namespace bough {
namespace {

// A new flow's first leaks come from its start, and say nothing of the pressure.
constexpr int steps_to_settle = 8;

Extent cells_near(const Grid& grid, const Land& land) {
  const double planes = std::ceil((land.top - grid.origin.z) / grid.cell_size) + 2;
  return {grid.cells.nx, grid.cells.ny, static_cast<int>(clamp(planes, 1.0, 1.0 * grid.cells.nz))};
}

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

  bool is_closed(const Wall& wall, int component) const {
    return open_part(wall, component, grid_.cell_size) == 0;
  }

  // For a face that is not closed.
  std::optional<WallFace> wall_face(const Wall& wall, int component, const Index3& cell) const {
    const double h = grid_.cell_size;
    const int axis = nearest_axis(wall.normal);
    if (axis == component || wall.distance > 2 * h) return std::nullopt;
    WallFace face{cell, component, axis, wall.normal[axis] > 0 ? 1 : -1};
    const double step = h * std::abs(wall.normal[axis]);
    if (const double open = open_part(wall, component, h); open < 1) {
      face.is_cut = true;
      face.ratio = static_cast<float>(open) * speed_ratio(open * step / 2, wall.distance + step);
      return face;
    }
    if (open_part(wall_at(component, cell - face.outward * unit_step(axis)), component, h) == 1)
      return std::nullopt;
    face.ratio = speed_ratio(wall.distance - step / 2, wall.distance);
    if (!is_rough_) return face;
    const double drag = ground_drag_coefficient(wall.distance, wind_);
    face.drag_coefficient = static_cast<float>(drag);
    if (axis == 2 && face.outward > 0)
      face.sustaining_stress = static_cast<float>(drag * square(wind_.height_factor(wall.distance)));
    return face;
  }

 private:
  // Of the profile at two distances (m) from the surface.
  float speed_ratio(double near, double far) const {
    return static_cast<float>(min(wind_.profile_scale(near) / max(wind_.profile_scale(far), 1e-9), 1.0));
  }

  const Grid& grid_;
  const Land& land_;
  const Wind& wind_;
  bool is_rough_;
};

}  // namespace

ImmersedLand::ImmersedLand(Backend backend, const Grid& grid, const Land& land, const Wind& wind,
                           bool is_rough)
    : cells_(cells_near(grid, land)), cell_size_(grid.cell_size), plane_starts_{0} {
  const Surveyor surveyor(grid, land, wind, is_rough);
  std::vector<std::vector<WallFace>> by_plane(cells_.nz);
  for (int c = 0; c < 3; ++c) {
    std::vector<float> closed(cells_.count());
    in_parallel(cells_.nz, [&](std::size_t k) {
      std::size_t index = k * cells_.nx * cells_.ny;
      for (Index3 cell{0, 0, static_cast<int>(k)}; cell.y < cells_.ny; ++cell.y) {
        for (cell.x = 0; cell.x < cells_.nx; ++cell.x, ++index) {
          const Wall wall = surveyor.wall_at(c, cell);
          if (surveyor.is_closed(wall, c)) {
            closed[index] = 1;
          } else if (const std::optional<WallFace> face = surveyor.wall_face(wall, c, cell)) {
            by_plane[k].push_back(*face);
          }
        }
      }
    });
    closed_[c] = {backend, closed};
    pressure_slope_[c] = {backend, closed.size()};
  }
  std::vector<WallFace> faces;
  for (const std::vector<WallFace>& plane : by_plane) {
    faces.insert(faces.end(), plane.begin(), plane.end());
    plane_starts_.push_back(static_cast<int>(faces.size()));
  }
  wall_faces_ = {backend, faces};
}

std::size_t ImmersedLand::bytes_for(const Grid& grid, const Land& land) {
  constexpr std::size_t wall_faces_in_a_column = 6;
  const Extent cells = cells_near(grid, land);
  return 6 * sizeof(float) * cells.count() + wall_faces_in_a_column * sizeof(WallFace) * cells.nx * cells.ny;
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
      .run(cells_.nx, cells_.ny, CloseFaces{velocity.view(), view_of(closed_), view_of(pressure_slope_), dt});
}

void ImmersedLand::impose(const PlaneBatch& batch, const Velocity& current, const Velocity& next,
                          const Field& viscosity, Stage stage) const {
  const float dt = stage.weight * static_cast<float>(dt_);
  close(batch, next, dt);
  const int first = plane_starts_[min(batch.first(), cells_.nz)];
  const int end = plane_starts_[min(batch.first() + batch.count(), cells_.nz)];
  PlaneBatch(batch.backend(), 0, 1, 0)
      .run(end - first, 1,
           TreatWallFaces{wall_faces_.data() + first, current.view(), next.view(), viscosity.view(),
                          sustaining_, dt / static_cast<float>(cell_size_)});
}

void ImmersedLand::learn(const PlaneBatch& batch, const Velocity& velocity) const {
  if (steps_ <= steps_to_settle) return;
  batch.among(0, cells_.nz)
      .run(cells_.nx, cells_.ny,
           LearnFromLeaks{velocity.view(), view_of(closed_), view_of(pressure_slope_),
                          static_cast<float>(1 / recent_dt_)});
}

}  // namespace bough
