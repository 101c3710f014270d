#include "core/units.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace bough {
namespace {

struct Unit {
  double metres;
  std::array<std::string_view, 3> spellings;
};

// In the order of LengthUnit, after its first.
constexpr auto known_units = std::to_array<Unit>({{1, {"m", "metre", "meter"}},
                                                  {0.01, {"cm", "centimetre", "centimeter"}},
                                                  {0.001, {"mm", "millimetre", "millimeter"}},
                                                  {metres_per_inch, {"in", "inch", "inche"}},
                                                  {metres_per_foot, {"ft", "foot", "feet"}}});

double metres_or(LengthUnit unit, double otherwise) {
  return unit == LengthUnit::from_file ? otherwise
                                       : known_units.at(static_cast<std::size_t>(unit) - 1).metres;
}

}  // namespace

std::vector<std::string_view> length_unit_names() {
  std::vector<std::string_view> names{"auto"};
  for (const Unit& unit : known_units) names.push_back(unit.spellings.front());
  return names;
}

std::vector<std::string_view> up_axis_names() { return {"auto", "x", "y", "z", "-x", "-y", "-z"}; }

double ImportOptions::length_unit(double of_file) const { return metres_or(units, of_file); }

double ImportOptions::radius_unit(double of_file) const {
  return metres_or(radius_units, length_unit(of_file));
}

std::optional<double> metres_in(std::string_view unit) {
  std::string name = lower_case(unit);
  if (name.size() > 2 && name.ends_with('s')) name.pop_back();
  for (const auto& [metres, spellings] : known_units) {
    if (std::ranges::count(spellings, name) > 0) return metres;
  }
  return std::nullopt;
}

std::string_view name_of_unit(double metres) {
  return std::ranges::min(known_units, {}, [&](const Unit& unit) { return std::abs(unit.metres - metres); })
      .spellings.front();
}

Vec3 to_z_up(const Vec3& point, UpAxis up) {
  const auto [x, y, z] = point;
  switch (up) {
    case UpAxis::x:
      return {-z, y, x};
    case UpAxis::minus_x:
      return {z, y, -x};
    case UpAxis::y:
      return {x, -z, y};
    case UpAxis::minus_y:
      return {x, z, -y};
    case UpAxis::minus_z:
      return {x, -y, -z};
    default:
      return point;
  }
}

}  // namespace bough
