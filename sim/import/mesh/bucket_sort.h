#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace bough {

// Sorts in nearly linear time, where each item's order starts with a number under `limit`.
template <class T, class Lead>
void bucket_sort(std::vector<T>& items, std::size_t limit, const Lead& lead_of) {
  std::vector<int> starts(limit + 1);
  for (const T& item : items) ++starts[lead_of(item)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<T> sorted(items.size());
  for (std::size_t n = items.size(); n-- > 0;) sorted[--starts[lead_of(items[n])]] = items[n];
  for (std::size_t n = 0; n < limit; ++n) {
    const std::span bucket(sorted.begin() + starts[n], sorted.begin() + starts[n + 1]);
    if (!std::ranges::is_sorted(bucket)) std::ranges::sort(bucket);
  }
  items = std::move(sorted);
}

}  // namespace bough
