#include "sim/land/map_text.h"

#include <fmt/core.h>

namespace bough {

std::string map_text(double metres) {
  std::string text = fmt::format("{:.2f}", metres);
  if (text.ends_with('0')) text.pop_back();
  return text;
}

std::string map_text(const Vec3& place) {
  const auto rounded = [](double metres) { return std::round(1000 * metres) / 1000; };
  return fmt::format("[{:.12g}, {:.12g}, {:.12g}]", rounded(place.x), rounded(place.y), rounded(place.z));
}

std::string map_text(const Bounds& box) {
  const auto span = [&](int axis) {
    return fmt::format("{} from {} to {}", "xyz"[axis], map_text(box.low[axis]), map_text(box.high[axis]));
  };
  return fmt::format("{}, {} and {} m", span(0), span(1), span(2));
}

}  // namespace bough
