#pragma once

// What bends along its own length in a bake of grass, as fronds.glsl moves it: each frond or strand on a
// stem, all that hangs back toward the ground, and a stem that lies low. A bend by height would leave their
// tips still.

#include <set>

#include "bake/kinds/kinds.h"

namespace bough {

class GrassFronds {
 public:
  using OfVertex = std::function<double(int)>;

  // `top` is the z (m) from which the plant hangs, if it does, and `unseen_at` gives a blade's
  // unseen_length(). The fronds take some of the flutter's numbers.
  GrassFronds(const Plant& plant, std::optional<double> top, const OfVertex& unseen_at, LeafFlutter& flutter);

  // Whether a segment is of a frond that rides on a stem, or is carried by one.
  bool rides(int segment) const { return riding_segments_[segment]; }

  // m: the root by which a vertex rides on its stem, if it does.
  std::optional<Vec3> root_of(int vertex) const;

  bool empty() const { return fronds_.empty(); }

  // m/s, whatever is baked: a gale would hide how soon a frond gives way.
  static constexpr double fitted_speed = 8;
  struct SteadyPose {
    Vec3 downwind;  // a unit vector
    TurnedPose pose;
  };
  // To the physics in winds of that speed, from sides that leave no frond pointing along all of them.
  void fit(const Plant& plant, std::span<const SteadyPose> poses);

  // If there are any: their texture and constants. The asset's surface has its baked colours by now.
  // `ramp_at` gives that of a vertex's blade at a place.
  void add_to(Asset& asset, std::vector<Uniform>& constants, double tempo,
              const std::function<float(int vertex, const Vec3& place)>& ramp_at) const;

 private:
  // A place along a frond.
  struct Hold {
    int frond = -1;
    double share = 0;  // of its length
  };

  struct Frond {
    int element = 0;
    int first = 0, last = 0;      // the segments at the ends of its spine
    std::vector<Vec3> points;     // m, along that
    std::vector<double> shares;   // of its length, at each of those
    double length = 0;            // m
    std::array<Vec3, 3> terms{};  // m, of the cubic from its first point
    Hold hold;                    // on another
    int vertex = 0;               // any that it moves
    double unseen = 0;            // m
    bool is_stem = false;
    // rad, of its tip: in the wind that it is fitted in, at most, and at most toward the ground.
    double bend = 0, most = 2, most_lowering = 2;

    Frond(const Skeleton& skeleton, std::span<const int> spine);
    Vec3 at(double share) const;
    double nearest_share(const Vec3& place) const;
    // A unit vector, to the middle of its length.
    Vec3 reach() const;
    // m: a turn of its tip moves a place that it holds by the cross product with this.
    Vec3 lever(const Vec3& place, double share) const;
  };

  void find(const Plant& plant, std::optional<double> top, const std::set<int>& left_out);
  // Returns each vertex's group, which is a step along a frond, or 0.
  std::vector<int> hold_vertices(const Plant& plant);
  Hold hold_of(int group) const;
  // Where a frond holds a vertex, at first hand or through others; 0 if it does not.
  double share_on(int frond, int vertex) const;
  void limit_by_stretch(const Plant& plant);
  void limit_by_ground(const Plant& plant);

  std::vector<Frond> fronds_;
  int steps_ = 0;                      // along each
  std::vector<int> frond_of_element_;  // the nearest that carries it, or -1
  std::vector<bool> riding_segments_;
  std::vector<Hold> vertex_holds_, number_holds_;
};

}  // namespace bough
