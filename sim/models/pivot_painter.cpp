#include "sim/models/pivot_painter.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <complex>

#include "core/fast_math.h"
#include "core/random.h"
#include "sim/models/branch_shape.h"

namespace bough {
namespace {

constexpr int side = WindNoise::side;

// Waves of random phase that fit the tile, with Matern's spectrum of order 3/2. The variance is one.
std::vector<double> tiling_field(std::uint64_t seed) {
  constexpr int most_waves = 32;  // across the tile
  constexpr double scale = 15;    // texels; the correlation falls to 1/e at about twice this
  std::array<std::complex<double>, side> roots;
  for (int n = 0; n < side; ++n) roots[n] = std::polar(1.0, 2 * pi * n / side);

  Random random(seed);
  std::vector<double> field(std::size_t{side} * side);
  double variance = 0;
  for (int down = 0; down <= most_waves; ++down) {
    std::array<std::complex<double>, side> line{};
    for (int along = down == 0 ? 1 : -most_waves; along <= most_waves; ++along) {
      const double wavenumber = 2 * pi * std::hypot(along, down) / side;
      const auto wave =
          std::polar(std::pow(1 + square(wavenumber * scale), -1.25), random.uniform(0, 2 * pi));
      variance += std::norm(wave) / 2;
      for (int x = 0; x < side; ++x) line[x] += wave * roots[(along + side) * x % side];
    }
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) field[y * side + x] += (line[x] * roots[down * y % side]).real();
    }
  }
  for (double& value : field) value /= std::sqrt(variance);
  return field;
}

enum class Gusts : std::uint8_t { from_wind, from_noise };

// The contributions come in the order 1 to 2, 1 to 3, 2 to 3, 1 to 4, 2 to 4, 3 to 4.
constexpr std::size_t contribution_count = 6;
constexpr int contribution_index(int from, int to) { return to * (to - 1) / 2 + from; }

template <Gusts Source>
class PivotPainter : public VertexModel {
 public:
  PivotPainter(const ModelContext& context, const Parameters& parameters)
      : VertexModel(context.tree.skeleton, context.tree.branching),
        speed_across_(parameters.number("wind_horizontal_speed")),
        world_scale_(parameters.number("wind_gust_world_scale")) {
    for (int level = 0; level < branch_levels; ++level) {
      const auto value = [&](std::string_view name) { return parameters.list(name, branch_levels)[level]; };
      const auto single = [&](std::string_view name) { return static_cast<float>(value(name)); };
      levels_[level] = {{single("max_rotation"), single("wind_angle_offset"),
                         single("dampening_radius_multiplier"), single("random_rotation_influence"),
                         single("shelter_dot_product_bias"), single("shelter_dot_product_modulation")},
                        value("animate_level") != 0,
                        parameters.number("wind_speed") * value("local_wind_scale"),
                        value("random_rotation_change_rate")};
    }
    std::ranges::copy(parameters.list("angle_contribution", contribution_count), contributions_.begin());
    if constexpr (Source == Gusts::from_wind) {
      half_exponent_ = static_cast<float>(parameters.number("gust_exponent") / 2);
      per_square_speed_ = static_cast<float>(1 / square(parameters.number("reference_speed")));
    }
    const std::vector<Vec3> spans = branch_spans(context, branching());
    for (std::size_t n = 0; n < spans.size(); ++n) {
      const Branch& branch = branching().branches[n];
      elements_.push_back(
          {{in_unreal(branch.pivot.as<float>()), to_unreal_axes(normalized(spans[n]).as<float>()),
            centimetres_per_metre * static_cast<float>(norm(spans[n]))},
           branch.parent,
           branch.level,
           context.stations.nearest(branch.pivot + spans[n])});
    }
  }

  void advance(const MotionInput& input) override {
    const Vec3f wind = painter_wind(Source == Gusts::from_wind ? StaticBend::mean_of(input.wind).as<float>()
                                                               : input.weather);
    const Vec3f across = normalized(cross(Vec3f{0, 0, 1}, wind));
    for (Element& element : elements_) {
      const Level& level = levels_[element.level];
      if (!level.animated || !is_wanted(&element - elements_.data())) continue;
      const Vec3f tip = element.baked.tip();
      const double u = input.time * level.speed_along + dot(wind, tip) / world_scale_;
      const double v = input.time * speed_across_ + dot(across, tip) / world_scale_;
      const float gust =
          Source == Gusts::from_wind ? gust_in(input.wind[element.station]) : noise_.at(u, v).gust;
      element.turn =
          painter_turn(level.shader, element.baked, wind, gust,
                       noise_.at(u / level.change_rate, v / level.change_rate).jitter, parent_term(element));
    }
  }

