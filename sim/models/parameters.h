#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bough {

struct Parameter {
  std::string name, unit;
  std::vector<double> values;
  std::vector<std::size_t> shape;  // empty for a plain list

  bool operator==(const Parameter&) const = default;
};

// A model's numbers by name. With the tree, the options and the wind, they are enough to repeat its motion.
class Parameters {
 public:
  Parameters() = default;
  // `origin` is the file and the group that they come from, for messages.
  explicit Parameters(std::string origin) : origin_(std::move(origin)) {}

  // Replaces any of that name.
  void set(Parameter parameter);
  bool has(std::string_view name) const;
  const std::vector<Parameter>& all() const { return all_; }
  const std::string& origin() const { return origin_; }
  bool operator==(const Parameters& other) const { return all_ == other.all_; }

  // These throw an InputError for a parameter that is missing or of the wrong size, as in a damaged file.
  std::vector<double>& operator[](std::string_view name);
  const std::vector<double>& operator[](std::string_view name) const;
  std::span<const double> list(std::string_view name, std::size_t size) const;
  double number(std::string_view name) const { return list(name, 1).front(); }
  [[noreturn]] void refuse(std::string_view name, std::string_view cause) const;

 private:
  std::size_t index_of(std::string_view name) const;

  std::string origin_;
  std::vector<Parameter> all_;
};

// Declares a parameter once, for the experiment file, the fit and the manual.
struct ParameterSpec {
  enum class Role : std::uint8_t {
    held,    // never fitted
    gain,    // matched to the static bend, and fitted from there
    free,    // fitted
    factor,  // fitted by its logarithm
  };

  std::string_view name, unit;
  std::vector<double> defaults;  // one, or one for each level
  double low = 0, high = 0;
  Role role = Role::held;
  std::string_view help;
};

Parameters default_parameters(std::span<const ParameterSpec> specs);

// Puts in the values that a user gave. A short list goes on with its last value.
void override_with(const Parameters& given, Parameters& parameters);

// For several sets in one, where each parameter has a first axis that counts them.
void append_row(const Parameters& row, Parameters& all);
Parameters row_of(const Parameters& all, std::size_t row, std::size_t rows);

enum class XVector : std::uint8_t { pivot_to_tip, bounding_box };
enum class ModelWind : std::uint8_t { ambient, local, empty_tunnel };
enum class Levels : std::uint8_t { four, all };
enum class Rotations : std::uint8_t { added, composed };
enum class TurnAxis : std::uint8_t { cross, moment };
enum class Moment : std::uint8_t { drag, textbook };

// The choices that change a model's form, where its parameters only change its numbers. The keys in
// sim/config/keys.cpp explain each member.
struct ModelOptions {
  XVector xvector = XVector::pivot_to_tip;
  ModelWind wind = ModelWind::ambient;
  // Of cross_product.
  Levels levels = Levels::four;
  Rotations rotations = Rotations::added;
  TurnAxis axis = TurnAxis::cross;
  bool inertia = false;
  // Of quasi_static.
  Moment moment = Moment::drag;
  // Of articulated, and of dynamic_wind.
  std::int64_t bones = 256, spring_bones = 256;
  std::optional<std::int64_t> wind_points;
};

}  // namespace bough
