#include "sim/import/mesh/anchors.h"

#include <algorithm>

namespace bough {
namespace {

Skeleton edges_of_still(std::span<const SortedPiece> pieces) {
  Skeleton edges;
  for (int index = 0; index < std::ssize(pieces); ++index) {
    if (pieces[index].kind != PieceKind::ground) continue;
    const Piece& piece = *pieces[index].piece;
    for (const auto& [a, b, c] : piece.triangles) {
      for (const auto& [from, to] : {std::pair(a, b), std::pair(b, c), std::pair(c, a)})
        edges.push_back({.start = piece.points[from], .end = piece.points[to], .source = index});
    }
  }
  return edges;
}

}  // namespace

Anchors::Anchors(std::span<const SortedPiece> pieces, const Bounds& all)
    : pieces_(pieces),
      edges_(edges_of_still(pieces)),
      is_empty_(std::ranges::count(pieces, PieceKind::ground, &SortedPiece::kind) == 0),
      ground_(all.low.z + 0.1 * all.size().z) {}

std::optional<Hold> Anchors::hold_of(const SortedPiece& sorted) const {
  const int group = sorted.ruling.parent;
  const bool is_free_card =
      group == Ruling::no_parent && sorted.kind == PieceKind::card && sorted.card.is_slender();
  if (is_empty_ || sorted.area == 0 || sorted.kind == PieceKind::ground || (group < 0 && !is_free_card))
    return std::nullopt;
  const Grip grip = grip_of(*sorted.piece, sorted.card, edges_, [&](int edge) {
    const SortedPiece& anchor = pieces_[edges_[edge].source];
    return group >= 0 ? std::ranges::count(anchor.ruling.groups, group) > 0 : anchor.bounds.low.z > ground_;
  });
  if (grip.cylinder < 0 || (group < 0 && !grip.touches)) return std::nullopt;
  return grip.hold.base.points.empty() ? hold_along(*sorted.piece, sorted.card.axis) : grip.hold;
}

}  // namespace bough
