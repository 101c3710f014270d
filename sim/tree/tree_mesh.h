#pragma once

// The mesh of one plant, kept beside its skeleton so that it can be drawn and baked.

#include <string_view>

#include "core/units.h"
#include "sim/tree/surface.h"

namespace bough {

enum class ElementKind : std::uint8_t {
  wood,
  leaf,   // a card or a sprig, which moves as one with the wood at its pivot
  crown,  // a solid that stands for a mass of leaves
  frond,  // a long card, which bends along a spine
  rigid,  // it rides on the wood at its pivot, and does not flutter
};

// Why a piece was taken for its kind.
enum class KindFrom : std::uint8_t {
  unknown,
  rule,
  material,
  file,
  rig,
  tube,
  swelling,
  card,
  long_card,
  standing_card,
  level_sheet
};
// Why it hangs where it does, or stays still.
enum class ParentFrom : std::uint8_t {
  unknown,
  rule,
  file,
  rig,
  ground,
  weld,
  contact,
  nearest,
  reaching_ground,
  bearing,
  lack_of_wood,
  resting
};

// Each in a few words, such as "leaf", "it is a flat card" and "it touches its parent".
std::string_view name_of(ElementKind kind);
std::string_view words_for(KindFrom reason);
std::string_view words_for(ParentFrom reason);

// What a game's shader turns as one: a trunk, a branch or a leaf.
struct MeshElement {
  int parent = -1;  // an earlier element
  int level = 0;    // 0 for the stem; there is no deepest
  ElementKind kind = ElementKind::wood;
  Vec3 pivot;         // m
  Vec3 direction;     // a unit vector toward its tip
  double extent = 0;  // m along that, to its furthest vertex
  // A recording does not keep these.
  int object = -1;  // among MeshOrigin::objects
  KindFrom kind_from = KindFrom::unknown;
  ParentFrom parent_from = ParentFrom::unknown;
};

// What carries one vertex: bones, cylinders or segments. The heaviest comes first, and the weights sum to
// one, or are all zero.
struct Binding {
  static constexpr int most = 4;
  std::array<int, most> carriers{};
  std::array<float, most> weights{};

  bool operator==(const Binding&) const = default;

  static Binding to(int carrier) { return {{carrier}, {1}}; }
  bool empty() const { return weights.front() == 0; }
  // The lightest falls out if there is no room.
  void add(int carrier, float weight);
  void normalise();
};

// From a file's own place, in metres with z up, to the tree's: less `base`, then turned and scaled.
struct MeshTransform {
  Vec3 base;
  double scale = 1;
  double yaw = 0;  // rad
};

// What a plant's file holds for it that is neither simulated nor drawn: lower levels of detail, billboards,
// collision shapes and ground. It stays in the file's own place, in metres with z up.
struct Aside {
  Surface surface;
  std::vector<int> piece_of_vertex;  // the connected pieces, which no triangle spans
};

struct TreeMesh;

// How a file was read.
struct MeshOrigin {
  double unit = 1;  // m
  UpAxis up = UpAxis::z;
  std::vector<std::string> bones;  // the names of those that are the skeleton, if it has a rig
  std::shared_ptr<const std::vector<std::string>> objects;  // the names of all in the file
  std::shared_ptr<const MeshOutline> outline;               // for the objects of both surfaces
  std::shared_ptr<const Aside> aside;                       // if there is any
  // Likewise the ground, pots and such among that, in the file's own place. Each is a rigid element with no
  // parent and no bindings, whose pivot is its middle.
  std::shared_ptr<const TreeMesh> still;
};

struct TreeMesh {
  Surface surface;
  std::vector<MeshElement> elements;
  std::vector<int> element_of_vertex;
  std::vector<int> element_of_cylinder;  // of its file; a recording does not keep it
  std::vector<Binding> bindings;         // for each vertex
  MeshOrigin origin;
  MeshTransform placement;  // that has been applied, though not to the tangents
  double widening = 1;      // by which it has been stretched about the vertical through its base, besides

  int count(ElementKind kind) const;
  std::vector<int> elements_per_level() const;
  // Between its file's own place and where it now is.
  Vec3 from_file(const Vec3& place) const;
  Vec3 in_file(const Vec3& point) const;
};

// m, on a plant of that size: an edge that is shorter shows no stretch, only a crease.
inline double unseen_length(double size) { return 0.01 * size; }

}  // namespace bough
