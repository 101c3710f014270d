#pragma once

#include <array>

namespace bough {

struct Tree;

// Every joint's stiffness is multiplied by
//   relaxed + dashpot s + sum over the arms of weight s time / (1 + s time)
// in the Laplace domain. A dashpot alone would damp in proportion to frequency and freeze the twigs; the
// two Maxwell arms keep the damping ratio nearly level from the first frequency to twenty times it.
struct Damping {
  struct Arm {
    double weight = 0;
    double time = 1;  // s
  };
  double relaxed = 1;
  double dashpot = 0;  // s
  std::array<Arm, 2> arms;
};

// The damping under which a mode of this frequency (Hz) keeps it, and decays at exactly this ratio.
// `elastic_share` is as in Mode.
Damping damping_for(double ratio, double frequency, double elastic_share);
// The same for a tree's wood and its first mode.
Damping damping_of(const Tree& tree);

}  // namespace bough
