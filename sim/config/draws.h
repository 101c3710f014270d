#pragma once

// Values drawn from distributions by a space-filling design. docs/uncertainty.md has the method.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bough {

struct Key;

inline constexpr std::size_t most_drawn_keys = 32;

class Distribution {
 public:
  // Whether a sweep's text is meant as one, rightly or not.
  static bool is_meant_by(std::string_view text);
  // From text such as "normal(9e9, 10%)", cut off at the key's range. Throws an InputError that starts with
  // `place`.
  Distribution(std::string_view text, const Key& key, const std::string& place);

  std::string_view name() const;
  const std::string& text() const { return text_; }
  // The value that has this share of the distribution below it.
  double quantile(double share) const;

 private:
  double share_below(double value) const;

  std::string text_;
  bool is_normal_ = false, is_logarithmic_ = false;
  double low_ = 0, high_ = 0;
  double centre_ = 0, deviation_ = 1;  // of the logarithm, if it is logarithmic
};

// One coordinate, in (0, 1), of the first points of a scrambled Sobol sequence. More points, or more
// coordinates, leave these as they are.
std::vector<double> sobol_coordinate(std::size_t coordinate, std::size_t points, std::uint64_t seed);

}  // namespace bough
