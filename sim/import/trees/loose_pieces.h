#pragma once

#include <span>

#include "sim/tree/skeleton.h"

// Wood in several pieces. Parents come before their children, and each piece's root has a negative parent.
namespace bough {

// Joining takes time in proportion to pieces x cylinders.
inline constexpr int most_pieces = 1000;

// m, from a point to the nearest place on a cylinder's axis.
double distance_to_axis(const Vec3& point, const Cylinder& cylinder);

// m, from a cylinder's start to its parent's bark; negative inside it.
double gap_to_parent(const Skeleton& wood, int child);

// The root that stands in the ground: the lowest of the thick ones, as a stray twig may hang lower still.
int likeliest_base(const Skeleton& wood, std::span<const int> roots);

// Makes each other root a child of the nearest cylinder that leads to `base`, closest gaps first. Nothing
// moves, so a parent may now come after its child.
void join_to_nearest_wood(Skeleton& wood, int base);

}  // namespace bough
