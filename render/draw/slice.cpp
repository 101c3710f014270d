#include "render/draw/slice.h"

namespace bough::render {
namespace {

struct Axes {
  int along, across, normal;
};

Axes axes_of(SlicePlane plane) {
  if (plane == SlicePlane::along) return {0, 2, 1};
  return plane == SlicePlane::across ? Axes{1, 2, 0} : Axes{0, 1, 2};
}

Vec3 middle_in_tunnel(const Staging& staging) { return staging.to_tunnel(staging.obstacles().centre()); }

}  // namespace

std::pair<double, double> slice_offsets(const WindVolume& air, SlicePlane plane, const Staging& staging) {
  const int axis = axes_of(plane).normal;
  const double middle = middle_in_tunnel(staging)[axis];
  const double half_cell = air.grid.cell_size / 2;
  return {air.grid.bounds().low[axis] + half_cell - middle,
          air.grid.bounds().high[axis] - half_cell - middle};
}

Slice slice_of(const WindVolume& air, const ViewSection& view, const Staging& staging) {
  const Axes axes = axes_of(view.slice_plane);
  const auto [least, most] = slice_offsets(air, view.slice_plane, staging);
  Sheet sheet{air.grid.origin};
  sheet.corner[axes.normal] = middle_in_tunnel(staging)[axes.normal] + clamp(view.slice_offset, least, most);
  sheet.along[axes.along] = air.grid.size()[axes.along];
  sheet.across[axes.across] = air.grid.size()[axes.across];

  Slice slice{sheet, air.grid.cells[axes.along], air.grid.cells[axes.across]};
  slice.sheet.corner = staging.from_tunnel(sheet.corner);
  for (int row = 0; row < slice.height; ++row) {
    for (int column = 0; column < slice.width; ++column) {
      const Vec3 place = sheet.corner + (column + 0.5) / slice.width * sheet.along +
                         (row + 0.5) / slice.height * sheet.across;
      slice.values.push_back(view.slice == SliceOf::speed ? norm(air.at(place)) : air.vorticity_at(place));
    }
  }
  return slice;
}

}  // namespace bough::render
