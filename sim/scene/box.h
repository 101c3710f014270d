#pragma once

#include "sim/scene/scene.h"

namespace bough {

// What the box must hold, and the room that it should leave round that: m in the tunnel's axes.
struct BoxContents {
  Bounds solid, room;
  double cell_size = 0;  // m, that the largest thing in it needs
};

BoxContents contents_of(const Scene& scene);

// What a box with cells of that size (m) should hold for a probe.
Bounds room_round(const Vec3& probe, double cell_size);

// A box with periodic sides must span just one repeat of the forest.

Sides sides_of(TunnelSides sides);

// Along each periodic axis, gives a box in the tunnel's axes the span of the scatters, if there are any.
void fit_to_periods(const Scene& scene, Bounds& box);

// m, near `wanted`, such that the periods of a box of this size are as nearly whole cells as can be.
double cell_size_for_periods(TunnelSides sides, const Vec3& size, double wanted);

// Where the forest or the terrain would not meet itself across the sides.
void warn_of_seams(Scene& scene, const Grid& grid);

// Sets the scene's flow, and the [fluid] keys that were left open. Refuses a box that leaves out a tree.
// Probes outside it get an outer flow, or are refused.
void fit_box(Scene& scene);

// Where trees push on the scene's flow, gives it a second one for the wind without them. Call it once the
// first has its blocks.
void fit_empty_box(Scene& scene);

}  // namespace bough
