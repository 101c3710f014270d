#pragma once

#include <vector>

#include "fluid/gust_volume.h"
#include "sim/scene/scene.h"

namespace bough {

// The undisturbed wind round one tree, on a lattice that is cheap to read at thousands of points. It holds
// gusts down to about a thirteenth of the tree's size.
class AmbientWind {
 public:
  enum class Part : std::uint8_t {
    whole,
    subgrid,  // only what the solver does not carry
  };

  struct Reader {
    GustRing gusts;
    const float* height_factor;  // see Wind; at mean_levels heights to each spacing
    Vec3f time_factor;
    Yaw<float> to_tunnel;
    Vec3f base, farthest;  // in spacings from node 0
    float per_metre;       // spacings

    // m/s in world axes, at a position in m from the tree's base. Beyond the lattice, as at its edge.
    BOUGH_KERNEL Vec3f at(const Vec3f& position) const {
      Vec3f place = base + per_metre * to_tunnel(position);
      // In this order a NaN becomes zero, so a tree that has diverged reads nothing out of bounds.
      place = {lesser(greater(0.0F, place.x), farthest.x), lesser(greater(0.0F, place.y), farthest.y),
               lesser(greater(0.0F, place.z), farthest.z)};
      const float level = mean_levels * place.z;
      const auto below = static_cast<int>(level);
      const float mean = height_factor[below] + (level - static_cast<float>(below)) *
                                                    (height_factor[below + 1] - height_factor[below]);
      return Yaw<float>{to_tunnel.cosine, -to_tunnel.sine}(gusts.at(place) + mean * time_factor);
    }
  };

  // The scene must outlive it.
  AmbientWind(const Scene& scene, const Tree& tree, Part part);

  // Valid until the next call. It leaves out `carried` (m/s), the solver's part of the wind's history.
  Reader at(double time, const Vec3& carried = {});

 private:
  static constexpr int mean_levels = 8;

  const Wind& wind_;
  GustVolume gusts_;
  std::vector<float> height_factor_;
  Reader reader_;
};

}  // namespace bough
