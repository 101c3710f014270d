#include "sim/import/trees/polygons.h"

#include <algorithm>
#include <numeric>

namespace bough {
namespace {

// That at which its sides spread by over half a turn about the diagonal, or else the first.
int concave_corner(std::span<const Vec3> quad) {
  const auto side = [&](int from) { return normalized(quad[(from + 1) % 4] - quad[from]); };
  const std::array sides{side(0), side(1), side(2), side(3)};
  for (int corner = 0; corner < 4; ++corner) {
    if (dot(sides[corner] - sides[(corner + 3) % 4], quad[(corner + 2) % 4] - quad[corner]) < 0)
      return corner;
  }
  return 0;
}

// An ear is a convex corner whose triangle holds no other corner.
void clip_ears(std::span<const Vec3> corners, std::span<const int> vertices, std::vector<Index3>& triangles) {
  const auto count = static_cast<int>(corners.size());
  Vec3 normal;
  for (int n = 2; n < count; ++n) normal += cross(corners[n - 1] - corners[0], corners[n] - corners[0]);
  const auto turn = [&](int a, int b, int c) {
    return dot(cross(corners[b] - corners[a], corners[c] - corners[b]), normal);
  };
  std::vector<int> next(count);  // -1 once it is clipped
  std::iota(next.begin(), next.end(), 1);
  next.back() = 0;
  std::vector<int> concave;  // a triangle that holds any corner holds one of these
  for (int n = 0; n < count; ++n) {
    if (turn((n + count - 1) % count, n, next[n]) <= 0) concave.push_back(n);
  }
  const auto is_ear = [&](int a, int b, int c) {
    return turn(a, b, c) > 0 && std::ranges::none_of(concave, [&](int n) {
             // The two sides of a cut to a hole have corners in one place.
             const bool is_own =
                 corners[n] == corners[a] || corners[n] == corners[b] || corners[n] == corners[c];
             return next[n] >= 0 && !is_own && turn(a, b, n) >= 0 && turn(b, c, n) >= 0 && turn(c, a, n) >= 0;
           });
  };
  // A face that crosses itself may have no ears, and a huge one must not take cubic time. What is left of
  // either becomes a fan.
  std::ptrdiff_t tests_left = std::ptrdiff_t{2000} * count;
  for (int a = count - 1, left = count, misses = 0; left >= 3;) {
    const int b = next[a];
    const int c = next[b];
    tests_left -= std::ssize(concave) + 1;
    if (left > 3 && misses < left && tests_left > 0 && !is_ear(a, b, c)) {
      a = b;
      ++misses;
      continue;
    }
    triangles.push_back({vertices[a], vertices[b], vertices[c]});
    next[a] = c;
    next[b] = -1;
    --left;
    misses = 0;
  }
}

}  // namespace

void cut_into_triangles(std::span<const Vec3> corners, std::span<const int> vertices,
                        std::vector<Index3>& triangles) {
  if (corners.size() > 4) return clip_ears(corners, vertices, triangles);
  if (corners.size() == 3) return triangles.push_back({vertices[0], vertices[1], vertices[2]});
  const int hub = concave_corner(corners);
  for (const int n : {1, 2})
    triangles.push_back({vertices[hub], vertices[(hub + n) % 4], vertices[(hub + n + 1) % 4]});
}

}  // namespace bough
