#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/units.h"
#include "core/vec3.h"
#include "fluid/wind.h"
#include "sim/import/wind/wind_options.h"
#include "sim/land/land_sections.h"
#include "sim/models/parameters.h"
#include "sim/tree/materials.h"

namespace bough {

// How an experiment is drawn. None of it changes a result. keys.cpp explains each member.

enum class Layout : std::uint8_t { beside, ghost, physics, model };
enum class ColourBy : std::uint8_t { natural, error, stress, level, element, sway, pivot };
enum class SliceOf : std::uint8_t { none, speed, vorticity };
enum class SlicePlane : std::uint8_t { along, across, level };
enum class Quality : std::uint8_t { automatic, low, medium, high };

inline constexpr double elevation_over_stands = 16;  // degrees

struct ViewSection {
  std::string model;
  Layout layout = Layout::beside;
  ColourBy colour = ColourBy::natural;
  std::optional<double> colour_max;
  double magnify = 1, blend_time = 1;
  bool leaves = true, trails = false;
  bool pivots = false, xvectors = false, axes = false;
  std::int64_t levels = 2;

  bool tracers = true;
  SliceOf slice = SliceOf::none;
  SlicePlane slice_plane = SlicePlane::along;
  double slice_offset = 0;

  double azimuth_deg = 0, elevation_deg = -3;
  std::optional<double> distance;
  std::optional<Vec3> target;
  Quality quality = Quality::automatic;
  bool labels = true;

  bool operator==(const ViewSection&) const = default;
};

// What an experiment file says. The initialisers are the defaults; keys.cpp names and explains each member.

inline constexpr int experiment_format = 1;

struct RunSection {
  double duration = 60;
  std::optional<double> spin_up;
  double dt = 1.0 / 120;
  std::int64_t seed = 1;
  double gravity = 9.81;
  bool duration_is_given = false;  // if not, a short wind record may shorten it
};

enum class Script : std::uint8_t { steady, ramp, step, gust };
enum class MeanOver : std::uint8_t { record, run };

struct WindSection {
  WindSettings settings{.speed = 8, .profile = Profile::log, .turbulence_intensity = 0.2};
  double heading_deg = 0;
  std::optional<double> convection_speed;
  double air_density = 1.225;
  bool match_statistics = true;
  // What is not given, a record settles.
  bool speed_is_given = false, intensity_is_given = false, mean_over_is_given = false;

  Script script = Script::steady;
  std::optional<double> script_speed;
  double script_start = 5, script_duration = 10;

  std::filesystem::path file;
  double file_start = 0, scale = 1;
  MeanOver mean_over = MeanOver::record;
  WindOptions reading;

  // m/s in the world's axes, at the reference height.
  Yaw<double> to_tunnel() const { return Yaw<double>::by(-radians(heading_deg)); }
  Vec3 mean() const { return Yaw<double>::by(radians(heading_deg))({settings.speed * scale, 0, 0}); }
};

struct StormSection {
  double duration = 600;
  std::optional<double> turbulence_intensity;
};

struct DamageSection {
  bool breaking = false, uprooting = false, contact = false;

