#pragma once

// The land, and what is scattered on it. land_keys.cpp explains each member.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/units.h"
#include "core/vec3.h"

namespace bough {

struct TerrainSection {
  std::filesystem::path heightmap;
  std::optional<double> cell_size, height_scale;
  std::optional<Vec3> position;
  double noise_height = 0, noise_length = 50;
  std::int64_t seed = 1;
};

enum class ShapeKind : std::uint8_t { hill, ridge, sphere, box, cylinder };

struct ShapeSection {
  ShapeKind kind = ShapeKind::hill;
  Vec3 position;
  Vec3 size{100, 100, 10};
  double yaw_deg = 0, tilt_deg = 0;
  bool cut = false;
  double blend = 0;
  double noise_height = 0, noise_length = 10;
};

inline constexpr double least_scale = 0.01, most_scale = 100;

enum class ScatterMethod : std::uint8_t { grid, surface };

enum class StemPart : std::uint8_t { automatic, base, top };

// What the user says of a stem map, over anything that its file says.
struct StemMapOptions {
  // Each is a column's name, its number from 1, or "none". An empty one is found by its name.
  std::string x_column, y_column, z_column, height_column, dbh_column, species_column;
  LengthUnit position_units = LengthUnit::from_file;
  LengthUnit height_units = LengthUnit::from_file;
  LengthUnit dbh_units = LengthUnit::from_file;
  StemPart z_of = StemPart::automatic;
  std::map<std::string, std::string> species_codes;  // each to one of the scatter's trees
  std::vector<std::string> stand_ins;                // the codes among those that Bough chose for
};

// Each list of doubles but `weights` is a span: empty, one value, or the least and the most.
struct ScatterSection {
  std::string name;
  std::vector<std::string> trees;
  std::vector<double> weights;
  bool grass = false;
  double grass_height = 0.5;

  ScatterMethod method = ScatterMethod::grid;
  std::filesystem::path stem_map;
  StemMapOptions reading;
  double cell_size = 4, jitter = 1;
  std::vector<Vec3> bounds;
  std::int64_t seed = 1, chunk_cells = 64;

  std::int64_t max_steps = 32;
  double tolerance = 0.01;
  std::optional<double> kill_distance;
  bool update_normal = true;

  double density = 1, density_noise = 0, density_noise_length = 30;
  std::filesystem::path density_image;
  std::vector<Vec3> brushes, erasers;
  double brush_softness = 0.25;

  std::vector<double> slope_deg, height;
  double min_spacing = 0;
  std::vector<std::string> exclude;
  std::optional<double> exclude_radius;

  std::vector<double> yaw_deg, scale;
  double lean_to_normal = 0, lean_deg = 0;
};

}  // namespace bough