 private:
  struct Level {
    PainterLevel shader;
    bool animated = true;
    double speed_along = 0, change_rate = 1;
  };
  struct Element {
    PainterElement baked;
    int parent, level, station;
    PainterTurn turn;
  };

  static Vec3f in_unreal(const Vec3f& point) { return centimetres_per_metre * to_unreal_axes(point); }

  // At the reference speed, the texture's mean.
  float gust_in(const Vec3f& wind) const {
    return WindNoise::mean_gust * fast_pow(dot(wind, wind) * per_square_speed_ + 1e-12F, half_exponent_);
  }

  float parent_term(const Element& element) const {
    float sum = 0;
    for (int n = element.parent; n >= 0; n = elements_[n].parent) {
      const double share = contributions_[contribution_index(elements_[n].level, element.level)];
      sum += static_cast<float>(share) * elements_[n].turn.turns;
    }
    return sum;
  }

  Vec3f offset_of(const Vec3f& point, int branch) const override {
    const Vec3f vertex = in_unreal(point);
    Vec3f offset;
    for (; branch >= 0; branch = elements_[branch].parent) {
      const Element& element = elements_[branch];
      offset += painter_offset(levels_[element.level].shader, element.baked, element.turn, vertex);
    }
    return to_unreal_axes(offset) / centimetres_per_metre;
  }

  const WindNoise& noise_ = WindNoise::texture();
  std::array<Level, branch_levels> levels_;
  std::array<double, contribution_count> contributions_{};
  double speed_across_, world_scale_;
  float half_exponent_ = 0, per_square_speed_ = 0;
  std::vector<Element> elements_;
};

// The modulation is held because it only scales the rotation. On its own noise, the speeds are fitted apart.
// clang-format off
template <Gusts Source>
std::vector<ParameterSpec> declare(const ModelOptions& /*options*/) {
  using enum ParameterSpec::Role;
  const auto each = [](double value) { return std::vector<double>(branch_levels, value); };
  std::vector<ParameterSpec> specs{
    {"animate_level", "1", each(1), 0, 1, held, "`Animate Level k`: 1 for on. In Unreal all start off, and nothing moves."},
    {"max_rotation", "turns", each(0.009174), -2, 2, gain, "`Max Rotation k`. By default it matches the static bend; Unreal's is 0.009174."},
    {"wind_angle_offset", "1", each(0), -10, 10, free, "`Wind Angle Offset k`: added to the gust."},
    {"dampening_radius_multiplier", "1", each(2), 0.02, 20, factor, "`Dampening Radius Multiplier k`: the ramp's length over the branch's."},
    {"random_rotation_influence", "1", each(0.25), 0, 20, free, "`Wind k Random Rotation Influence`."},
    {"random_rotation_change_rate", "1", each(200), 1e-3, 1e6, held, "`Wind k Random Rotation Change Rate`: larger is slower."},
    {"shelter_dot_product_bias", "1", each(-1.25), -20, 20, free, "`Wind k Shelter Dot Product Bias`."},
    {"shelter_dot_product_modulation", "1", each(-0.444), -20, 20, held, "`Wind k Shelter Dot Product Modulation`."},
    {"angle_contribution", "1", std::vector<double>(contribution_count), -20, 20, Source == Gusts::from_wind ? free : held,
     "`Wind j's Angle Contribution to Wind k`, for 1 to 2, 1 to 3, 2 to 3, 1 to 4, 2 to 4 and 3 to 4. At 0 its switch is off."},
    {"local_wind_scale", "1", {1, 1, 1, 2}, -1e3, 1e3, held, "`Local Wind Scale 1` to `3`, and `Local Wind 4 Speed`."},
    {"wind_speed", "1/s", {0.25}, -100, 100, held, "`Wind Speed`: tiles of noise a second, along the wind."},
    {"wind_horizontal_speed", "1/s", {1}, -100, 100, held, "`Wind Horizontal Speed`: the same across it."},
    {"wind_gust_world_scale", "cm", {1}, 1e-3, 1e9, held, "`Wind Gust World Scale`: the side of a tile."},
  };
  if (Source == Gusts::from_noise) return specs;
  specs.insert(specs.end(), {
    {"gust_exponent", "1", {1}, 0.05, 4, free, "Not Unreal's. Frame by frame, the gust is 0.505 × (speed / reference speed) to this power."},
    {"reference_speed", "m/s", {1}, 1e-3, 500, held, "Not Unreal's. By default, the mean over the tree."},
  });
  return specs;
}
// clang-format on

