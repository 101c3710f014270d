#include "sim/config/draws.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/random/sobol.hpp>

#include "core/error.h"
#include "core/random.h"
#include "core/table.h"
#include "core/text.h"
#include "sim/config/keys.h"

namespace bough {
namespace {

constexpr std::array<std::string_view, 4> distribution_names{"uniform", "log_uniform", "normal",
                                                             "log_normal"};
constexpr std::string_view distribution_forms =
    "uniform(LOW, HIGH), log_uniform(LOW, HIGH), normal(MEAN, SD) or log_normal(MEAN, SD)";

// The numbers between the brackets. A deviation may be a percentage of the mean.
std::vector<double> numbers_of_distribution(std::string_view list, bool is_normal, const std::string& place) {
  std::vector<double> numbers;
  for (std::size_t start = 0; start <= list.size();) {
    const std::size_t end = std::min(list.find(',', start), list.size());
    const std::string_view word = trimmed(list.substr(start, end - start));
    const bool is_share = is_normal && numbers.size() == 1 && word.ends_with('%');
    const std::optional<double> number =
        parse_number(trimmed(word.substr(0, word.size() - (is_share ? 1 : 0))));
    if (!number || !std::isfinite(*number))
      throw InputError(fmt::format("{}: {} is not a number, such as 1.5", place, in_quotes(word)));
    numbers.push_back(is_share ? *number / 100 * std::abs(numbers.front()) : *number);
    start = end + 1;
  }
  return numbers;
}

// Owen's scrambling: each bit flips or not by those above it. That keeps the points as evenly spread, and
// makes each of them uniform.
std::uint32_t owen_scrambled(std::uint32_t bits, std::uint64_t seed) {
  std::uint32_t flips = 0;
  for (unsigned below = 32; below > 0; --below) {
    const std::uint64_t above = ((std::uint64_t{1} << 32U) | bits) >> below;
    flips = (flips << 1U) | static_cast<std::uint32_t>(derived_seed(seed, above) & 1U);
  }
  return bits ^ flips;
}

}  // namespace

bool Distribution::is_meant_by(std::string_view text) { return text.find('(') != std::string_view::npos; }

Distribution::Distribution(std::string_view text, const Key& key, const std::string& place)
    : text_(trimmed(text)), low_(key.range.low), high_(key.range.high) {
  const std::string fault = fmt::format("{} cannot be {}", place, in_quotes(text_));
  const auto require = [&](bool is_sound, std::string_view mend) {
    if (!is_sound) throw InputError(fmt::format("{}: {}", fault, mend));
  };
  const std::size_t open = text_.find('(');
  const auto* const known =
      std::ranges::find(distribution_names, bare_name(text_.substr(0, open)), bare_name);
  require(known != distribution_names.end() && text_.ends_with(')'),
          fmt::format("write {}", distribution_forms));
  is_normal_ = known->ends_with("normal");
  is_logarithmic_ = known->starts_with("log");

  const std::vector<double> numbers = numbers_of_distribution(
      std::string_view(text_).substr(open + 1, text_.size() - open - 2), is_normal_, fault);
  require(numbers.size() == 2 || (is_normal_ && numbers.size() == 4),
          fmt::format(
              fmt::runtime(is_normal_ ? "write {0}(MEAN, SD) or {0}(MEAN, SD, LOW, HIGH), with decimal points"
                                      : "write {0}(LOW, HIGH), with decimal points"),
              name()));
  const auto require_in_range = [&](std::string_view what, double value) {
    require(value >= low_ && value <= high_,
            fmt::format("its {} is {:g}, but must be from {:g} to {:g}{}{}", what, value, low_, high_,
                        key.unit.empty() ? "" : " ", key.unit));
  };
  if (!is_normal_ || numbers.size() == 4) {
    const double low = numbers[numbers.size() - 2];
    require_in_range("low end", low);
    require_in_range("high end", numbers.back());
    require(low < numbers.back(), "its low end must come first, and be under its high end");
    low_ = low;
    high_ = numbers.back();
  }
  require(!is_logarithmic_ || numbers[0] > 0,
          "its first number must be above 0. Give the key's own values, and not their logarithms");
  if (!is_normal_) return;
  require_in_range("mean", numbers[0]);
  require(numbers[1] > 0, "its deviation must be above 0. To hold the key still, give it one number");
  require(numbers[1] < high_ - low_,
          fmt::format("its deviation is wider than its range, {:g} to {:g}. Narrow it, or use uniform", low_,
                      high_));
  deviation_ = is_logarithmic_ ? std::sqrt(std::log1p(square(numbers[1] / numbers[0]))) : numbers[1];
  centre_ = is_logarithmic_ ? std::log(numbers[0]) - square(deviation_) / 2 : numbers[0];
  require(std::isnormal(deviation_), "its deviation is out of all proportion to its mean");
}

std::string_view Distribution::name() const {
  return distribution_names.at((is_normal_ ? 2 : 0) + (is_logarithmic_ ? 1 : 0));
}

double Distribution::share_below(double value) const {
  if (is_logarithmic_ && value <= 0) return 0;
  return cdf(boost::math::normal(centre_, deviation_), is_logarithmic_ ? std::log(value) : value);
}

double Distribution::quantile(double share) const {
  double value = 0;
  if (is_normal_) {
    const double whole_share = std::lerp(share_below(low_), share_below(high_), share);
    value =
        boost::math::quantile(boost::math::normal(centre_, deviation_), clamp(whole_share, 1e-15, 1 - 1e-15));
  } else {
    value =
        is_logarithmic_ ? std::lerp(std::log(low_), std::log(high_), share) : std::lerp(low_, high_, share);
  }
  if (is_logarithmic_) value = std::exp(value);
  // Else the last bits of another machine's exp() would make a finished case seem changed.
  return clamp(parse_number(fmt::format("{:.9e}", value)).value_or(value), low_, high_);
}

std::vector<double> sobol_coordinate(std::size_t coordinate, std::size_t points, std::uint64_t seed) {
  boost::random::sobol_engine<std::uint32_t, 32> sequence(coordinate + 1);
  std::vector<double> shares(points);
  std::uint32_t bits = 0;  // Boost leaves out this first point, without which the others are out of balance
  for (double& share : shares) {
    share = (owen_scrambled(bits, derived_seed(seed, coordinate)) + 0.5) * 0x1p-32;
    for (std::size_t n = 0; n <= coordinate; ++n) bits = sequence();
  }
  return shares;
}

}  // namespace bough
