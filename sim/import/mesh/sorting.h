#pragma once

// What each piece of a mesh is, by its own shape, its material and the artist's rules.

#include <deque>

#include "sim/import/mesh/cards.h"
#include "sim/import/mesh/rulings.h"

namespace bough {

enum class PieceKind : std::uint8_t {
  wood,   // a tube or a solid
  card,   // a leaf or a frond, by its size and where it is held
  spine,  // a card that has been given one
  crown,
  rigid,
  trim,    // a sheet of bark, such as the cap of a cut branch
  ground,  // it stays still, and is no part of the plant
};

// A piece, or several cards that cross.
struct SortedPiece {
  const Piece* piece = nullptr;
  Ruling ruling;
  PieceKind kind = PieceKind::card;
  KindFrom reason = KindFrom::card;
  ParentFrom still_from = ParentFrom::unknown;  // why it is ground
  Tissue tissue = Tissue::unknown;
  Bounds bounds;
  Card card;
  double area = 0;  // m^2, of all its surface
  bool is_sheet = false, is_closed = false, is_ball = false, is_ring = false;
  bool is_hung = false;  // a stem that is held elsewhere than at its foot

  double one_sided_area() const { return is_closed ? area / 2 : area; }
  // The file or the artist has said that it is one leaf.
  bool is_surely_leaf() const { return reason == KindFrom::file || ruling.kind == ElementKind::leaf; }
};

struct SortedPieces {
  std::vector<SortedPiece> all;
  std::deque<Piece> made;  // those that were joined or painted
  int crossed = 0;         // cards

  // The pieces must outlive it. Solids are all wood as yet, unless a rule says otherwise.
  SortedPieces(const MeshModel& model, std::span<const Piece> pieces);
};

// The still things that a plant may hang from, such as a basket or a wall.
class Anchors {
 public:
  // `all` bounds the whole mesh.
  Anchors(std::span<const SortedPiece> pieces, const Bounds& all);

  // Where a piece hangs from one: because the artist says so, or because it is a card whose end touches one
  // that is off the ground. Nothing if it does not.
  std::optional<Hold> hold_of(const SortedPiece& sorted) const;

 private:
  std::span<const SortedPiece> pieces_;
  WoodIndex edges_;  // each one's `source` is its piece
  bool is_empty_;
  double ground_;  // m
};

}  // namespace bough
