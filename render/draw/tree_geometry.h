#pragma once

#include <vector>

#include "render/draw/shot.h"
#include "sim/tree/tree.h"
#include "sim/tree/tree_mesh.h"

namespace bough::render {

// How much of the sky's light gets into each part of a crown, by Beer's law through its leaves at rest.
class Openness {
 public:
  explicit Openness(const Tree& tree);

  // From 0 to 1, at a place in the tree's axes.
  float at(const Vec3& place) const;

 private:
  static constexpr int side = 16;  // cells

  Vec3 in_cells(const Vec3& place) const { return (place - corner_) / cell_size_; }

  Vec3 corner_;
  double cell_size_;  // m
  std::vector<float> values_;
};

// A tree at rest, laid out as pose.glsl reads it.

struct RestVertex {
  Vec3f position;
  float openness = 1;
  Vec3f normal;
  Uv uv{};
  float element = 0, level = 0;  // of its branch
  Binding binding;
  // Of the leaf that it is part of.
  Vec3f pivot;
  float flutter_scale = 0;
  Vec3f midrib;      // of a tube of wood: m from its axis
  float chance = 0;  // in [0, 1): sets one leaf's flutter and tint apart from the next
};

// Triangles that are drawn together.
struct Part {
  std::size_t first = 0, count = 0;  // among the indices
  bool is_leaf = false;
  int material = -1;  // of the user's mesh
  // Closed lobes that stand for leaves. u is how far the sun gets into them, in m, and v the share of gaps.
  bool is_crown = false;
  bool is_still = false;  // ground or a pot, whose material is among those of the mesh's `still`
};

struct TreeGeometry {
  std::vector<RestVertex> vertices;
  std::vector<Index3> triangles;
  std::vector<Part> parts;
};

// The user's mesh if the tree has one, or else a skin for its cylinders. It gets leaves if it has none of its
// own, and `seed` places those.
TreeGeometry tree_geometry(const Tree& tree, std::uint64_t seed, const Detail& detail);

// Gives each triangle to the outermost segment that moves it, so that none is stretched across a break. That
// segment takes each binding's last place, with a weight of -1.
void make_breakable(TreeGeometry& geometry);

// For a tree that is small in the picture.
struct Roughness {
  int leaves, leaf_vertices;  // they keep their total area
  int most_sides;
  double thinnest;  // m: the radius of the thinnest limb that is kept, but for the stem
  bool has_lobes;   // in place of those leaves, for as many triangles in view
};
TreeGeometry rough_geometry(const Tree& tree, std::uint64_t seed, const Roughness& roughness);

// Adds a part that stands for all of a tree's leaves from afar: closed lobes that are fitted to the leaf
// area, with sprays to break their outline. Each lobe is rigid, on the one segment that carries most of its
// leaves. It has at most `triangles`, of which half face the eye. `grain` (m) is about the least that can be
// made out. Returns false, and adds nothing, if the leaves are too sparse to be seen as a mass.
bool add_crown(const Tree& tree, std::uint64_t seed, int triangles, double grain, const Openness& openness,
               TreeGeometry& geometry);

}  // namespace bough::render