  bool can_fail() const { return breaking || uprooting; }
  bool is_any() const { return can_fail() || contact; }
};

struct RiskSection {
  std::vector<double> headings_deg;
  std::vector<double> weibull_scale, weibull_shape{2}, frequencies;
};

enum class Coupling : std::uint8_t { two_way, one_way, off };

enum class TunnelSides : std::uint8_t { open, periodic_across, periodic };

struct FluidSection {
  Coupling coupling = Coupling::two_way;
  TunnelSides sides = TunnelSides::open;
  std::optional<double> cell_size, layer_height, growth;
  std::optional<Vec3> size, origin;
  double cfl = 1.5;
  bool coupling_is_given = false;  // if not, a bake runs no solver
};

enum class RepairLevel : std::uint8_t { automatic, minimal };

struct TreeSection {
  std::string name;
  std::string species;
  std::filesystem::path file;
  std::optional<std::int64_t> index;
  ImportOptions reading;
  RepairLevel repair = RepairLevel::automatic;
  double least_buckling_factor = 1.2;
  Vec3 position;
  double yaw_deg = 0;
  std::optional<double> height, dbh;
  double radius_scale = 1;
  std::int64_t seed = 1;
  std::optional<double> max_segment_length;
  std::optional<std::int64_t> segment_budget;
  Wood wood;
  std::optional<double> measured_frequency;
  std::optional<double> leaf_area;
  std::optional<double> leaf_area_index;
  double leaf_area_per_basal_area = 0;
  double sway = 1, tempo = 1;
  std::vector<double> sway_by_level;
  std::optional<double> least_sway;
  Foliage foliage;          // but for its area, which the three members above decide
  std::optional<int> plot;  // the same for all the files that one entry names
};

struct BlockSection {
  Vec3 position;
  Vec3 size{2, 20, 4};
  double yaw_deg = 0;
  std::vector<double> leaf_area_density{1};
  double drag_coefficient = 0.2;
};

struct PullSection {
  double force = 0;
  std::string tree;
  std::optional<std::int64_t> copy;
  std::optional<double> height;
  double heading_deg = 0, incline_deg = 0;
  double release = 1;
};

struct CompareSection {
  std::vector<std::string> models{"cross_product", "pivot_painter", "mean_pose"};
  bool models_are_given = false;  // if not, a fit adds its own, and `bough fit` takes all
  std::filesystem::path fit;
  ModelOptions options;
};

struct FitSection {
  std::optional<double> duration;
  std::vector<double> speeds, headings_deg;
  std::int64_t shapes = 16, probes = 16;
  double mean_weight = 1e-3;
  bool each_case = false;
};

struct RecordSection {
  double rate = 30;
  std::vector<Vec3> probes;
  std::optional<bool> outer_probes;
  std::vector<double> strain_heights{1.3};
  std::int64_t tips = 256;
  std::int64_t wind_points = 512;
  bool poses = true;
  std::optional<std::int64_t> stand_tips, stand_wind_points;
  std::optional<bool> stand_poses;
  double volume_rate = 0;
  std::vector<Vec3> volume_bounds;
};

struct BakeSection {
  std::string name;
  bool fit = true, leave_out = false;
  std::int64_t wood_levels = 4, most_elements = 30'720;
  double duration = 10;
  std::optional<std::int64_t> bones;
  std::int64_t sides = 12, leaves = 20'000;
};

struct Experiment {
  std::filesystem::path source;  // the file that it came from, for messages
  RunSection run;
  WindSection wind;
  FluidSection fluid;
  StormSection storm;
  DamageSection damage;
  RiskSection risk;
  std::vector<TreeSection> trees;
  std::vector<TreeSection> stock;  // the entries that are scattered, which are not among those
  std::vector<BlockSection> blocks;
  TerrainSection terrain;
  std::vector<ShapeSection> shapes;
  std::vector<ScatterSection> scatters;
  PullSection pull;
  CompareSection compare;
  std::map<std::string, Parameters, std::less<>> given;  // by model; a parameter that was not has no values
  FitSection fit;
  RecordSection record;
  ViewSection view;
  BakeSection bake;
  bool has_sweep = false;

  bool has_terrain() const {
    return !terrain.heightmap.empty() || terrain.noise_height > 0 || !shapes.empty();
  }
  bool has_land() const { return has_terrain() || !scatters.empty(); }

  // The recorded wind that compare.wind comes to. With no solver all are one, and with no push two are.
  ModelWind model_wind() const {
    if (fluid.coupling == Coupling::off) return ModelWind::ambient;
    const bool felt = compare.options.wind == ModelWind::empty_tunnel && fluid.coupling == Coupling::one_way;
    return felt ? ModelWind::local : compare.options.wind;
  }

  // A companion shares its model's.
  const Parameters& given_for(std::string_view model) const {
    static const Parameters none;
    const auto found = given.find(model.substr(0, model.find('/')));
    return found == given.end() ? none : found->second;
  }
};

// For the start of a message.
std::string place_of(const Experiment& experiment, const ScatterSection& scatter);

}  // namespace bough
