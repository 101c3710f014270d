#include "sim/import/mesh/pieces.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "sim/import/mesh/bucket_sort.h"
#include "sim/import/mesh/disjoint_sets.h"

namespace bough {

namespace {

constexpr double weld_distance = 2e-6;  // of the mesh's size: some ten roundings of a float
constexpr int fewest_edges_in_a_ring = 3;

// Objects weld to each other, unless the file hangs one from another and so tells them apart.
std::vector<int> weld_groups_of_nodes(const MeshModel& model, Welding welding) {
  std::vector<bool> is_filled(model.nodes.size());
  for (const int node : model.node_of_vertex) is_filled[node] = true;
  std::vector<int> groups(model.nodes.size());
  for (int node = 0; node < std::ssize(groups); ++node) {
    const int parent = model.nodes[node].parent;
    if (welding == Welding::within_nodes || model.nodes[node].leaf_pivot ||
        (parent >= 0 && (is_filled[parent] || groups[parent] > 0)))
      groups[node] = node + 1;
  }
  return groups;
}

// Finds the first vertex at each place, through a hashed grid whose cells are far wider than the tolerance,
// so that most searches look into one.
class Welder {
 public:
  explicit Welder(const MeshModel& model)
      : positions_(model.surface.positions),
        bounds_(bounds_of(positions_)),
        tolerance_(weld_distance * max(bounds_.longest_side(), 1e-30)),
        first_in_bucket_(std::bit_ceil(2 * positions_.size()), -1),
        links_(positions_.size()) {}

  int first_at(int vertex, int group) {
    // Vertices come in order, and a large mesh's buckets are far out of the cache.
    const Vec3& later = positions_[min<std::size_t>(vertex + 16, positions_.size() - 1)];
    __builtin_prefetch(&first_in_bucket_[bucket_of(cell_of(later), group)]);
    const Vec3& point = positions_[vertex];
    const Vec3 reach{tolerance_, tolerance_, tolerance_};
    const Index3 low = cell_of(point - reach);
    const Index3 high = cell_of(point + reach);
    for (int x = low.x; x <= high.x; ++x) {
      for (int y = low.y; y <= high.y; ++y) {
        for (int z = low.z; z <= high.z; ++z) {
          if (const int found = find(point, {x, y, z}, group); found >= 0) return found;
        }
      }
    }
    int& first = first_in_bucket_[bucket_of(cell_of(point), group)];
    links_[vertex] = {first, group};
    return first = vertex;
  }

 private:
  // No index is negative.
  Index3 cell_of(const Vec3& point) const {
    return ((point - bounds_.low) / (16 * tolerance_) + Vec3{0.5, 0.5, 0.5}).as<int>();
  }

  // By Fibonacci hashing.
  std::size_t bucket_of(const Index3& cell, int group) const {
    std::uint64_t bits = group;
    for (int axis = 0; axis < 3; ++axis)
      bits = (bits + static_cast<std::uint64_t>(cell[axis])) * 0x9e3779b97f4a7c15U;
    return (bits >> 32U) & (first_in_bucket_.size() - 1);
  }

  int find(const Vec3& point, const Index3& cell, int group) const {
    int vertex = first_in_bucket_[bucket_of(cell, group)];
    while (vertex >= 0 && (links_[vertex].group != group || norm(positions_[vertex] - point) > tolerance_))
      vertex = links_[vertex].next;
    return vertex;
  }

  struct Link {
    int next = -1, group = 0;
  };

  const std::vector<Vec3>& positions_;
  Bounds bounds_;
  double tolerance_;
  std::vector<int> first_in_bucket_;
  std::vector<Link> links_;
};

class Cutter {
 public:
  explicit Cutter(MeshModel& model)
      : model_(model), triangles_(model.surface.triangles), sets_(triangles_.size()) {}

  std::vector<Piece> cut(Welding welding) && {
    weld(welding);
    sort_out_faces();
    join_across_edges();
    join_whole_leaves();
    return gather();
  }

 private:
  enum class Face : std::uint8_t { plain, twin, collapsed };
  using Keyed = std::pair<std::array<int, 3>, int>;  // sorted points, and a triangle that has them
  struct Seam {
    std::pair<int, int> welds;
    int one, other;  // the two triangles beside it
  };

  void weld(Welding welding) {
    Welder welder(model_);
    const std::vector<int> groups = weld_groups_of_nodes(model_, welding);
    weld_of_.reserve(model_.surface.positions.size());
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex)
      weld_of_.push_back(welder.first_at(vertex, groups[model_.node_of_vertex[vertex]]));
  }

  std::array<int, 3> sorted_welds(int triangle) const {
    const auto [a, b, c] = triangles_[triangle];
    std::array welds{weld_of_[a], weld_of_[b], weld_of_[c]};
    std::ranges::sort(welds);
    return welds;
  }

