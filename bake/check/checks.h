#pragma once

// The check of each kind of bake, and what they share.

#include <functional>

#include "bake/check/check.h"
#include "bake/files/texture_file.h"
#include "sim/import/mesh/mesh_model.h"

namespace bough {

struct NamedTexture : TextureFile {
  std::string file;
};

// The axes may be missing.
void check_pivot_painter(const Surface& surface, const NamedTexture& pivots,
                         const std::optional<NamedTexture>& axes, Verdict& verdict);
void check_grass(MeshModel model, Verdict& verdict);
void check_morph(const Surface& surface, std::span<const double> mean_colour, Verdict& verdict);
void check_modal(const MeshModel& model, const NamedTexture& shapes, std::string_view filters,
                 Verdict& verdict);
void check_vat(const Surface& surface, const NamedTexture& offsets, const NamedTexture& rotations,
               Verdict& verdict);
// `data` is the runtime's.
void check_articulated(const MeshModel& model, const NamedTexture& twigs, std::string_view data,
                       Verdict& verdict);
void check_skeleton(const MeshModel& model, std::span<const std::string> listed_joints, Verdict& verdict);

// Such as "3 of 85 elements, first element 7,".
std::string some_of(std::span<const int> numbers, std::size_t all, std::string_view noun);

Fault missing_uv_fault(int set);
Fault lightmap_fault(int set);

// The texel that each vertex reads through UV index 1. Empty if that is missing, overwritten or in doubt.
std::vector<int> check_lookups(const Surface& surface, int width, int height, Verdict& verdict);
// The same of the lower levels of detail, each of which an engine may unwrap by itself. It waits until the
// finest has no fault.
void check_lower_levels(const MeshModel& model, int width, int height, Verdict& verdict);
// Of a texture that holds places. False if they are past reading.
bool check_float_texture(const NamedTexture& texture, Verdict& verdict);

// A pivot as it is stored, and the box round the vertices that it moves. Both are in Unreal's axes and cm.
struct Claim {
  int element = 0;
  Vec3 pivot;
  Bounds bounds;
  double slack = 0;

  bool holds_for(const Vec3& place) const;
};

// For each texel that a vertex reads.
std::vector<Claim> claims_of(const Surface& surface, std::span<const int> texel_of_vertex,
                             const std::function<Vec3(int)>& pivot_at);
std::vector<int> far_elements(std::span<const Claim> claims);
// The curves that would undo a gamma conversion, either way.
using Curve = std::function<double(double)>;
std::vector<Curve> gamma_curves();
// Names the change of axes, units, origin or gamma that would put the pivots right, if one would.
std::optional<Fault> explain_far_pivots(std::span<const Claim> claims);
Fault far_pivots_fault(std::span<const Claim> claims);

// The elements that check_parents() would fault in a texture that is otherwise sound, for a baker to mend.
struct Misplaced {
  std::vector<int> roots;  // they rise from the ground, and name a parent
  std::vector<int> apart;  // from their parents
};
Misplaced misplaced_elements(const Surface& surface, std::span<const int> texel_of_vertex,
                             const FloatTexture& pivots);

// Of the hierarchy in a pivot texture's alpha. It also counts the elements, with those that have no vertices.
void check_parents(const Surface& surface, std::span<const int> texel_of_vertex, const FloatTexture& pivots,
                   std::span<const Claim> claims, Verdict& verdict);

}  // namespace bough
