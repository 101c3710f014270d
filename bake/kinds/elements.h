#pragma once

// A plant's elements as shaders turn them: four levels, within a limit, in two textures, and only as far as
// looks right.

#include <functional>

#include "bake/float_texture.h"
#include "sim/models/parameters.h"
#include "sim/tree/skeleton.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

// Wood beyond `wood_levels`, and anything beyond the fourth level, becomes part of its ancestor. These two
// return how many elements went.
int fold_levels(TreeMesh& mesh, int wood_levels);
// The smallest become part of their parents. Roots stay, however many.
int reduce_elements(TreeMesh& mesh, int most);

// A branch within a crown, or one on a thick trunk, starts far from all that is seen of it. The shader would
// slide it rather than bend it.
void draw_pivots_to_their_vertices(TreeMesh& mesh, int finest_vertices);

// What rises from the ground beside its root becomes a root, and what is far from its parent hangs from the
// root, where the shader would otherwise tilt or tear it. Returns how many did.
int mend_parents(TreeMesh& mesh, int finest_vertices);

// Their texels are rounded as their files will round them.
struct PivotTextures {
  FloatTexture pivots, axes;

  explicit PivotTextures(std::span<const MeshElement> elements);
  // With the pivots, directions and extents that the textures hold.
  std::vector<MeshElement> rounded(std::vector<MeshElement> elements) const;
};

// A child follows the curve of a shader's bend, but its parent's skin runs straight from one ring of vertices
// to the next. For each element that bends as the square of `along` (m), this is the widest gap that opens,
// in m^2.
std::vector<double> sags_at_children(const TreeMesh& mesh,
                                     const std::function<double(const MeshElement&, const Vec3&)>& along);

// Pivot Painter turns each vertex by an angle that grows along its element, which stretches what lies far to
// the side of that: a broad card, a crown, an arch.

// Lengthens the extent of each element that the material's strongest gust would stretch visibly, so that it
// bends less, in Unreal's shader too. Returns how many there were.
int ease_stretched_elements(TreeMesh& mesh, const Parameters& material);

// For each level: how far its cross-sections should turn with its tangent, to strain it least. A slender
// frond is sheared unless they do, and a broad card is squeezed if they do.
std::vector<float> tilting_shares(const TreeMesh& mesh, const Parameters& material);

// Turns, for each level: the most that it can take in any wind, without a stretch that shows or a curl.
std::vector<float> most_turns(const TreeMesh& mesh, const Parameters& material, std::span<const float> tilts);

// For each level, from 0 to 1: how far what it carries may ride on it whole at those turns. A rider turns
// further than its parent's skin, so a stout weld must bend with that instead.
std::vector<float> riding_shares(const TreeMesh& mesh, const Parameters& material,
                                 std::span<const float> turns);

}  // namespace bough