  void sort_out_faces() {
    faces_.assign(triangles_.size(), Face::plain);
    std::vector<Keyed> keyed;
    keyed.reserve(triangles_.size());
    for (int triangle = 0; triangle < std::ssize(triangles_); ++triangle) {
      const auto welds = sorted_welds(triangle);
      if (welds[0] == welds[1] || welds[1] == welds[2]) {
        faces_[triangle] = Face::collapsed;
      } else {
        keyed.emplace_back(welds, triangle);
      }
    }
    bucket_sort(keyed, weld_of_.size(), [](const Keyed& own) { return own.first[0]; });
    for (std::size_t n = 1; n < keyed.size(); ++n) {
      if (keyed[n].first != keyed[n - 1].first) continue;
      faces_[keyed[n].second] = Face::twin;
      sets_.join(keyed[n].second, keyed[n - 1].second);
    }
  }

  void join_across_edges() {
    std::vector<std::pair<std::pair<int, int>, int>> sides;  // an edge, and a triangle beside it
    sides.reserve(3 * triangles_.size());
    for (int triangle = 0; triangle < std::ssize(triangles_); ++triangle) {
      if (faces_[triangle] != Face::plain) continue;
      const auto [a, b, c] = sorted_welds(triangle);
      for (const auto& edge : {std::pair(a, b), std::pair(a, c), std::pair(b, c)})
        sides.emplace_back(edge, triangle);
    }
    bucket_sort(sides, weld_of_.size(), [](const auto& side) { return side.first.first; });
    std::vector<std::vector<int>> fans;  // the triangles at each non-manifold edge
    std::vector<Seam> feet;
    for (std::size_t first = 0, last = 0; first < sides.size(); first = last) {
      while (last < sides.size() && sides[last].first == sides[first].first) ++last;
      if (last - first == 2) {
        const Seam seam{sides[first].first, sides[first].second, sides[first + 1].second};
        if (is_foot_of_a_v(seam)) {
          feet.push_back(seam);
        } else {
          sets_.join(seam.one, seam.other);
        }
      }
      if (last - first <= 2) continue;
      std::vector<int>& fan = fans.emplace_back();
      for (std::size_t n = first; n < last; ++n) fan.push_back(sides[n].second);
    }
    join_across_rings(fans);
    join_across_feet(std::move(feet));
  }

  Vec3 middle_of(const Seam& seam) const {
    return model_.surface.positions[seam.welds.first] + span_of(seam) / 2;
  }
  Vec3 span_of(const Seam& seam) const {
    return model_.surface.positions[seam.welds.second] - model_.surface.positions[seam.welds.first];
  }

  // Whether the edge is level, and both triangles rise from it.
  bool is_foot_of_a_v(const Seam& seam) const {
    constexpr double least_slope = 0.3;  // as a sine
    const Vec3 span = span_of(seam);
    if (square(span.z) > 0.01 * dot(span, span)) return false;
    return std::ranges::all_of(std::array{seam.one, seam.other}, [&](int triangle) {
      const auto [a, b, c] = triangles_[triangle];
      const std::vector<Vec3>& places = model_.surface.positions;
      const Vec3 rise = cross(span, cross((places[a] + places[b] + places[c]) / 3 - middle_of(seam), span));
      return rise.z > least_slope * norm(rise);
    });
  }

  // Opposite fronds of a rosette may start from one edge, which then crosses another pair's. They stay apart
  // if they meet nowhere else.
  void join_across_feet(std::vector<Seam> feet) {
    std::map<std::pair<int, int>, int> meetings;
    std::map<int, Bounds> sides;
    const auto sets_of = [&](const Seam& seam) {
      return std::pair<int, int>(std::minmax({sets_.find(seam.one), sets_.find(seam.other)}));
    };
    for (const Seam& seam : feet) {
      const auto [one, other] = sets_of(seam);
      if (one == other) continue;
      ++meetings[{one, other}];
      sides.insert({{one, {}}, {other, {}}});
    }
    if (sides.empty()) return;
    const std::vector<Vec3>& places = model_.surface.positions;
    for (int triangle = 0; triangle < std::ssize(triangles_); ++triangle) {
      const auto side = sides.find(sets_.find(triangle));
      for (int corner = 0; side != sides.end() && corner < 3; ++corner)
        side->second.include(places[triangles_[triangle][corner]]);
    }
    // A wide file holds several plants.
    const Bounds all = bounds_of(places);
    const double shortest = shortest_frond * min(all.longest_side(), 4 * all.size().z);
    const auto others = std::ranges::partition(feet, [&](const Seam& seam) {
      const auto [one, other] = sets_of(seam);
      return one != other && meetings[{one, other}] == 1 &&
             min(norm(sides[one].size()), norm(sides[other].size())) > max(2 * norm(span_of(seam)), shortest);
    });
    const std::span between_fronds(feet.begin(), others.begin());
    for (const Seam& seam : others) sets_.join(seam.one, seam.other);
    for (const Seam& seam : between_fronds) {
      const auto crosses = [&](const Seam& other) {
        const double width = norm(span_of(seam));
        return norm(middle_of(other) - middle_of(seam)) < 0.1 * width &&
               norm(cross(span_of(seam), normalized(span_of(other)))) > 0.2 * width;
      };
      if (std::ranges::none_of(between_fronds, crosses)) sets_.join(seam.one, seam.other);
    }
  }

