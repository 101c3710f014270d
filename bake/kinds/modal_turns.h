#pragma once

// Modal's shapes are straight, and hold only the ends of segments. This finds what its shader needs besides,
// to turn each segment as a rigid body.

#include "fluid/wind.h"
#include "sim/models/motion_model.h"

namespace bough {

struct ModalTurns {
  // For each of ShapeModel::shapes(): each segment's roll about its own axis, in rad for a unit amount.
  std::vector<std::vector<double>> rolls;
  // Whether a sum of shapes can change a segment's length by enough to be seen.
  std::vector<bool> is_stretched;
  // m, the longest that the gusts' amounts may be before a gale is seen to stretch the skin.
  double reach = Bounds::far;
  // Likewise the share of each shape, and of its rolls, that is kept.
  std::vector<double> gains;
};

// A mesh on the tree's segments, which may stand elsewhere.
struct ModalSkin {
  const Skeleton& skeleton;
  const Surface& surface;
  Vec3 base;                               // m, of the tree among those
  std::vector<float> filters;              // the model's file, with the whole reach of its fit
  std::span<const int> segment_of_vertex;  // empty if it is not to limit the reach
};

// By playing the fitted model in those gusts, from a breeze to a gale and through all its headings.
ModalTurns modal_turns(const Tree& tree, const Parameters& parameters, WindSettings gusts,
                       const ModalSkin& skin);

}  // namespace bough
