#include <algorithm>
#include <map>
#include <set>

#include "bake/float_texture.h"
#include "bake/plant.h"
#include "core/cpu.h"
#include "sim/import/mesh/pieces.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

// Finds the point of the finest level that each vertex of a lower one follows. The nearest will not do: where
// two branches cross, or a leaf lies among others, one piece would follow several and tear. So a piece first
// finds the parts that it stands for, by the area that lies nearest each, and then follows only those.
class Matcher {
 public:
  struct Part {
    int parent = -1;
    bool is_rigid = false;  // as a leaf is
    bool is_frond = false;
    Bounds bounds;
    double area = 0;
  };

  Matcher(const Surface& finest, std::span<const int> part_of_vertex, std::vector<Part> parts)
      : finest_(finest),
        index_(finest, triangles_where(finest, [](int) { return true; })),
        parts_(std::move(parts)),
        has_material_(finest.materials.size()),
        reach_(0.05 * bounds_of(finest.positions).longest_side()) {
    part_of_triangle_.reserve(finest.triangles.size());
    normals_.reserve(finest.triangles.size());
    std::vector<std::vector<int>> triangles_of_part(parts_.size());
    for (int n = 0; n < std::ssize(finest.triangles); ++n) {
      const auto [a, b, c] = finest.triangles[n];
      // Across a fork it is the parent's.
      Part& part = parts_[part_of_triangle_.emplace_back(
          std::min({part_of_vertex[a], part_of_vertex[b], part_of_vertex[c]}))];
      const Vec3 area = area_vector(finest.positions, finest.triangles[n]);
      part.bounds.include(bounds_of(finest, {&n, 1}));
      part.area += norm(area);
      normals_.push_back(normalized(area).as<float>());
      has_material_[finest.material_of_triangle[n]] = true;
      triangles_of_part[part_of_triangle_.back()].push_back(n);
    }
    indices_.reserve(parts_.size());
    for (std::vector<int>& own : triangles_of_part) indices_.emplace_back(finest, std::move(own));
  }

  int part_at(const SurfacePoint& point) const { return part_of_triangle_[point.triangle]; }

  // For each vertex.
  std::vector<SurfacePoint> match(const Aside& lower) const {
    std::vector<SurfacePoint> points(lower.surface.positions.size());
    const std::vector<std::vector<int>> pieces = pieces_of(lower);
    in_parallel(pieces.size(), [&](std::size_t n) { match_piece(lower.surface, pieces[n], points); });
    return points;
  }

 private:
  using Votes = std::map<int, double>;  // m^2 for each part

  static bool is_flat(const Surface& lower, std::span<const int> piece) {
    const auto area_at = [&](int n) { return area_vector(lower.positions, lower.triangles[n]); };
    const Vec3 facing =
        normalized(area_at(std::ranges::max(piece, {}, [&](int n) { return norm(area_at(n)); })));
    double area = 0;
    double aligned = 0;
    for (const int triangle : piece) {
      area += norm(area_at(triangle));
      aligned += std::abs(dot(area_at(triangle), facing));
    }
    return aligned >= 0.9 * area;
  }

  // What has the same material and faces the same way is preferred.
  int part_under(const Surface& lower, int triangle) const {
    const auto [a, b, c] = lower.triangles[triangle];
    const Vec3 middle = (lower.positions[a] + lower.positions[b] + lower.positions[c]) / 3;
    const Vec3 area = area_vector(lower.positions, lower.triangles[triangle]);
    const Vec3f normal = normalized(area).as<float>();
    const double size = min(std::sqrt(norm(area)), reach_);
    const int material = lower.material_of_triangle[triangle];
    return part_at(index_.nearest(middle, [&](int other) {
      const bool is_unlike = has_material_[material] && finest_.material_of_triangle[other] != material;
      return (is_unlike ? reach_ : 0) + 0.5 * size * max(1 - std::abs(dot(normal, normals_[other])), 0.0F);
    }));
  }

  // The part with the most votes among the rigid ones, if they have most, or else among the others.
  int winner_of(const Votes& votes) const {
    double for_rigid = 0;
    for (const auto& [part, area] : votes) for_rigid += parts_[part].is_rigid ? area : -area;
    return std::ranges::max_element(votes, {},
                                    [&](const auto& vote) {
                                      return std::pair(parts_[vote.first].is_rigid == (for_rigid > 0),
                                                       vote.second);
                                    })
        ->first;
  }

  // A card that stands for a whole spray must not turn with one small leaf.
  int large_enough(int part, double size) const {
    const auto is_small = [&](const Part& own) {
      return size > (own.is_rigid ? 4 : 2) * norm(own.bounds.size());
    };
    for (int above = parts_[part].parent; above >= 0 && is_small(parts_[part]);
         above = parts_[above].parent) {
      if (!parts_[above].bounds.empty()) part = above;
    }
    return part;
  }

