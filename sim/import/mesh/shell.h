#pragma once

#include "sim/import/mesh/pieces.h"

namespace bough {

// Distances along a piece's edges from some of its points.
struct Geodesics {
  std::vector<double> distance;  // m
  std::vector<int> last_edge;    // of the shortest path to each point; -1 where paths start
  std::vector<int> order;        // the points that were reached, nearest first

  double longest() const { return distance[order.back()]; }
};

// The points of a rim or a cap, or the one point of a sharp tip.
struct End {
  std::vector<int> points;
  Vec3 centre;
  bool is_open = false;
};

// A piece with its edges: what shape it has, and where it ends.
class Shell {
 public:
  struct Edge {
    int from, to, faces;
  };

  explicit Shell(const Piece& piece);

  const Piece& piece() const { return piece_; }
  const std::vector<Edge>& edges() const { return edges_; }
  const Index3& edges_of(int triangle) const { return edges_of_triangle_[triangle]; }

  double area() const { return area_; }  // m^2
  bool is_closed() const { return rim_length_ == 0; }
  // A card, flat or bent, with or without a back: not a tube or a solid.
  bool is_sheet() const;
  // Open, and with one hole through it, as a collar is.
  bool is_ring() const {
    return !is_closed() && piece_.points.size() + piece_.triangles.size() == edges_.size();
  }
  // Closed, and rounder than any cylinder.
  bool is_ball() const;

  Geodesics geodesics_from(std::span<const int> points) const;
  // Of a tube or a solid: its widest opening or else one extreme, and the end furthest from that.
  std::array<End, 2> ends() const;
  // The end on which it would stand.
  End foot() const;

 private:
  std::span<const int> edges_at(int point) const;
  double length_of(const Edge& edge) const { return norm(piece_.points[edge.to] - piece_.points[edge.from]); }
  End end_of(std::vector<int> points, bool is_open) const;
  // The points that chosen edges lead to from one. Each edge is crossed off as it is used.
  std::vector<int> flood(int start, std::vector<bool>& is_chosen) const;
  std::vector<bool> rim_edges() const;
  std::optional<End> widest_rim() const;
  // `hint` is a unit vector along which the piece likely runs from there.
  End end_at(int point, const Vec3& hint = {}) const;

  const Piece& piece_;
  std::vector<Edge> edges_;
  std::vector<Index3> edges_of_triangle_;
  std::vector<int> first_at_point_, edges_by_point_;
  double area_ = 0, rim_length_ = 0, volume_ = 0;
  Vec3 facing_;  // the sum of its area vectors
};

}  // namespace bough
