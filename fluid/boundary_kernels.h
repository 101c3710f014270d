#pragma once

// Most of these are rules for one sheet. They run several to a kernel, since a GPU pays by the launch.

#include <array>

#include "fluid/field.h"
#include "fluid/inflow.h"
#include "fluid/land.h"
#include "fluid/layers.h"

namespace bough {

// Up to `Capacity` rules, each a functor of (a, b).
template <class Rule, int Capacity>
struct SheetRules {
  std::array<Rule, Capacity> rules{};
  int count = 0;
  int first_b = 0;

  void add(const Rule& rule) { rules.at(count++) = rule; }
  BOUGH_KERNEL void operator()(int a, int n, int b) const { rules[n](a, first_b + b); }
};

// Mirrors, wraps or fixes a sheet.
struct CopySheet {
  Sheet to, from;
  float scale = 1, offset = 0;

  BOUGH_KERNEL void operator()(int a, int b) const { to(a, b) = scale * from(a, b) + offset; }
};
using CopySheets = SheetRules<CopySheet, 8>;

// One component of the wind outside an open side, at the start and at the end of a step.
struct AmbientSheet {
  float* start = nullptr;
  float* end = nullptr;
  std::ptrdiff_t row = 0;
  float time = 0;  // as a fraction of the step

  BOUGH_KERNEL float& at_end(int a, int b) const { return end[a + b * row]; }
  BOUGH_KERNEL float operator()(int a, int b) const {
    const float before = start[a + b * row];
    return before + time * (at_end(a, b) - before);
  }
};

// The cells whose wind an open side takes: each component's first, and the step from one row to the next.
struct SideCells {
  std::array<Index3, 3> corners;
  Index3 next_row;

  BOUGH_KERNEL Index3 row_start(int b, int component) const { return corners[component] + b * next_row; }
};

// Takes the undisturbed wind on a side across x.
struct SampleAcrossWind {
  InflowView inflow;
  SideCells side;
  View<float> sheets;  // (a, b, component)

  BOUGH_KERNEL void operator()(int a, int b, int component) const {
    sheets(a, b, component) = inflow(component, side.row_start(b, component) + a * unit_step(1));
  }
};

// A side along x cuts through every slice of the gusts, so its values lie far apart. They are copied into
// lines as each slice is made. A line holds its ring twice, so that it can be read straight from any slot.
struct KeepGustLines {
  GustRing gusts;
  SideCells side;
  View<float> lines;  // (slot, b, component)

  BOUGH_KERNEL void operator()(int b, int component, int n) const {
    const Index3 cell = side.row_start(b, component);
    const int slot = (gusts.first_new_slot + n) % gusts.slots;
    const float gust = gusts.slices(cell.y + 1, cell.z + 1 + gusts.heights * component, slot);
    lines(slot, b, component) = gust;
    lines(slot + gusts.slots, b, component) = gust;
  }
};

struct SampleAlongWind {
  InflowView inflow;
  SideCells side;
  View<float> lines, sheets;

  BOUGH_KERNEL void operator()(int a, int b, int component) const {
    const float place = InflowView::stagger(component) + inflow.gusts.fraction;
    const auto whole = static_cast<int>(place);
    const float* line = &lines(inflow.gusts.first_slot + whole + a, b, component);
    sheets(a, b, component) = cubic(place - static_cast<float>(whole), line[0], line[1], line[2], line[3]) +
                              inflow.mean(component, side.row_start(b, component).z);
  }
};

// Lifts a side's mean profile onto the land, and shuts the faces that are in it.
struct FollowGround {
  InflowView inflow;
  SideCells side;
  View<Exposure> exposures;
  View<float> sheets;
  Vec3f slope;  // see Land