  // A search of the whole plant for a few parts would go through much else before it met one.
  SurfacePoint nearest_among(const std::set<int>& parts, const Vec3& place) const {
    constexpr std::size_t few = 16;
    if (parts.size() > few)
      return index_.nearest(
          place, [&](int other) { return parts.contains(part_of_triangle_[other]) ? 0 : Bounds::far; });
    SurfacePoint best;
    for (const int part : parts)
      best = std::ranges::min(best, indices_[part].nearest(place), {}, &SurfacePoint::distance);
    return best;
  }

  void match_piece(const Surface& lower, std::span<const int> piece,
                   std::vector<SurfacePoint>& points) const {
    Votes votes;
    for (const int triangle : piece)
      votes[part_under(lower, triangle)] += norm(area_vector(lower.positions, lower.triangles[triangle]));
    const Bounds bounds = bounds_of(lower, piece);
    const int winner = winner_of(votes);
    const int main = large_enough(winner, norm(bounds.size()));
    const bool is_card = is_flat(lower, piece);
    std::set<int> followed{main};
    const bool follows_one = is_card || parts_[main].is_rigid || parts_[main].is_frond;
    for (const auto& [part, area] : votes) {
      if (!follows_one && !parts_[part].is_rigid && area > 0.25 * parts_[part].area) followed.insert(part);
    }
    const bool is_rigid = parts_[main].is_rigid || (is_card && parts_[winner].is_rigid);
    const SurfacePoint shared = is_rigid ? nearest_among(followed, bounds.centre()) : SurfacePoint();
    for (const int vertex : vertices_of(lower, piece))
      points[vertex] = is_rigid ? shared : nearest_among(followed, lower.positions[vertex]);
  }

  const Surface& finest_;
  TriangleIndex index_;
  std::vector<TriangleIndex> indices_;  // of each part
  std::vector<Part> parts_;
  std::vector<bool> has_material_;
  double reach_;  // m: how much further a triangle of the right material may be
  std::vector<int> part_of_triangle_;
  std::vector<Vec3f> normals_;
};

Aside part_for(const Aside& aside, const MeshOutline& outline, std::initializer_list<Purpose> purposes) {
  return part_of(aside, triangles_where(aside.surface, [&](int n) {
                   return std::ranges::count(purposes, outline.objects[aside.surface.object_of(n)].purpose) >
                          0;
                 }));
}

// With materials that nothing which moves has, so that no wind need be put on them.
void keep_still(const Aside& aside, Surface& surface) {
  Surface still = part_for(aside, surface.outline, {Purpose::collision, Purpose::ground}).surface;
  if (still.triangles.empty()) return;
  const std::set moving(surface.material_of_triangle.begin(), surface.material_of_triangle.end());
  std::map<int, int> copies;
  for (int& material : still.material_of_triangle) {
    if (!moving.contains(material)) continue;
    const auto [copy, is_new] = copies.try_emplace(material, surface.materials.size());
    if (is_new) {
      Material own = surface.materials[material];
      own.name += "_still";
      surface.materials.push_back(std::move(own));
    }
    material = copy->second;
  }
  surface.still = std::make_shared<const Surface>(std::move(still));
}

void bind_lower_levels(const Aside& lower, TreeMesh& mesh) {
  if (lower.surface.triangles.empty()) return;
  std::vector<Matcher::Part> parts;
  parts.reserve(mesh.elements.size());
  for (const MeshElement& element : mesh.elements)
    parts.push_back({element.parent, element.kind == ElementKind::leaf || element.kind == ElementKind::rigid,
                     element.kind == ElementKind::frond});
  const Matcher matcher(mesh.surface, mesh.element_of_vertex, std::move(parts));
  for (const SurfacePoint& point : matcher.match(lower)) {
    Binding binding;
    for (int corner = 0; corner < 3; ++corner) {
      const auto& [carriers, weights] = mesh.bindings[mesh.surface.triangles[point.triangle][corner]];
      for (int n = 0; n < Binding::most; ++n)
        binding.add(carriers[n], static_cast<float>(point.shares[corner]) * weights[n]);
    }
    binding.normalise();
    mesh.bindings.push_back(binding);
    mesh.element_of_vertex.push_back(matcher.part_at(point));
  }
  mesh.surface.append(lower.surface);
}

// The segments of each element that stands on the ground, from its foot up to its highest.
std::map<int, std::vector<int>> stems_of(const Skeleton& segments, const TreeMesh& mesh) {
  std::map<int, std::vector<int>> stems;
  for (int n = 0; n < std::ssize(segments); ++n) {
    const int element = mesh.element_of_cylinder[n];
    if (mesh.elements[element].parent >= 0) continue;
    std::vector<int>& stem = stems[element];
    if (stem.empty() || segments[n].end.z > segments[stem.back()].end.z) stem.push_back(n);
  }
  return stems;
}

