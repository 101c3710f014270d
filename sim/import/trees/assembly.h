#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "sim/import/trees/tree_format.h"
#include "sim/tree/skeleton.h"

namespace bough {

// Wood in several pieces. Parents come before their children, and each piece's root has a negative parent.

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

// Connects and cleans a file's cylinders into a valid skeleton, adding each kind of change to `repairs`.
// Sound cylinders keep their ends, radius and stiffness. What cannot be mended is an InputError.
Skeleton assemble(const std::filesystem::path& file, const ListedTree& listed, std::vector<Repair>& repairs);

}  // namespace bough
