#include "fluid/porous_drag.h"

#include <array>

namespace bough {
namespace {

// A convex polygon in plan. Each cut adds at most one corner, but rounding can add another.
struct Polygon {
  std::array<Vec3, 16> corners;
  int count = 0;

  const Vec3& after(int n) const { return corners[(n + 1) % count]; }

  // The part in which `sign` times the coordinate is at most `limit` (Sutherland and Hodgman).
  Polygon cut(int axis, double sign, double limit) const {
    Polygon kept;
    for (int n = 0; n < count; ++n) {
      const double beyond = sign * corners[n][axis] - limit;
      const double next_beyond = sign * after(n)[axis] - limit;
      if (beyond <= 0) kept.corners.at(kept.count++) = corners[n];
      if (beyond * next_beyond < 0)
        kept.corners.at(kept.count++) =
            corners[n] + beyond / (beyond - next_beyond) * (after(n) - corners[n]);
    }
    return kept;
  }

  double area() const {
    double twice = 0;
    for (int n = 1; n + 1 < count; ++n) twice += cross(corners[n] - corners[0], after(n) - corners[0]).z;
    return twice / 2;
  }
};

// Anticlockwise.
Polygon plan_of(const Vec3& low, const Vec3& high) {
  return {{{{low.x, low.y, 0}, {high.x, low.y, 0}, {high.x, high.y, 0}, {low.x, high.y, 0}}}, 4};
}

Region region_of(const Grid& grid, std::span<const PorousBlock> blocks) {
  Bounds bounds;
  for (const PorousBlock& block : blocks) bounds.include(block.bounds());
  return region_around(grid, bounds);
}

// A block is its plan times its profile, so each is worked out once.
void add_block(const Grid& grid, const Region& region, int component, const PorousBlock& block,
               const View<float>& density) {
  const auto [first, cells] = region_around(grid, block.bounds());
  const Vec3 half = grid.cell_size / 2 * Vec3{1, 1, 1};
  std::vector<double> per_area;
  for (int k = 0; k < cells.nz; ++k) {
    const double level = first.z + k - (component == 2 ? 0.5 : 0);
    const double low = grid.origin.z + grid.height_of(level);
    const double high = grid.origin.z + grid.height_of(level + 1);
    per_area.push_back(block.drag_between(low, high) / (square(grid.cell_size) * (high - low)));
  }
  for (int j = 0; j < cells.ny; ++j) {
    for (int i = 0; i < cells.nx; ++i) {
      const Vec3 face = grid.face_position(component, first + Index3{i, j, 0});
      const double area = block.area_within({face - half, face + half});
      for (int k = 0; area > 0 && k < cells.nz; ++k)
        density(first - region.first + Index3{i, j, k}) += static_cast<float>(area * per_area[k]);
    }
  }
}

}  // namespace

Bounds PorousBlock::bounds() const {
  const Polygon plan = plan_of(-0.5 * size, 0.5 * size);
  Bounds result;
  for (int n = 0; n < plan.count; ++n) result.include(base + yaw(plan.corners[n]));
  result.high.z += size.z;
  return result;
}

Vec3 PorousBlock::nearest_to(const Vec3& point) const {
  const Vec3 own = yaw.inverse()(point - base);
  return base + yaw({clamp(own.x, -size.x / 2, size.x / 2), clamp(own.y, -size.y / 2, size.y / 2),
                     clamp(own.z, 0.0, size.z)});
}

double PorousBlock::area_within(const Bounds& box) const {
  Polygon plan = plan_of(box.low - base, box.high - base);
  for (int n = 0; n < plan.count; ++n) plan.corners[n] = yaw.inverse()(plan.corners[n]);
  for (int axis = 0; axis < 2; ++axis) plan = plan.cut(axis, 1, size[axis] / 2).cut(axis, -1, size[axis] / 2);
  return plan.area();
}

double PorousBlock::drag_between(double low, double high) const {
  const double thickness = size.z / static_cast<double>(drag_density.size());
  double integral = 0;
  for (int layer = 0; layer < std::ssize(drag_density); ++layer) {
    const double bottom = base.z + layer * thickness;
    integral += drag_density[layer] * max(min(high, bottom + thickness) - max(low, bottom), 0.0);
  }
  return integral;
}

PorousDrag::PorousDrag(Backend backend, const Grid& grid, std::span<const PorousBlock> blocks)
    : region_(region_of(grid, blocks)), fastest_rate_(backend, region_.cells) {
  for (int c = 0; c < 3; ++c) {
    const Buffer<float> host(Backend::cpu, region_.cells.count());
    for (const PorousBlock& block : blocks) add_block(grid, region_, c, block, {host, region_.cells});
    drag_density_[c] = {backend, host.size()};
    drag_density_[c].upload({host.data(), host.size()});
  }
}

std::size_t PorousDrag::bytes_for(const Grid& grid, std::span<const PorousBlock> blocks) {
  if (blocks.empty()) return 0;
  const Extent cells = region_of(grid, blocks).cells;
  return 3 * sizeof(float) * cells.count() + Largest::bytes_for(Backend::cpu, cells);
}

PorousRate PorousDrag::rate_of(const Velocity& velocity) const {
  PorousRate rate{region_.first, {}, velocity.view()};
  for (int c = 0; c < 3; ++c) rate.drag_density[c] = {drag_density_[c], region_.cells};
  return rate;
}

void PorousDrag::apply(const PlaneBatch& batch, const Velocity& current, const Velocity& next, Stage stage,
                       double dt) const {
  const auto& [first, cells] = region_;
  batch.among(first.z, cells.nz)
      .run(cells.nx, cells.ny,
           ApplyPorousDrag{rate_of(current), next.view(), static_cast<float>(dt), stage.weight});
}

void PorousDrag::measure(const Velocity& velocity) { fastest_rate_.run(rate_of(velocity)); }

// Quadratic drag damps a disturbance at twice its rate, and that takes the place of speed over cell size.
double PorousDrag::stable_step(double cfl) const { return cfl / (2 * fastest_rate_.result()); }

}  // namespace bough
