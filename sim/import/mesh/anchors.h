#pragma once

#include "sim/import/mesh/sorting.h"

namespace bough {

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
