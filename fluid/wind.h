#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/vec3.h"

namespace bough {

// The wind at the reference height as it changes, in the tunnel's axes: straight lines between samples, and
// level before the first and after the last.
class WindHistory {
 public:
  // s, rising, and m/s. There is at least one of each.
  WindHistory(std::vector<double> times, std::vector<Vec3> velocities);

  // Along x, from one speed to another (m/s), starting at a time and taking a duration (s).
  static WindHistory ramp(double from, double to, double start, double duration);
  static WindHistory step(double from, double to, double start);
  // Up to the peak and back, as 1 - cos.
  static WindHistory gust(double from, double peak, double start, double duration);

  // This wind with another added to it.
  WindHistory plus(const WindHistory& other) const;

  Vec3 at(double time) const;
  // What a solver can carry: a wind that is the same everywhere cannot cross the ground.
  Vec3 horizontal_at(double time) const;

  // m/s.
  double peak_speed() const { return peak_speed_; }
  // The largest abs(du) + abs(dv) from the wind at `start` to that at any time up to `end`.
  double largest_change(double start, double end) const;

 private:
  std::vector<double> times_;
  std::vector<Vec3> velocities_;
  double peak_speed_ = 0;
};

inline constexpr int gust_mode_count = 1000;
inline constexpr int most_lateral_wavenumbers = 37;  // distinct values of ky among them

enum class Profile : std::uint8_t { uniform, log, power };

struct WindSettings {
  double speed = 0;              // m/s, the mean at the reference height
  double reference_height = 10;  // m
  Profile profile = Profile::uniform;
  double roughness_length = 0.03;   // m
  double power_exponent = 0.16;     // of the power profile
  double turbulence_intensity = 0;  // the deviation of u over `speed`, the same at every height
  double length_scale = 30;         // m, the integral length of u along x
  double convection_speed = 0;      // m/s at which the gusts travel
  std::uint64_t seed = 1;
  double head_start = 0;  // m that they have travelled at time zero
};

// One divergence-free wave of the gusts. Its velocity is
//   Re[ profile(z) exp(i (kx (x - convection_speed t) + ky y)) ].
struct GustMode {
  Vec3 wavevector;                                // rad/m
  std::array<std::complex<double>, 3> amplitude;  // m/s, at right angles to the wavevector

  void scale(std::complex<double> factor) {
    for (auto& component : amplitude) component *= factor;
  }
  double wavelength() const { return 2 * pi / norm(wavevector); }
  std::array<std::complex<double>, 3> profile(double z) const;
  // The same with its phase at time zero, at a position (m) or averaged over several.
  std::array<std::complex<double>, 3> phasor(std::span<const Vec3> positions) const;
};

// Wavelengths from `shortest` up to, but not including, `longest` (m).
struct Band {
  double shortest = 0;
  double longest = std::numeric_limits<double>::infinity();

  bool contains(const GustMode& mode) const {
    return mode.wavelength() >= shortest && mode.wavelength() < longest;
  }
};

// Where a wind is to have just the mean and the intensity that were asked for: see match_gusts().
struct GustSites {
  std::vector<std::vector<Vec3>> groups;  // m
  double convection_speed = 0;            // m/s
};

// The wind with nothing in its way, in the tunnel's axes: a mean profile along x, and frozen von Karman
// turbulence that travels with it. With a history, that wind takes the place of the steady mean, everywhere
// at once and in proportion to the profile. A pure function of position, time and seed.
class Wind {
 public:
  explicit Wind(const WindSettings& settings, std::shared_ptr<const WindHistory> history = nullptr,
                GustSites sites = {});

  const WindSettings& settings() const { return settings_; }
  // Sorted by ky.
  const std::vector<GustMode>& modes() const { return modes_; }

  // Null for a steady mean.
  const std::shared_ptr<const WindHistory>& history() const { return history_; }

  const GustSites& sites() const { return sites_; }

  double mean_speed(double z) const;
  // The profile over its value at the reference height.
  double profile_scale(double z) const;
  // The wind without its gusts is the product of these two. A steady one keeps its speed in the first.
  double height_factor(double z) const { return history_ ? profile_scale(z) : mean_speed(z); }
  Vec3 time_factor(double time) const { return history_ ? history_->at(time) : Vec3{1, 0, 0}; }

  // The sum of the modes, one by one: exact, and too slow for more than a few points.
  Vec3 gust(const Vec3& position, double time, Band band = {}) const;
  Vec3 velocity(const Vec3& position, double time) const {
    return height_factor(position.z) * time_factor(time) + gust(position, time);
  }

 private:
  WindSettings settings_;
  std::vector<GustMode> modes_;
  std::shared_ptr<const WindHistory> history_;
  GustSites sites_;
};

// As those of a Wind, without the cost of making its gusts.
double mean_speed(const WindSettings& settings, double z);
double profile_scale(WindSettings settings, double z);

}  // namespace bough