void guess_speed(const ModelContext& /*context*/, const StaticBend& bend, Parameters& parameters) {
  parameters["reference_speed"] = {max(norm(bend.typical_wind()), 1e-3)};
}

}  // namespace

WindNoise::WindNoise() : texels_(std::size_t{side} * side) {
  constexpr std::array<double, 4> means{0.5, 0.5, 0.5, mean_gust};
  constexpr std::array<double, 4> deviations{0.110, 0.113, 0.039, 0.107};
  for (std::size_t channel = 0; channel < means.size(); ++channel) {
    const std::vector<double> field = tiling_field(channel);
    for (std::size_t n = 0; n < field.size(); ++n) {
      const double value = clamp(means[channel] + deviations[channel] * field[n], 0.0, 1.0);
      texels_[n][channel] = static_cast<std::uint8_t>(std::lround(255 * value));
    }
  }
}

const WindNoise& WindNoise::texture() {
  static const WindNoise noise;
  return noise;
}

WindNoise::Sample WindNoise::at(double u, double v) const {
  // From the middle of the texel before the first.
  const auto place = [](double coordinate) { return (coordinate - std::floor(coordinate)) * side + 0.5; };
  const auto x = static_cast<float>(place(u));
  const auto y = static_cast<float>(place(v));
  const auto column = static_cast<unsigned>(x);
  const auto row = static_cast<unsigned>(y);
  const float right = x - static_cast<float>(column);
  const float down = y - static_cast<float>(row);
  std::array<float, 4> sum{};
  for (unsigned corner = 0; corner < 4; ++corner) {
    const float weight = (corner % 2 == 1 ? right : 1 - right) * (corner / 2 == 1 ? down : 1 - down) / 255;
    const Texel& texel = texels_[(row + corner / 2 - 1) % side * side + (column + corner % 2 - 1) % side];
    for (std::size_t channel = 0; channel < sum.size(); ++channel)
      sum[channel] += weight * static_cast<float>(texel[channel]);
  }
  return {{sum[0], sum[1], sum[2]}, sum[3]};
}

// One moment of its noise is no mean wind, but the texture's mean is the other's gust at the reference speed.
const ModelKind own_noise_kind{.name = "pivot_painter/own_noise",
                               .make = make_as<PivotPainter<Gusts::from_noise>>,
                               .fitting = ModelKind::Fitting::statistics,
                               .declare = declare<Gusts::from_noise>,
                               .gains_from = &pivot_painter_kind};

const ModelKind pivot_painter_kind{.name = "pivot_painter",
                                   .make = make_as<PivotPainter<Gusts::from_wind>>,
                                   .fitting = ModelKind::Fitting::frames,
                                   .declare = declare<Gusts::from_wind>,
                                   .guess = guess_speed,
                                   .companion = &own_noise_kind};

std::vector<UnrealValue> unreal_values(const Parameters& parameters) {
  std::vector<UnrealValue> values{{"Wind Speed", parameters.number("wind_speed")},
                                  {"Wind Horizontal Speed ", parameters.number("wind_horizontal_speed")},
                                  {"Wind Gust World Scale", parameters.number("wind_gust_world_scale")}};
  for (int k = 1; k <= branch_levels; ++k) {
    const auto add = [&](const char* pattern, std::string_view name, bool is_switch = false) {
      values.push_back(
          {fmt::format(fmt::runtime(pattern), k), parameters.list(name, branch_levels)[k - 1], is_switch});
    };
    add("Animate Level {}", "animate_level", true);
    add("Max Rotation {}", "max_rotation");
    add(k == 2 ? "Wind Angle offset {}" : "Wind Angle Offset {}", "wind_angle_offset");
    add("Dampening Radius Multiplier {}", "dampening_radius_multiplier");
    add("Wind {} Random Rotation Influence", "random_rotation_influence");
    add("Wind {} Random Rotation Change Rate", "random_rotation_change_rate");
    add("Wind {} Shelter Dot Product Bias ", "shelter_dot_product_bias");
    add("Wind {} Shelter Dot Product Modulation ", "shelter_dot_product_modulation");
    add(k == 4 ? "Local Wind {} Speed" : "Local Wind Scale {}", "local_wind_scale");
    for (int j = 1; j < k; ++j) {
      const double share =
          parameters.list("angle_contribution", contribution_count)[contribution_index(j - 1, k - 1)];
      if (share == 0) continue;
      values.push_back(
          {fmt::format("Allow Wind {} Calculations To Affect Wind {}'s Rotation", j, k), 1, true});
      values.push_back({fmt::format("Wind {}'s Angle Contribution to Wind {}", j, k), share});
    }
  }
  return values;
}

}  // namespace bough