  // Lengths of trunk that were capped and then stacked are still one trunk.
  void join_across_rings(std::vector<std::vector<int>>& fans) {
    std::map<std::pair<int, int>, int> shared_edges;
    for (std::vector<int>& fan : fans) {
      for (int& member : fan) member = sets_.find(member);
      std::ranges::sort(fan);
      fan.erase(std::ranges::unique(fan).begin(), fan.end());
      for (std::size_t n = 1; n < fan.size(); ++n) ++shared_edges[{fan[n - 1], fan[n]}];
    }
    for (const auto& [pair, count] : shared_edges) {
      if (count >= fewest_edges_in_a_ring) sets_.join(pair.first, pair.second);
    }
  }

  void join_whole_leaves() {
    std::vector<int> first_of_node(model_.nodes.size(), -1);
    for (int triangle = 0; triangle < std::ssize(triangles_); ++triangle) {
      const int node = model_.node_of_vertex[triangles_[triangle].x];
      if (!model_.nodes[node].leaf_pivot || faces_[triangle] == Face::collapsed) continue;
      if (first_of_node[node] < 0) first_of_node[node] = triangle;
      sets_.join(first_of_node[node], triangle);
    }
  }

  // Triangles in the file's order within each piece, and pieces by their first.
  std::vector<std::pair<int, int>> triangles_by_piece() {
    std::vector<std::pair<int, int>> order;
    order.reserve(triangles_.size());
    for (int triangle = 0; triangle < std::ssize(triangles_); ++triangle) {
      if (faces_[triangle] != Face::collapsed) order.emplace_back(sets_.find(triangle), triangle);
    }
    bucket_sort(order, triangles_.size(), [](const auto& own) { return own.first; });
    return order;
  }

  // The point and the new vertex that stand for a vertex in the last piece.
  std::pair<int, int> adopt(int vertex) {
    constexpr int most_to_compare = 32;  // so that the hub of a large fan does not take quadratic time
    Piece& piece = pieces_.back();
    const int index = static_cast<int>(pieces_.size()) - 1;
    Use& use = uses_[weld_of_[vertex]];
    if (use.piece != index) {
      if (use.piece >= 0 && last_parted_ != index) {
        ++parted_;
        last_parted_ = index;
      }
      use = {index, static_cast<int>(piece.points.size())};
      piece.points.push_back(model_.surface.positions[vertex]);
    }
    for (int kept = use.last_vertex, tried = 0; kept >= 0 && tried < most_to_compare; ++tried) {
      const int other = kept_[kept];
      if (model_.surface.are_alike(vertex, other) && model_.skin[vertex] == model_.skin[other])
        return {use.point, kept};
      kept = earlier_at_point_[kept];
    }
    earlier_at_point_.push_back(std::exchange(use.last_vertex, static_cast<int>(kept_.size())));
    kept_.push_back(vertex);
    piece.vertices.emplace_back(use.last_vertex, use.point);
    return {use.point, use.last_vertex};
  }

  std::vector<Piece> gather() {
    uses_.resize(weld_of_.size());
    std::vector<Index3> renumbered;
    std::vector<int> kept_triangles;
    renumbered.reserve(triangles_.size());
    kept_triangles.reserve(triangles_.size());
    for (const auto& [first, triangle] : triangles_by_piece()) {
      if (first == triangle) pieces_.push_back({.node = model_.node_of_vertex[triangles_[triangle].x]});
      Index3 points;
      Index3& vertices = renumbered.emplace_back();
      for (int corner = 0; corner < 3; ++corner)
        std::tie(points[corner], vertices[corner]) = adopt(triangles_[triangle][corner]);
      kept_triangles.push_back(triangle);
      if (faces_[triangle] == Face::twin) continue;
      pieces_.back().triangles.push_back(points);
      pieces_.back().tissue_of_triangle.push_back(model_.tissue_of_triangle[triangle]);
    }
    report(static_cast<int>(triangles_.size() - kept_triangles.size()));

    Surface surface = model_.surface.with_vertices(kept_);
    surface.triangles = std::move(renumbered);
    surface.material_of_triangle = gathered(model_.surface.material_of_triangle, kept_triangles);
    if (!model_.surface.object_of_triangle.empty())
      surface.object_of_triangle = gathered(model_.surface.object_of_triangle, kept_triangles);
    surface.outline = std::move(model_.surface.outline);
    surface.still = std::move(model_.surface.still);
    surface.materials = std::move(model_.surface.materials);
    model_.surface = std::move(surface);
    model_.tissue_of_triangle = gathered(model_.tissue_of_triangle, kept_triangles);
    model_.node_of_vertex = gathered(model_.node_of_vertex, kept_);
    model_.skin = gathered(model_.skin, kept_);
    return std::move(pieces_);
  }

