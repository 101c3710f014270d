// The update that Bough's modal model needs once a frame. It is C++17 with no dependencies, under the MIT
// licence. Vectors are in the mesh's own axes as Unreal has them: left-handed, with z up.
//
//   bough_modal::Model model(floats, count);  // the content of NAME_filters.bin; trees may share it
//   bough_modal::Sway sway(model);            // one for each tree
//   sway.advance(dt, weather, winds);         // then give sway.terms() to the shader
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace bough_modal {

using Vector = std::array<float, 3>;

inline constexpr std::size_t filters = 16;
inline constexpr std::size_t mixed_terms = 52;
inline constexpr float storm_speed = 28;  // m/s

inline float length(const Vector& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

// What was fitted in one wind. The pointers are into the file's floats, which must outlive it.
struct Bank {
  float exponent, top_speed, reach;
  const float *frequency, *damping_ratio, *term_limit, *load_mean, *filter_gains, *direct_gains, *mix;
};

struct Model {
  std::vector<float> speeds, headings_deg;  // of the banks; the heading changes fastest
  std::vector<Vector> probes;               // cm: where the wind is wanted
  std::vector<Bank> banks;                  // empty if the file is damaged, or of a later version
  std::vector<float> storm_winds;           // m/s: the most that each probe's mean wind is taken to be
  float calm_speed = 1, yaw = 0, top_speed = 0;

  Model(const float* floats, std::size_t count) {
    const auto is_count = [](float value) { return value >= 1 && value <= 4096; };
    if (count < 6 || floats[0] != 1 || !std::all_of(floats + 1, floats + 4, is_count)) return;
    const auto rows = static_cast<std::size_t>(floats[1]);
    const auto columns = static_cast<std::size_t>(floats[2]);
    const std::size_t loads = 3 * static_cast<std::size_t>(floats[3]);
    const std::size_t each = 3 + loads + filters * (4 + 2 * loads + mixed_terms);
    if (count != 6 + rows + columns + loads + rows * columns * each) return;
    calm_speed = floats[4];
    yaw = floats[5];
    const float* next = floats + 6;
    const auto take = [&](std::size_t size) { return (next += size) - size; };
    speeds.assign(next, next + rows);
    headings_deg.assign(next + rows, next + rows + columns);
    take(rows + columns);
    for (std::size_t n = 0; n < loads; n += 3) probes.push_back({*take(1), *take(1), *take(1)});
    for (std::size_t n = 0; n < rows * columns; ++n) {
      banks.push_back({std::clamp(*take(1), 0.5F, 3.0F), *take(1), *take(1), take(filters), take(filters),
                       take(2 * filters), take(loads), take(loads * filters), take(loads * filters),
                       take(mixed_terms * filters)});
      top_speed = std::max(top_speed, banks.back().top_speed);
    }
    const float widening = std::max(storm_speed / speeds.back(), 1.2F);
    storm_winds.resize(probes.size());
    for (std::size_t n = banks.size() - columns; n < banks.size(); ++n) {
      for (std::size_t probe = 0; probe < probes.size(); ++probe) {
        const float* load = banks[n].load_mean + 3 * probe;
        const float speed = std::pow(length({load[0], load[1], load[2]}), 1 / banks[n].exponent);
        storm_winds[probe] += widening * speed / static_cast<float>(columns);
      }
    }
  }
};

class Sway {
 public:
  // Pairs of a shape's number and its amount: the shader's shape_terms, or terms_0 to terms_9 by fours.
  using Terms = std::array<float, 2 * (filters + 4)>;

  explicit Sway(const Model& model)
      : model_(&model), winds_(model.probes.size()), usual_(model.probes.size()) {}

  // `dt` is in s. `weather` is the wind without its gusts, and `winds` has one for each probe, all in m/s.
  void advance(float dt, const Vector& weather, const Vector* winds) {
    if (model_->banks.empty()) return;
    dt = dt > 0 ? dt : 0;
    const Vector next = as_fitted(weather, 1000);
    follow(next, dt);
    take_within_a_storm(winds, next, dt);
    terms_ = {};
    for (std::size_t n = 0; n < filters; ++n) terms_[2 * n] = static_cast<float>(n);
    for (std::size_t slot = 0; slot < corners_.size(); ++slot) {
      Corner& corner = corners_[slot];
      if (!(corner.weight > 0)) continue;
      const Row amounts = advance_corner(corner, dt);
      for (std::size_t n = 0; n < filters; ++n) terms_[2 * n + 1] += corner.weight * amounts[n];
      terms_[2 * (filters + slot)] = static_cast<float>(filters + corner.bank);
      terms_[2 * (filters + slot) + 1] = corner.weight * corner.strength;
    }
  }

  const Terms& terms() const { return terms_; }

 private:
  using Row = std::array<float, filters>;

  // One of the four banks that are blended.
  struct Corner {
    std::size_t bank = 0;
    float weight = 0, strength = 1;
    bool is_running = false;
    Row target{}, lead{}, rate{};
  };

  static Vector scaled(const Vector& v, float scale) { return {scale * v[0], scale * v[1], scale * v[2]}; }
  static Vector minus(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
  static Vector raised(const Vector& v, float power) {
    return scaled(v, std::pow(length(v) + 1e-6F, power - 1));
  }

  // In the right-handed axes of the fit, and no longer than the limit.
  Vector as_fitted(const Vector& v, float limit) const {
    const float speed = length(v);
    if (!std::isfinite(speed)) return {};
    const float cosine = std::cos(model_->yaw);
    const float sine = std::sin(model_->yaw);
    return scaled({cosine * v[0] - sine * v[1], -sine * v[0] - cosine * v[1], v[2]},
                  speed > limit ? limit / speed : 1);
  }

  // The one at or before the value, the next, and the share of the next. Past the last comes `first_again`.
  struct Between {
    std::size_t low, high;
    float share;
  };
  static Between between(const std::vector<float>& values, float value, float first_again) {
    std::size_t low = 0;
    while (low + 1 < values.size() && values[low + 1] <= value) ++low;
    const std::size_t high = (low + 1) % values.size();
    const float gap = (high == 0 ? first_again : values[high]) - values[low];
    return {low, high, low == high ? 0 : std::clamp((value - values[low]) / gap, 0.0F, 1.0F)};
  }

  // What is too much for a gust, of the change from the weather that picked the banks.
  Vector jump_to(const Vector& next) const {
    const Vector change = minus(next, weather_);
    const float gust = 3 + 0.2F * length(weather_);  // m/s
    return scaled(change, 1 - gust / std::max(length(change), gust));
  }

  // The weather settles over two seconds, or sooner from a jump, and picks the banks. One that stays keeps
  // its state.
  void follow(const Vector& next, float dt) {
    for (std::size_t n = 0; n < 3; ++n)
      weather_[n] += (has_started_ ? dt / (dt + 2) : 1) * (next[n] - weather_[n]);
    weather_ = minus(weather_, scaled(jump_to(next), -dt / (dt + 0.8F)));
    has_started_ = true;
    const float first = model_->headings_deg.front();
    const float turn = (std::atan2(weather_[1], weather_[0]) * 57.29578F - first) / 360;
    const Between heading =
        between(model_->headings_deg, first + 360 * (turn - std::floor(turn)), first + 360);
    const Between speed = between(model_->speeds, length(weather_), HUGE_VALF);
    const float calm = std::min(length(weather_) / model_->calm_speed, 1.0F);
    const std::array<Corner, 4> earlier = corners_;
    for (std::size_t slot = 0; slot < corners_.size(); ++slot) {
      const bool is_faster = slot >= 2;
      const bool is_further = slot % 2 == 1;
      Corner corner{(is_faster ? speed.high : speed.low) * model_->headings_deg.size() +
                    (is_further ? heading.high : heading.low)};
      for (const Corner& other : earlier) {
        if (other.weight > 0 && other.bank == corner.bank) corner = other;
      }
      corner.weight =
          (is_faster ? speed.share : 1 - speed.share) * (is_further ? heading.share : 1 - heading.share);
      corner.strength = std::pow(calm, model_->banks[corner.bank].exponent);
      corners_[slot] = corner;
    }
  }

  // Far past its fit the model would fold the plant. So a probe's wind is scaled down, gusts and all, if its
  // mean is above a storm's there, as where a game gives a low plant no shelter from the ground.
  // And a jump in the weather reaches the probes only as the banks follow it.
  void take_within_a_storm(const Vector* winds, const Vector& weather, float dt) {
    constexpr float memory = 30;     // s, over which each wind's ratio to the weather is found
    constexpr float draught = 0.2F;  // m/s, so that a calm has a ratio too
    const float share = age_ > 0 ? dt / (dt + age_) : 1;
    age_ = std::min(age_ + dt, memory);
    usual_weather_ += share * (length(weather) - usual_weather_);
    const Vector jump = jump_to(weather);
    const float felt = length(minus(weather, jump));
    for (std::size_t n = 0; n < winds_.size(); ++n) {
      const Vector given = as_fitted(winds[n], 1000);
      usual_[n] += share * (length(given) - usual_[n]);
      const Vector wind = minus(given, scaled(jump, std::min(usual_[n] / (usual_weather_ + 1e-4F), 1.5F)));
      const float speed = length(wind);
      const float mean = std::min(usual_[n] * (felt + draught) / (usual_weather_ + draught), 2 * speed);
      const float most = model_->storm_winds[n];
      const float scale = mean > most ? most / mean : 1;
      winds_[n] = scaled(wind, scale * speed > model_->top_speed ? model_->top_speed / speed : scale);
    }
  }

  // Less the load that the blended mean poses stand for.
  Vector load_at(std::size_t probe, float exponent) const {
    Vector load = raised(winds_[probe], exponent);
    for (const Corner& corner : corners_) {
      if (!(corner.weight > 0)) continue;
      const Bank& bank = model_->banks[corner.bank];
      const float* own = bank.load_mean + 3 * probe;
      const Vector mean = raised({own[0], own[1], own[2]}, exponent / bank.exponent);
      for (std::size_t axis = 0; axis < 3; ++axis) load[axis] -= corner.weight * corner.strength * mean[axis];
    }
    return load;
  }

  // The exact step of a damped oscillator whose target moves evenly through the frame. `phase` is in radians.
  static void step_filter(double phase, double damping, float change, float& lead, float& rate) {
    const double t = std::max(phase, 1e-6);
    const double root = std::sqrt(std::max(std::abs(1 - damping * damping), 1e-12));
    const double slow = std::exp(((damping < 1 ? 0 : root) - damping) * t);
    const double fast = damping < 1 ? 0 : std::exp((-root - damping) * t);
    const double b = (damping < 1 ? slow * std::sin(root * t) : (slow - fast) / 2) / root;
    const double a = (damping < 1 ? slow * std::cos(root * t) : (slow + fast) / 2) + damping * b - 1;
    const double next_lead = lead + a * lead + b * rate + (2 * damping * a - b) / t * change;
    rate += static_cast<float>((a - 2 * damping * b) * rate - b * lead - a / t * change);
    lead = static_cast<float>(next_lead);
  }

  static void add(Row& sum, float scale, const float* row) {
    for (std::size_t n = 0; n < filters; ++n) sum[n] += scale * row[n];
  }

  // The filters' positions and rates, some products of those, and one.
  static std::array<float, mixed_terms> terms_of(const Corner& corner, const Bank& bank) {
    std::array<float, mixed_terms> terms{};
    for (std::size_t n = 0; n < filters; ++n) {
      terms[n] = corner.target[n] + corner.lead[n];
      terms[filters + n] = corner.rate[n];
    }
    const auto bounded = [&](std::size_t n) {
      return std::max(-bank.term_limit[n], std::min(terms[n], bank.term_limit[n]));
    };
    std::size_t next = 2 * filters;
    for (std::size_t second = 0; second < 4; ++second) {
      for (std::size_t first = 0; first <= second; ++first) terms[next++] = bounded(first) * bounded(second);
    }
    for (std::size_t n = 0; n < 9; ++n) terms[next++] = bounded(n / 3) * bounded(filters + n % 3);
    terms[next] = corner.strength;
    return terms;
  }

  Row advance_corner(Corner& corner, float dt) const {
    const Bank& bank = model_->banks[corner.bank];
    Row targets{};
    Row amounts{};
    for (std::size_t probe = 0; probe < winds_.size(); ++probe) {
      const Vector load = load_at(probe, bank.exponent);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        add(targets, load[axis], bank.filter_gains + (3 * probe + axis) * filters);
        add(amounts, load[axis], bank.direct_gains + (3 * probe + axis) * filters);
      }
    }
    for (std::size_t n = 0; corner.is_running && n < filters; ++n) {
      step_filter(6.283185307 * bank.frequency[n] * dt, std::max(bank.damping_ratio[n], 1e-3F),
                  targets[n] - corner.target[n], corner.lead[n], corner.rate[n]);
    }
    corner.target = targets;
    corner.is_running = true;

    const std::array<float, mixed_terms> terms = terms_of(corner, bank);
    for (std::size_t n = 0; n < mixed_terms; ++n) add(amounts, terms[n], bank.mix + n * filters);
    float size = 0;
    for (const float amount : amounts) size += amount * amount;
    for (float& amount : amounts) amount *= size > bank.reach * bank.reach ? bank.reach / std::sqrt(size) : 1;
    return amounts;
  }

  const Model* model_;
  std::vector<Vector> winds_;
  std::vector<float> usual_;  // m/s, each probe's mean speed
  float usual_weather_ = 0, age_ = 0;
  bool has_started_ = false;
  Vector weather_{};
  std::array<Corner, 4> corners_{};
  Terms terms_{};
};

}  // namespace bough_modal
