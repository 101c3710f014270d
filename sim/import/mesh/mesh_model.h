#pragma once

// A mesh file as its reader leaves it, before anything is known of its plants.

#include "sim/import/repair.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

inline constexpr int most_triangles = 5'000'000;
inline constexpr int most_vertices = 3 * most_triangles;

// What the file says a triangle is made of.
enum class Tissue : std::uint8_t { unknown, wood, leaf };

// By the words in a material's name, such as "OakBark_01" or "leaves".
Tissue tissue_named(std::string_view material);

// An object in the file's hierarchy, with or without triangles.
struct MeshNode {
  int parent = -1;                 // an earlier node
  std::optional<Vec3> leaf_pivot;  // if the whole of it is known to be one leaf or sprig
  std::string name;
  int object = -1;  // of the surface's outline
};

struct Bone {
  std::string name;
  int parent = -1;  // an earlier bone
  Vec3 head;
  std::array<Vec3, 3> axes;  // its own, one of which runs along it in most rigs
  // Most formats give neither.
  std::optional<Vec3> tail;
  std::optional<double> radius;
};

// Lengths and axes are the file's own until `convert`.
struct MeshModel {
  Surface surface;
  std::vector<Tissue> tissue_of_triangle;
  std::vector<MeshNode> nodes;
  std::vector<int> node_of_vertex;
  std::vector<Bone> bones;
  std::vector<Binding> skin;     // to bones, for each vertex
  Aside aside;                   // its objects and materials are the surface's
  bool states_purposes = false;  // of its objects, as a bake does, so that none is guessed

  double unit = 1;  // m
  UpAxis up = UpAxis::y;
  bool up_is_guessed = false;  // between y and z
  MeshRules rules;             // the user's, from `convert` on
  std::vector<Repair> repairs;
  std::vector<std::string> warnings;

  // Adds a node and its object, whose `parent` is given as a node. Returns the node.
  int add_object(MeshObject object);
  // Its vertices must have been assigned.
  void add_triangle(const Index3& vertices, int material, Tissue tissue);
  // Completes the vertices that were added since the last call.
  void assign_new_vertices(int node);
  // To metres with z up, from the file's unit and axis or the user's.
  void convert(const ImportOptions& options);
  // After that, as if the other of y and z had been up.
  void take_other_axis_up();
};

}  // namespace bough
