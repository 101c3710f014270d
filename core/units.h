#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/vec3.h"

namespace bough {

inline constexpr double metres_per_foot = 0.3048, metres_per_inch = 0.0254;

enum class LengthUnit : std::uint8_t { from_file, m, cm, mm, in, ft };
enum class UpAxis : std::uint8_t { from_file, x, y, z, minus_x, minus_y, minus_z };

// In the order of the enumerations.
std::vector<std::string_view> length_unit_names();
std::vector<std::string_view> up_axis_names();

enum class Plants : std::uint8_t { found, one, many };

// An artist's word on the pieces of a mesh. Each string is a Selector.
struct MeshRules {
  std::vector<std::string> wood, frond, leaf, rigid, billboard;
  std::map<std::string, std::string> parents;  // by their children
  Plants plants = Plants::found;

  bool operator==(const MeshRules&) const = default;
};

// What the user knows better than the file.
struct ImportOptions {
  LengthUnit units = LengthUnit::from_file;
  LengthUnit radius_units = LengthUnit::from_file;
  UpAxis up_axis = UpAxis::from_file;
  MeshRules rules;

  bool operator==(const ImportOptions&) const = default;

  // m in one of the file's units, given what the file says or implies.
  double length_unit(double of_file) const;
  double radius_unit(double of_file) const;
  UpAxis up(UpAxis of_file) const { return up_axis == UpAxis::from_file ? of_file : up_axis; }
};

// m in a unit such as "cm" or "Millimetres".
std::optional<double> metres_in(std::string_view unit);
// The reverse, for a unit that is known.
std::string_view name_of_unit(double metres);

// Turns right-handed axes in which `up` is up into those in which z is. From y-up, (x, y, z) becomes (x, -z,
// y).
Vec3 to_z_up(const Vec3& point, UpAxis up);
// To glTF's axes.
inline Vec3 to_y_up(const Vec3& v) { return {v.x, v.z, -v.y}; }

}  // namespace bough
