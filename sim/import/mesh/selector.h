#pragma once

#include "sim/import/mesh/mesh_model.h"

namespace bough {

// Picks triangles of a mesh in a way that outlasts a new export:
//   NAME            an object, a group of them, or a material; in any case, and with * and ?
//   object:NAME     material:NAME
//   colour:#RRGGBB  by the vertex colour, as a paint program shows it
//   at:X Y Z        the piece nearest that place, in the file's own frame but in m with z up
class Selector {
 public:
  // Throws an InputError, which names no file, if the text is none of those. The model must outlive it.
  Selector(std::string_view text, const MeshModel& model);

  // Never, if it is a place.
  bool takes(int triangle) const;
  const std::optional<Vec3>& place() const { return place_; }

 private:
  const MeshModel& model_;
  std::vector<bool> takes_node_, takes_material_;
  std::optional<Vec3> colour_, place_;
};

}  // namespace bough
