#include "sim/tree/allometry.h"

#include <algorithm>
#include <numeric>

#include "core/cpu.h"
#include "sim/tree/skeleton.h"

namespace bough {
namespace {

constexpr double least_crown_depth = 0.3;  // of the height
constexpr double interleaving = 1.25;      // how far a crown reaches, over its share of the gap
constexpr double least_room = 1.0 / 3;

Vec3 widened(const Vec3& point, double factor) { return {factor * point.x, factor * point.y, point.z}; }

void move(Cylinder& cylinder, const Vec3& start, const Vec3& end, double radii) {
  const double stretch = norm(end - start) / cylinder.length();
  cylinder.start = start;
  cylinder.end = end;
  cylinder.radius *= radii;
  cylinder.leaf_area *= square(radii);
  cylinder.twig_area *= radii * stretch;
  cylinder.twig_volume *= square(radii) * stretch;
  cylinder.given_section_modulus *= radii * square(radii);
}

// How many segments from the base have one child each, and then the first that has more. Zero with no fork.
std::size_t bole_of(const Skeleton& skeleton) {
  std::vector<int> children(skeleton.size());
  for (std::size_t n = 1; n < skeleton.size(); ++n) ++children[skeleton[n].parent];
  const auto fork = std::ranges::find_if(children, [](int count) { return count > 1; });
  return fork == children.end() ? 0 : fork - children.begin() + 1;
}

// The crown keeps its top and loses depth, and the bole grows to meet it. That tapers so that the wind on the
// crown stresses it as evenly as it did, and the crown's wood and leaves follow its top.
Reshaped with_short_crown(const Skeleton& open, std::size_t bole, double width) {
  const double height = bounds_of(open).high.z;
  const double old_base = open[bole - 1].end.z;
  const double depth = clamp(std::cbrt(square(width)) * (height - old_base),
                             min(least_crown_depth * height, height - old_base), height - old_base);
  const double base = height - depth;
  const auto taper = [&](double share, double crown_base) {
    return std::cbrt(1 - share * crown_base / (0.5 * (crown_base + height)));
  };
  const auto thinning = [&](double share) { return taper(share, base) / taper(share, old_base); };

  Skeleton skeleton;
  const double stretch = base / old_base;
  const auto pieces = static_cast<int>(std::ceil(stretch - 0.25));
  for (const Cylinder& whole : std::span(open).first(bole)) {
    const auto at = [&](double piece) { return whole.start + piece / pieces * (whole.end - whole.start); };
    const auto raised = [&](const Vec3& point) { return Vec3{point.x, point.y, stretch * point.z}; };
    for (int n = 0; n < pieces; ++n) {
      Cylinder& piece = skeleton.emplace_back(whole);
      piece.parent = static_cast<int>(skeleton.size()) - 2;
      move(piece, raised(at(n)), raised(at(n + 1)), thinning(at(n + 0.5).z / old_base));
    }
  }
  const auto added = static_cast<int>(skeleton.size() - bole);
  const auto raised = [&](const Vec3& point) {
    return Vec3{point.x, point.y, base + (point.z - old_base) * depth / (height - old_base)};
  };
  for (const Cylinder& whole : std::span(open).subspan(bole)) {
    Cylinder& own = skeleton.emplace_back(whole);
    own.parent += added;
    move(own, raised(whole.start), raised(whole.end), thinning(1));
  }
  return {std::move(skeleton), square(thinning(1))};
}

}  // namespace

StemProfile::StemProfile(const Skeleton& skeleton)
    : height_(bounds_of(skeleton).high.z - skeleton.front().start.z) {
  const std::vector<int> branches = find_branches(skeleton).branch_of_segment;
  for (std::size_t n = 0; n < skeleton.size(); ++n) {
    if (branches[n] == 0) stem_.push_back(skeleton[n]);
  }
}

double StemProfile::dbh(double scale) const {
  constexpr double breast_height = 1.3;  // m
  const double level = stem_.front().start.z + min(breast_height / scale, height_ / 4);
  const auto found =
      std::ranges::find_if(stem_, [&](const Cylinder& own) { return own.end.z >= level - 1e-9; });
  return 2 * scale * (found == stem_.end() ? stem_.front() : *found).radius;
}

// Greenhill's result for a cone.
double tallest_stem(double diameter, const Wood& wood, double gravity) {
  return 1.24 * std::cbrt(wood.youngs_modulus * square(diameter) / (wood.density * gravity));
}

Reshaped reshaped(const Skeleton& skeleton, const Proportions& proportions) {
  const auto [stem, crown, is_grown] = proportions;
  const std::size_t bole = is_grown && crown < 1 ? bole_of(skeleton) : 0;
  Reshaped result =
      bole > 0 && skeleton[bole - 1].end.z > 0 ? with_short_crown(skeleton, bole, crown) : Reshaped{skeleton};
  for (Cylinder& cylinder : result.skeleton)
    move(cylinder, widened(cylinder.start, crown), widened(cylinder.end, crown), stem);
  result.leaf_factor *= square(stem);
  return result;
}

TreeMesh widened(TreeMesh mesh, double factor, const Vec3& about) {
  for (Vec3& position : mesh.surface.positions) position = about + widened(position - about, factor);
  for (Vec3f& normal : mesh.surface.normals)
    normal = normalized(widened(normal.as<double>(), 1 / factor)).as<float>();
  for (MeshElement& element : mesh.elements) {
    const Vec3 direction = widened(element.direction, factor);
    element.pivot = about + widened(element.pivot - about, factor);
    element.direction = normalized(direction);
    element.extent *= norm(direction);
  }
  mesh.widening *= factor;
  return mesh;
}

// Two crowns share the gap between their stems by their radii, unless one stands under the other. The room
// that is left is that of a disc of the same area.
std::vector<double> room_among(std::span<const OpenCrown> crowns) {
  constexpr int directions = 12;
  std::array<Vec3, directions> ways;
  for (int n = 0; n < directions; ++n) ways[n] = Yaw<double>::by(2 * pi * n / directions)({1, 0, 0});
  std::vector<OpenCrown> sorted(crowns.begin(), crowns.end());
  const auto x_of = [](const OpenCrown& crown) { return crown.base.x; };
  std::ranges::stable_sort(sorted, {}, x_of);
  const double widest = crowns.empty() ? 0 : std::ranges::max(crowns, {}, &OpenCrown::radius).radius;

  std::vector<double> rooms(crowns.size(), 1);
  in_parallel(crowns.size(), [&](std::size_t index) {
    const OpenCrown& own = crowns[index];
    if (own.radius == 0) return;
    std::array<double, directions> reaches{};
    reaches.fill(1);
    const double range = own.radius + widest;
    for (auto other = std::ranges::lower_bound(sorted, own.base.x - range, {}, x_of);
         other != sorted.end() && other->base.x < own.base.x + range; ++other) {
      const Vec3 gap{other->base.x - own.base.x, other->base.y - own.base.y, 0};
      if (std::abs(gap.y) > range || other->height < 0.7 * own.height || other->height > 2 * own.height)
        continue;
      for (int n = 0; n < directions; ++n) {
        if (const double ahead = dot(gap, ways[n]); ahead > 0)
          reaches[n] = min(reaches[n], interleaving * dot(gap, gap) / (ahead * (own.radius + other->radius)));
      }
    }
    rooms[index] =
        max(std::sqrt(std::inner_product(reaches.begin(), reaches.end(), reaches.begin(), 0.0) / directions),
            least_room);
  });
  return rooms;
}

double room_at_spacing(double radius, double spacing) {
  return clamp(interleaving * spacing / (std::sqrt(pi) * radius), least_room, 1.0);
}

}  // namespace bough
