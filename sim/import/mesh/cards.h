#pragma once

// Cards: which of them cross, where one is held, and the spine along which it bends.

#include "sim/import/mesh/limb.h"
#include "sim/tree/nearest.h"

namespace bough {

// The measures of a sheet, or of a thin solid that is taken for one.
struct Card {
  Vec3 centre;               // of its area
  Vec3 normal;               // of the plane that is nearest to it
  Vec3 axis;                 // a unit vector along its longest way
  double length = 0;         // m, between the points that are furthest apart
  double area = 0;           // m^2, of one side
  bool is_connected = true;  // or else it is several that cross, and `area` is of the largest

  Card() = default;
  Card(const Piece& piece, double one_sided_area);

  double width() const { return area / max(length, 1e-30); }
  // About three times as long as wide.
  bool is_slender() const { return length > 3.2 * width(); }
};

// Cards of a like size that pass through each other's middles, or share a long edge, are one picture seen
// from several sides. Returns each such set, as places in the lists, with its largest first.
std::vector<std::vector<int>> crossed_cards(std::span<const Piece* const> pieces, std::span<const Card> cards,
                                            double mesh_height);
Piece joined(std::span<const Piece* const> pieces);

// The points at which a card is held, and the way that it runs from there.
struct Hold {
  End base;
  Vec3 outward;
};

// By the end from which it runs along a unit vector.
Hold hold_along(const Piece& piece, const Vec3& outward);
// By its lower end, or by the one nearer the `hub` of a rosette if it lies or arches.
Hold hold_on_ground(const Piece& piece, const Card& card, const Vec3& hub);
// Whether it narrows to a point on its way from there, as a blade of grass does.
bool is_pointed(const Piece& piece, const Card& card, const Hold& hold);

struct Grip {
  Hold hold;
  int cylinder = -1;
  double gap = Bounds::far;  // m, from its bark
  bool touches = false;
  bool is_by_middle = false;  // so that the card has no free length to bend
};

// Where the wood that is accepted comes nearest to holding it. A slender card is held by an end.
Grip grip_of(const Piece& piece, const Card& card, const WoodIndex& wood,
             const std::function<bool(int)>& accepts = {});

// A chain of cylinders along its middle, which carry `leaf_area` (m^2). They are about as heavy as its
// leaves; size_spines() makes them as stiff.
Limb spine_of(const Piece& piece, const Card& card, const Hold& hold, double leaf_area);

}  // namespace bough
