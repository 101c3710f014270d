#pragma once

// How a plant and its leaves answer the wind's strength, from calm to storm.

#include "bake/asset.h"
#include "bake/plant.h"
#include "bake/shader_inputs.h"
#include "sim/config/experiment.h"
#include "sim/dynamics/pose.h"

namespace bough {

// How a plant answers the wind's strength, from calm to storm.

// m, of the far end that has moved most.
double furthest_in(const Pose& pose);

// m/s: the stronger of the two winds that some bakes blend between.
double gale_speed_for(const WindSection& wind);

// A tree at rest in steady winds of several speeds, and in the experiment's own.
class StrengthResponse {
 public:
  static constexpr int whole_tree = -1;

  // `level_of_segment` is as the bake has it, from 0 to 3; or empty if only the whole tree is asked about.
  StrengthResponse(const WindSection& wind, const Tree& tree, std::span<const int> level_of_segment = {});

  // These two are 1 in the experiment's wind. A level is measured by its own joints, and the whole by its
  // displacement. The sway is what gusts of a given intensity add to the bend.
  double bend(double speed, int level = whole_tree) const { return on(bends_[level + 1], speed); }
  double sway(double speed, int level = whole_tree) const { return on(sways_[level + 1], speed); }
  // m, of the far end that moves most in that wind.
  double furthest() const { return furthest_; }

  // As at_speed() of strength.glsl reads them: for the whole tree, and for each level in turn.
  Uniform bend_table() const { return {"bend", rises(std::span(bends_).first(1))}; }
  std::array<Uniform, 2> level_tables() const {
    return {Uniform{"bends", rises(std::span(bends_).subspan(1))},
            Uniform{"sways", rises(std::span(sways_).subspan(1))}};
  }

 private:
  static constexpr std::array<double, 13> speeds{0, 1, 2, 3, 5, 7, 9, 12, 15, 20, 25, 32, 40};
  using Curve = std::array<double, speeds.size()>;

  static double on(const Curve& curve, double speed);
  static std::vector<float> rises(std::span<const Curve> curves);

  std::array<Curve, 1 + branch_levels> bends_{}, sways_{};
  double furthest_ = 0;
};

// rad, of the trees' links at rest in the experiment's wind, were it of each of those speeds (m/s) in turn.
std::vector<std::vector<Vec3f>> steady_angles_at(std::span<const double> speeds, const WindSection& wind,
                                                 Stands stands, double tolerance);
// The same in the experiment's wind, and in its gale. `tolerance` is the first's.
std::array<std::vector<Vec3f>, 2> steady_angles(const WindSection& wind, Stands stands, double tolerance);

// What flutter.glsl needs to flutter a plant's leaves as the physics does.
class LeafFlutter {
 public:
  // Before any of its leaves is folded into its parent.
  LeafFlutter(const Plant& plant, Stands stands, const WindSection& wind);

  // How many more numbers a UV can name.
  int spare_numbers() const { return lookup_side * lookup_side - static_cast<int>(texels_.size() / 2); }
  // Gives a number that does not flutter to each group of vertices, unless they are a leaf's. Group 0 needs
  // none. Returns the group of each number.
  std::vector<int> number_groups(std::span<const int> group_of_vertex);

  // If any vertex has a number: its texture, its constants, and a UV set after all others.
  void add_to(Asset& asset, std::vector<Uniform>& constants) &&;

 private:
  std::vector<Rgba> texels_{2};
  std::vector<int> numbers_;  // of each vertex
  Foliage foliage_;
};

}  // namespace bough