// Each height follows the tallest stem that is near. The thin top of a stem turns far more than the plant as
// a whole, and would swing the corners of a wide card, so it is passed over.
void bind_billboards(const Aside& billboards, const Skeleton& segments, TreeMesh& mesh) {
  constexpr double followed_height = 2.0 / 3;
  const Surface& cards = billboards.surface;
  const int first = mesh.surface.vertices();
  mesh.surface.append(cards);
  mesh.bindings.resize(mesh.surface.positions.size());
  mesh.element_of_vertex.resize(mesh.bindings.size());
  const std::map<int, std::vector<int>> stems = stems_of(segments, mesh);
  for (const std::vector<int>& piece : pieces_of(billboards)) {
    const Vec3 middle = bounds_of(cards, piece).centre();
    const auto& [element, stem] = *std::ranges::max_element(stems, {}, [&](const auto& own) {
      const Vec3 offset = segments[own.second.front()].start - middle;
      return segments[own.second.back()].end.z - std::hypot(offset.x, offset.y);
    });
    const double highest =
        std::lerp(segments[stem.front()].start.z, segments[stem.back()].end.z, followed_height);
    for (const int vertex : vertices_of(cards, piece)) {
      const double height = min(cards.positions[vertex].z, highest);
      mesh.element_of_vertex[first + vertex] = element;
      mesh.bindings[first + vertex] = Binding::to(*std::partition_point(
          stem.begin(), stem.end() - 1, [&](int n) { return segments[n].end.z < height; }));
    }
  }
}

void append_painted(Surface more, std::vector<Rgba> colours, Surface& surface) {
  more.colour_sets.insert(more.colour_sets.begin(), std::move(colours));
  surface.append(more);
}

std::vector<Rgba> colours_under(const Aside& lower, std::span<const int> piece_of_vertex,
                                const Surface& finest) {
  if (lower.surface.triangles.empty()) return {};
  const Matcher matcher(finest, piece_of_vertex,
                        std::vector<Matcher::Part>(std::ranges::max(piece_of_vertex) + 1));
  std::vector<Rgba> colours;
  colours.reserve(lower.surface.positions.size());
  for (const auto& [triangle, shares, distance] : matcher.match(lower)) {
    Vec3 sum;
    for (int corner = 0; corner < 3; ++corner)
      sum += shares[corner] * rgb_of(finest.colour_sets.front()[finest.triangles[triangle][corner]]);
    colours.push_back(texel_of(sum.as<float>(), 1));
  }
  return colours;
}

// The offset that grows with the square of the height and best fits the plant's.
std::vector<Rgba> colours_of_a_lean(const Surface& billboards, const Surface& finest) {
  constexpr Vec3 unmoved{0.5, 0.5, 0.5};
  const double ground = bounds_of(finest.positions).low.z;
  const auto shape_at = [&](const Vec3& place) { return square(max(place.z - ground, 0.0)); };
  Vec3 moment;
  double squares = 1e-300;
  for (int n = 0; n < finest.vertices(); ++n) {
    moment += shape_at(finest.positions[n]) * (rgb_of(finest.colour_sets.front()[n]) - unmoved);
    squares += square(shape_at(finest.positions[n]));
  }
  std::vector<Rgba> colours;
  colours.reserve(billboards.positions.size());
  for (const Vec3& place : billboards.positions) {
    Rgba& colour =
        colours.emplace_back(texel_of((unmoved + shape_at(place) / squares * moment).as<float>(), 1));
    for (float& channel : colour) channel = clamp(channel, 0.0F, 1.0F);
  }
  return colours;
}

}  // namespace

void bind_to_the_plant(const Aside& aside, const Skeleton& segments, TreeMesh& mesh) {
  if (aside.surface.triangles.empty()) return;
  bind_lower_levels(part_for(aside, mesh.surface.outline, {Purpose::lower_level}), mesh);
  bind_billboards(part_for(aside, mesh.surface.outline, {Purpose::billboard}), segments, mesh);
  keep_still(aside, mesh.surface);
}

void paint_like_the_plant(const Aside& aside, std::span<const int> piece_of_vertex, Surface& surface) {
  if (aside.surface.triangles.empty() || surface.triangles.empty()) return;
  Aside lower = part_for(aside, surface.outline, {Purpose::lower_level});
  Surface billboards = part_for(aside, surface.outline, {Purpose::billboard}).surface;
  std::vector<Rgba> under = colours_under(lower, piece_of_vertex, surface);
  std::vector<Rgba> leaning = colours_of_a_lean(billboards, surface);
  append_painted(std::move(lower.surface), std::move(under), surface);
  append_painted(std::move(billboards), std::move(leaning), surface);
  keep_still(aside, surface);
}

}  // namespace bough
