#include "sim/import/mesh/sorting.h"

#include <algorithm>

#include "core/in_parallel.h"

namespace bough {
namespace {

Tissue tissue_of(const Piece& piece) {
  const auto count = [&](Tissue tissue) { return std::ranges::count(piece.tissue_of_triangle, tissue); };
  if (count(Tissue::leaf) == std::ssize(piece.triangles)) return Tissue::leaf;
  return count(Tissue::wood) > 0 ? Tissue::wood : Tissue::unknown;
}

bool is_a_floor(const SortedPiece& sheet, const Bounds& all) {
  const Bounds& bounds = sheet.bounds;
  // A rosette's leaves lie low too, but reach out from the middle.
  const Vec3 offset = bounds.centre() - all.centre();
  const bool is_aside =
      sheet.card.is_slender() || std::hypot(offset.x, offset.y) > 0.4 * bounds.longest_side();
  return bounds.size().z < 0.05 * bounds.longest_side() && bounds.high.z < all.low.z + 0.1 * all.size().z &&
         bounds.longest_side() > 0.25 * all.longest_side() && sheet.tissue != Tissue::leaf && !is_aside;
}

void follow_rule(SortedPiece& sorted, ElementKind kind, const Bounds& all) {
  sorted.reason = KindFrom::rule;
  const bool is_on_ground =
      sorted.ruling.parent == Ruling::ground ||
      (sorted.ruling.parent == Ruling::no_parent && sorted.bounds.low.z < all.low.z + 0.02 * all.size().z);
  if (kind == ElementKind::rigid) {
    sorted.kind = is_on_ground ? PieceKind::ground : PieceKind::rigid;
  } else {
    sorted.kind = kind == ElementKind::wood && !sorted.is_sheet ? PieceKind::wood : PieceKind::card;
  }
}

SortedPiece sorted_piece(const MeshModel& model, const Piece& piece, Ruling ruling, const Bounds& all) {
  const Shell shell(piece);
  SortedPiece sorted{.piece = &piece,
                     .ruling = std::move(ruling),
                     .tissue = tissue_of(piece),
                     .bounds = bounds_of(piece.points),
                     .area = shell.area(),
                     .is_sheet = shell.is_sheet(),
                     .is_closed = shell.is_closed(),
                     .is_ball = shell.is_ball(),
                     .is_ring = shell.is_ring()};
  sorted.card = Card(piece, sorted.is_sheet ? sorted.one_sided_area() : sorted.area / 2);
  if (sorted.ruling.kind) {
    follow_rule(sorted, *sorted.ruling.kind, all);
  } else if (model.nodes[piece.node].leaf_pivot) {
    sorted.reason = KindFrom::file;
  } else if (!sorted.is_sheet) {
    sorted.kind = PieceKind::wood;
    sorted.reason = KindFrom::tube;
  } else if (sorted.tissue == Tissue::wood) {
    sorted.kind = PieceKind::trim;
  } else if (sorted.ruling == Ruling() && is_a_floor(sorted, all)) {
    sorted.kind = PieceKind::ground;
  }
  return sorted;
}

void join_crossed_cards(SortedPieces& sorted, double mesh_height) {
  std::vector<SortedPiece*> sheets;
  std::vector<const Piece*> pieces;
  std::vector<Card> cards;
  for (SortedPiece& one : sorted.all) {
    if (!one.is_sheet || one.area == 0 || one.kind == PieceKind::ground || one.reason == KindFrom::file)
      continue;
    sheets.push_back(&one);
    pieces.push_back(one.piece);
    cards.push_back(one.card);
  }
  for (std::vector<int>& set : crossed_cards(pieces, cards, mesh_height)) {
    SortedPiece& first = *sheets[set.front()];
    std::erase_if(set, [&](int n) {
      const Ruling& own = sheets[n]->ruling;
      return sheets[n]->kind != first.kind || own.kind != first.ruling.kind ||
             own.parent != first.ruling.parent;
    });
    if (set.size() < 2) continue;
    first.piece = &sorted.made.emplace_back(joined(gathered(pieces, set)));
    first.bounds = bounds_of(first.piece->points);
    first.card = Card(*first.piece, first.card.area);
    first.card.is_connected = first.is_ring = false;
    for (const int other : std::span(set).subspan(1)) {
      first.area += sheets[other]->area;
      std::ranges::copy(sheets[other]->ruling.groups, std::back_inserter(first.ruling.groups));
      sheets[other]->piece = nullptr;
    }
    sorted.crossed += static_cast<int>(set.size());
  }
  std::erase_if(sorted.all, [](const SortedPiece& one) { return one.piece == nullptr; });
}

}  // namespace

SortedPieces::SortedPieces(const MeshModel& model, std::span<const Piece> pieces) {
  const Bounds bounds = bounds_of(model.surface.positions);
  std::vector<Ruling> rulings = rulings_on(model, pieces);
  all.resize(pieces.size());
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    all[n].piece = &pieces[n];
    if (rulings[n].tissues.empty()) continue;
    made.push_back(pieces[n]);
    made.back().tissue_of_triangle = std::move(rulings[n].tissues);
    all[n].piece = &made.back();
  }
  in_parallel(all.size(), [&](std::size_t n) {
    all[n] = sorted_piece(model, *all[n].piece, std::move(rulings[n]), bounds);
  });
  join_crossed_cards(*this, bounds.size().z);
}

}  // namespace bough