  BOUGH_KERNEL void operator()(int a, int b, int component) const {
    const float gust = sheets(a, b, component) - inflow.mean(component, side.row_start(b, component).z);
    const Exposure& face = exposures(a, b, component);
    const float climb = component == 2 ? slope.x * inflow.along + slope.y * inflow.across : 0;
    sheets(a, b, component) =
        face.open * (gust + face.height_factor * (inflow.time_factor(component) + climb));
  }
};

struct ImposeAmbient {
  Sheet to;
  AmbientSheet ambient;

  BOUGH_KERNEL void operator()(int a, int b) const { to(a, b) = ambient(a, b); }
};
using ImposeAmbients = SheetRules<ImposeAmbient, 2>;

// Velocity along an open side: air that enters brings the ambient wind's, air that leaves keeps its own.
struct UpwindGhost {
  Sheet ghost, inside, normal;
  AmbientSheet ambient;
  float inward = 1;  // the sign of an entering normal velocity

  BOUGH_KERNEL void operator()(int a, int b) const {
    const float own = inside(a, b);
    const float entering = inward * normal(a, b) > 0 ? 1.0F : 0.0F;
    ghost(a, b) = own + entering * (ambient(a, b) - own);
  }
};
using UpwindGhosts = SheetRules<UpwindGhost, 4>;

// Velocity along the outlet goes on in a parabola. What the ghost misses of a vortex returns upwind as a
// sawtooth, which central differences never damp: a tenth if it is held level, and 3 % on a straight line.
struct ExtrapolateGhost {
  Sheet ghost, inside, second, third;

  BOUGH_KERNEL void operator()(int a, int b) const {
    ghost(a, b) = 3 * (inside(a, b) - second(a, b)) + third(a, b);
  }
};
using ExtrapolateGhosts = SheetRules<ExtrapolateGhost, 2>;

// Carries u out through the outlet. Backflow is clipped, or wakes would draw false jets back in.
struct ConvectOutlet {
  Sheet start, current, current_inside;
  AmbientSheet next;
  Stage stage;
  float courant_number;

  BOUGH_KERNEL void operator()(int a, int b, int /*n*/) const {
    const float change = courant_number * (current_inside(a, b) - current(a, b));
    next.at_end(a, b) = max(stage.blend(start(a, b), current(a, b), change), 0.0F);
  }
};

// The air at the outlet gains what a changing wind gives to the rest.
struct DriveOutlet {
  AmbientSheet outlet;
  const float* profile;       // from the ghost layer under the ground upward
  float gain;                 // m/s at the reference height
  const Exposure* exposures;  // null with no land

  BOUGH_KERNEL void operator()(int a, int b, int /*n*/) const {
    const float open = exposures == nullptr ? 1 : exposures[a + b * outlet.row].open;
    outlet.at_end(a, b) += open * gain * profile[b];
  }
};

// The terms of the net flow into the box, in m/s times square cell widths. Every side is read as if it were
// the widest, which vectorises, and what lies beyond it gets no weight.
struct InwardFlow {
  struct Side {
    AmbientSheet normal;
    int width = 0, height = 0;
    float inward = 0;
    bool is_upright = false;
  };
  TabledLayers layers;
  std::array<Side, 6> sides{};

  BOUGH_KERNEL double operator()(int a, int n, int b) const {
    const Side& side = sides[n];
    const int row = min(b, side.height);
    const float area = side.is_upright ? layers[row].height : 1;
    const float velocity = area * side.inward * side.normal(a + 1, row + 1);
    const int width = b < side.height ? side.width : 0;
    return (a < width ? 1.0F : 0.0F) * velocity;
  }
};

struct BalanceOutlet {
  AmbientSheet outlet;
  const double* net_inflow;
  double per_area;            // that is open
  const Exposure* exposures;  // null with no land

  BOUGH_KERNEL void operator()(int a, int b, int /*n*/) const {
    const float open = exposures == nullptr ? 1 : exposures[a + b * outlet.row].open;
    outlet.at_end(a, b) += open * static_cast<float>(*net_inflow * per_area);
  }
};

}  // namespace bough
