// put_in_order: from rows as a logger left them to samples at rising times.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/import/wind/wind_rows.h"

namespace bough {
namespace {

// Every spelling of a time then gives the same bits.
double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

bool is_missing(const Vec3& velocity) { return std::isnan(velocity.x + velocity.y + velocity.z); }

class Sorter {
 public:
  Sorter(const WindRows& rows, std::vector<double> times, MeasuredWind& measured)
      : rows_(rows), measured_(measured), times_(std::move(times)), order_(times_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  std::vector<int> sort() {
    require_one_era();
    turn_if_newest_first();
    spread_coarse_times();
    measured_.interval = to_microseconds(usual_rise(times_));
    std::vector<int> kept = without_missing(in_order());
    const double first = times_[kept.front()];
    measured_.times.reserve(kept.size());
    measured_.velocities.reserve(kept.size());
    for (const int n : kept) {
      measured_.times.push_back(to_microseconds(times_[n] - first));
      measured_.velocities.push_back(velocity(n));
    }
    if (!rows_.time_cells.empty()) {
      const int row = order_[kept.front()];
      measured_.first_time = fmt::format("{}{}{}", rows_.date_cells.empty() ? "" : rows_.date_cells[row],
                                         rows_.date_cells.empty() ? "" : " ", rows_.time_cells[row]);
    }
    find_gaps(kept);
    for (int& n : kept) n = order_[n];
    return kept;
  }

 private:
  int size() const { return static_cast<int>(times_.size()); }
  int line(int n) const { return rows_.lines[order_[n]]; }
  const Vec3& velocity(int n) const { return rows_.velocities[order_[n]]; }

  // Further apart, a double cannot tell the microseconds.
  void require_one_era() const {
    constexpr double longest_span = 4e9;  // s
    for (int n = 1; n < size(); ++n) {
      if (std::abs(times_[n] - times_.front()) <= longest_span) continue;
      measured_.refuse_line(
          line(n), fmt::format("its time is over a century from that of line {}. Mend or remove one of them",
                               line(0)));
    }
  }

  void turn_if_newest_first() {
    int rises = 0;
    int falls = 0;
    for (int n = 1; n < size(); ++n) {
      rises += times_[n] > times_[n - 1] ? 1 : 0;
      falls += times_[n] < times_[n - 1] ? 1 : 0;
    }
    if (min(rises, falls) > 2 + (rises + falls) / 5) {
      measured_.refuse(
          fmt::format("its times fall {} times in {} rows, so that column is no clock, or the rows are "
                      "shuffled. Sort them, "
                      "or set wind.time_column or wind.sample_rate",
                      falls, size()));
    }
    if (falls <= rises) return;
    std::ranges::reverse(times_);
    std::ranges::reverse(order_);
    measured_.repairs.push_back(
        {"newest_first", size(), "read the rows from the last, since the newest comes first"});
  }

  // A clock that shows whole seconds or minutes gives one time to many samples.
  void spread_coarse_times() {
    std::vector<int> starts;
    starts.reserve(times_.size() + 1);
    int differing = 0;
    for (int n = 0; n < size(); ++n) {
      if (n == 0 || times_[n] != times_[n - 1]) {
        starts.push_back(n);
      } else if (velocity(n) != velocity(n - 1)) {
        ++differing;
      }
    }
    const double tick = differing < 3 || differing < size() / 5 ? 0 : usual_rise(times_);
    if (tick == 0) return;
    starts.push_back(size());
    std::vector<double> counts;
    for (std::size_t run = 1; run < starts.size(); ++run) counts.push_back(starts[run] - starts[run - 1]);
    const double usual = counts.size() < 5 ? std::ranges::max(counts) : median(counts);
    doubt_alternation(static_cast<int>(usual));
    for (std::size_t run = 0; run < counts.size(); ++run) {
      // The first and the last tick may have been caught only in part.
      const double slots = run == 0 || run + 1 == counts.size() ? max(counts[run], usual) : counts[run];
      const double skipped = run == 0 ? slots - counts[run] : 0;
      for (int n = starts[run]; n < starts[run + 1]; ++n)
        times_[n] += tick * (skipped + n - starts[run]) / slots;
    }
    measured_.repairs.push_back(
        {"coarse_time", size(),
         fmt::format("spread the rows that share a time evenly, since the clock shows only steps of {:g} s",
                     tick)});
  }

  // One anemometer's sample is nearer the last than the one a whole tick before.
  void doubt_alternation(int in_a_tick) {
    if (size() < 10 * in_a_tick) return;
    double from_last = 0;
    double from_last_tick = 0;
    for (int n = in_a_tick; n < size(); ++n) {
      if (is_missing(velocity(n) + velocity(n - 1) + velocity(n - in_a_tick))) continue;
      from_last += norm(velocity(n) - velocity(n - 1));
      from_last_tick += norm(velocity(n) - velocity(n - in_a_tick));
    }
    if (from_last_tick >= 0.7 * from_last) return;
    measured_.warnings.push_back(
        fmt::format("the {} rows that share each time take turns, as those of several anemometers "
                    "would, but are read as one faster record. If they are several, keep the rows of one",
                    in_a_tick));
  }

  // A row that comes late may fill a hole. Where the clock was set back it would fall among other samples,
  // and mix two stretches of wind.
  std::vector<int> in_order() {
    std::vector<bool> late(times_.size());
    double latest = -Bounds::far;
    for (int n = 0; n < size(); ++n) {
      late[n] = times_[n] < latest;
      latest = max(latest, times_[n]);
    }
    std::vector<int> sorted(times_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    if (!std::ranges::is_sorted(times_))
      std::ranges::stable_sort(sorted, {}, [&](int n) { return times_[n]; });

    std::vector<int> kept;
    kept.reserve(sorted.size());
    Tally repeated;
    Tally moved;
    for (auto at = sorted.begin(); at != sorted.end(); ++at) {
      const int n = *at;
      const double room = late[n] ? max(0.6 * measured_.interval, 2e-6) : 2e-6;
      const bool crowds_next =
          late[n] && at + 1 != sorted.end() && !late[at[1]] && times_[at[1]] - times_[n] < room;
      if (crowds_next || (!kept.empty() && times_[n] - times_[kept.back()] < room)) {
        repeated.add(line(n));
        continue;
      }
      if (late[n]) moved.add(line(n));
      kept.push_back(n);
    }
    repeated.report("repeated_time", "left out a row whose time an earlier row already has", "line",
                    measured_.repairs);
    moved.report("backward_time", "moved a row whose time goes backward into its place", "line",
                 measured_.repairs);
    if (kept.size() < 2) {
      measured_.refuse(size() < 2
                           ? "a record needs at least two whole rows; check that the file was saved whole"
                           : "every row has the same time. Set wind.time_column or wind.sample_rate");
    }
    if (repeated.count > 0.7 * size()) {
      measured_.refuse_line(
          repeated.first_place,
          "this and most other rows repeat an earlier time, so the column holds only a part "
          "of it. Set wind.time_column or wind.sample_rate");
    }
    return kept;
  }

  std::vector<int> without_missing(const std::vector<int>& rows) {
    std::vector<int> kept;
    kept.reserve(rows.size());
    Tally missing;
    Tally skips;
    double longest = 0;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const int n = rows[at];
      if (const double step = at > 0 ? times_[n] - times_[rows[at - 1]] : 0; is_gap(step)) {
        skips.add(line(n));
        longest = max(longest, step);
      }
      if (is_missing(velocity(n))) {
        missing.add(line(n));
      } else {
        kept.push_back(n);
      }
    }
    if (kept.size() < 2) {
      measured_.refuse(
          fmt::format("{} of its {} rows have no value, but NAN, nothing or a code such as -9999. Check "
                      "the columns ({}) and their units",
                      missing.count, rows.size(), fmt::join(measured_.columns, ", ")));
    }
    missing.report("missing_value", "passed over a row with NAN, an empty cell or a code such as -9999",
                   "line", measured_.repairs);
    skips.report("gap",
                 fmt::format("bridged a skip in time by a straight line, the longest being {:g} s", longest),
                 "line", measured_.repairs);
    return kept;
  }

  bool is_gap(double step) const { return step > 1.75 * measured_.interval; }

  void find_gaps(const std::vector<int>& kept) {
    const std::vector<double>& times = measured_.times;
    for (std::size_t n = 1; n < kept.size(); ++n) {
      if (is_gap(times[n] - times[n - 1])) measured_.gaps.push_back({times[n - 1], times[n] - times[n - 1]});
    }
  }

  const WindRows& rows_;
  MeasuredWind& measured_;
  std::vector<double> times_;
  std::vector<int> order_;  // the row that each of those times belongs to
};

}  // namespace

double usual_rise(const std::vector<double>& times) {
  std::vector<double> rises;
  rises.reserve(times.size());
  for (std::size_t n = 1; n < times.size(); ++n) {
    if (times[n] > times[n - 1]) rises.push_back(times[n] - times[n - 1]);
  }
  return median(std::move(rises));
}

std::vector<int> put_in_order(const WindRows& rows, std::vector<double> times, MeasuredWind& measured) {
  return Sorter(rows, std::move(times), measured).sort();
}

}  // namespace bough
