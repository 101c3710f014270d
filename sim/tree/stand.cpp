#include "sim/tree/stand.h"

#include <algorithm>

namespace bough {
namespace {

// Of a cylinder round the model's bounds.
Bounds bounds_of_copy(const Placement& copy, const Bounds& model, const Yaw<double>& yaw) {
  const double radius = copy.scale * max(max(-model.low.x, model.high.x), max(-model.low.y, model.high.y));
  const Vec3 up = yaw(copy.axes * Vec3{0, 0, 1});
  const auto across = [&](double part) { return radius * std::sqrt(max(1 - square(part), 0.0)); };
  const Vec3 reach{across(up.x), across(up.y), across(up.z)};
  Bounds bounds;
  for (const double z : {model.low.z, model.high.z}) {
    const Vec3 middle = yaw(copy.base) + copy.scale * z * up;
    bounds.include({middle - reach, middle + reach});
  }
  return bounds;
}

Bounds bounds_of_copies(const Stand& stand, const Yaw<double>& yaw, bool from_ground) {
  Bounds bounds;
  const Bounds model = bounds_of(stand.tree.skeleton);
  for (Placement copy : stand.copies) {
    if (from_ground) copy.base.z -= copy.ground;
    if (stand.copies.size() > 1) {
      bounds.include(bounds_of_copy(copy, model, yaw));
      continue;
    }
    for (const Cylinder& cylinder : stand.tree.skeleton) {
      bounds.include(yaw(copy.base + copy.placed(cylinder.start)));
      bounds.include(yaw(copy.base + copy.placed(cylinder.end)));
    }
  }
  return bounds;
}

// m from the base, at even steps through the length of its wood.
std::vector<Vec3> along_wood(const Skeleton& skeleton, int count) {
  double step = 0;
  for (const Cylinder& cylinder : skeleton) step += cylinder.length() / count;
  std::vector<Vec3> points;
  double ahead = step / 2;
  for (const Cylinder& cylinder : skeleton) {
    while (ahead < cylinder.length()) {
      points.push_back(cylinder.start + ahead * cylinder.direction());
      ahead += step;
    }
    ahead -= cylinder.length();
  }
  return points;
}

}  // namespace

std::size_t tree_count(Stands stands) {
  std::size_t count = 0;
  for (const Stand& stand : stands) count += stand.copies.size();
  return count;
}

std::size_t segment_count(Stands stands) {
  std::size_t count = 0;
  for (const Stand& stand : stands) count += stand.segments();
  return count;
}

Stands forest_among(Stands stands) {
  const Stands scattered(std::ranges::find(stands, true, &Stand::is_scattered), stands.end());
  return tree_count(scattered) > 1 ? scattered : Stands();
}

Stands singles_among(Stands stands) { return stands.first(stands.size() - forest_among(stands).size()); }

double typical_size(Stands stands) {
  double sum = 0;
  double sum_of_squares = 0;
  for (const Stand& stand : stands) {
    const double size = bounds_of(stand.tree.skeleton).longest_side();
    for (const Placement& copy : stand.copies) {
      sum += copy.scale * size;
      sum_of_squares += square(copy.scale * size);
    }
  }
  return sum > 0 ? sum_of_squares / sum : 0;
}

double top_height(Stands stands) {
  double top = typical_size(forest_among(stands));
  for (const Stand& stand : singles_among(stands)) top = max(top, bounds_over_ground(stand, {}).high.z);
  return top;
}

Bounds bounds_of(const Stand& stand, const Yaw<double>& yaw) { return bounds_of_copies(stand, yaw, false); }

Bounds bounds_over_ground(const Stand& stand, const Yaw<double>& yaw) {
  return bounds_of_copies(stand, yaw, true);
}

Bounds bounds_of(Stands stands, const Yaw<double>& yaw) {
  Bounds bounds;
  for (const Stand& stand : stands) bounds.include(bounds_of(stand, yaw));
  return bounds;
}

std::vector<Vec3> crown_points(const Stand& stand, const Yaw<double>& yaw) {
  const std::vector<Vec3> own = along_wood(stand.tree.skeleton, 16);
  const std::size_t count = stand.copies.size() == 1 ? own.size() : 64;
  std::vector<Vec3> points;
  for (std::size_t n = 0; n < count; ++n) {
    const Placement& copy = stand.copies[n * stand.copies.size() / count];
    const Vec3 at = yaw(copy.base + copy.placed(own[n % own.size()]));
    points.push_back({at.x, at.y, max(at.z - copy.ground, 0.0)});
  }
  return points;
}

std::string name_of_class(std::string_view tree, int number) {
  return std::string(tree) + "_class" + std::to_string(number);
}

}  // namespace bough