  void report(int collapsed) {
    if (collapsed > 0) {
      model_.repairs.push_back(
          {"collapsed_faces", collapsed,
           fmt::format("removed triangles with two corners in one place ({} in the file)", collapsed)});
    }
    if (parted_ > 0) {
      model_.repairs.push_back(
          {"joined_pieces", parted_,
           fmt::format("parted pieces that were joined to another only by a shared "
                       "vertex, a non-manifold edge or the hub of a rosette ({} in the file)",
                       parted_)});
    }
  }

  // Of a welded place, by the last piece to reach it.
  struct Use {
    int piece = -1, point = -1, last_vertex = -1;
  };

  MeshModel& model_;
  const std::vector<Index3>& triangles_;
  DisjointSets sets_;
  std::vector<int> weld_of_;  // the first vertex at the same place
  std::vector<Face> faces_;
  std::vector<Piece> pieces_;
  std::vector<Use> uses_;
  std::vector<int> kept_, earlier_at_point_;  // for each new vertex: the old one, and another new one
  int parted_ = 0, last_parted_ = -1;
};

}  // namespace

std::vector<Piece> cut_into_pieces(MeshModel& model, Welding welding) { return Cutter(model).cut(welding); }

Bounds bounds_of(const Surface& surface, std::span<const int> triangles) {
  Bounds bounds;
  for (const int triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner)
      bounds.include(surface.positions[surface.triangles[triangle][corner]]);
  }
  return bounds;
}

std::vector<int> vertices_of(const Surface& surface, std::span<const int> triangles) {
  std::vector<int> vertices;
  vertices.reserve(3 * triangles.size());
  for (const int triangle : triangles) {
    for (int corner = 0; corner < 3; ++corner) vertices.push_back(surface.triangles[triangle][corner]);
  }
  std::ranges::sort(vertices);
  vertices.erase(std::ranges::unique(vertices).begin(), vertices.end());
  return vertices;
}

Aside in_pieces(const Surface& surface, std::span<const int> triangles) {
  if (triangles.empty()) return {};
  std::vector<int> kept;
  MeshModel model{surface.with_triangles(triangles, kept), std::vector<Tissue>(triangles.size())};
  Surface& own = model.surface;
  model.assign_new_vertices(0);
  model.nodes.resize(std::ranges::max(own.object_of_triangle) + 2);
  for (std::size_t n = 0; n < triangles.size(); ++n) {
    for (int corner = 0; corner < 3; ++corner)
      model.node_of_vertex[own.triangles[n][corner]] = own.object_of(n) + 1;
  }
  const std::vector<Piece> pieces = cut_into_pieces(model, Welding::within_nodes);
  own.fill_normals();
  std::vector<int> piece_of_vertex(own.positions.size());
  for (int piece = 0; piece < std::ssize(pieces); ++piece) {
    for (const auto& [vertex, point] : pieces[piece].vertices) piece_of_vertex[vertex] = piece;
  }
  return {std::move(own), std::move(piece_of_vertex)};
}

Aside part_of(const Aside& aside, std::span<const int> triangles) {
  std::vector<int> kept;
  Surface surface = aside.surface.with_triangles(triangles, kept);
  return {std::move(surface), gathered(aside.piece_of_vertex, kept)};
}

// Each piece is named for its first vertex.
void append_pieces(const Aside& more, Aside& aside) {
  const int first = aside.surface.vertices();
  std::unordered_map<int, int> renamed;
  for (int vertex = 0; vertex < more.surface.vertices(); ++vertex)
    aside.piece_of_vertex.push_back(
        renamed.try_emplace(more.piece_of_vertex[vertex], first + vertex).first->second);
  aside.surface.append(more.surface);
}

std::vector<std::vector<int>> pieces_of(const Aside& aside) {
  std::unordered_map<int, std::size_t> places;
  std::vector<std::vector<int>> pieces;
  for (int triangle = 0; triangle < std::ssize(aside.surface.triangles); ++triangle) {
    const auto [place, is_new] =
        places.try_emplace(aside.piece_of_vertex[aside.surface.triangles[triangle].x], pieces.size());
    (is_new ? pieces.emplace_back() : pieces[place->second]).push_back(triangle);
  }
  return pieces;
}

}  // namespace bough
