#include "app/risk_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/sweep.h"
#include "sim/version.h"

namespace bough::app {
namespace {

constexpr double map_width = 860, most_map_height = 640, map_margin = 56;  // pixels
constexpr std::size_t weakest_listed = 15;

constexpr std::string_view page_style = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2327; max-width: 880px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em } h2 { font-size: 1.25em; margin-top: 2em }
svg { width: 100%; height: auto; display: block; font-size: 13px }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { font-size: 0.9em; white-space: pre; padding: 0.2em 0.7em; text-align: right; border-bottom: 1px solid #dde1e4 }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
small { color: #5a6268 })";

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text)
    html += letter == '<'   ? "&lt;"
            : letter == '>' ? "&gt;"
            : letter == '&' ? "&amp;"
                            : std::string(1, letter);
  return html;
}

const CriticalWind& weakest(const TreeRisk& tree) { return tree.winds[tree.worst()].first(); }
bool is_uprooted_first(const TreeRisk& tree) { return &weakest(tree) == &tree.winds[tree.worst()].uprooting; }

std::vector<double> sorted_speeds(const RiskMap& map) {
  std::vector<double> speeds;
  speeds.reserve(map.trees.size());
  for (const TreeRisk& tree : map.trees) speeds.push_back(weakest(tree).speed.value_or(Bounds::far));
  std::ranges::sort(speeds);
  return speeds;
}

// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

// Bands of speed, from a dark red for the weakest. A few very safe trees must not squeeze the others into
// one.
class Bands {
 public:
  explicit Bands(std::span<const RiskCase> cases) {
    double low = Bounds::far;
    double high = 0;
    for (const RiskCase& own : cases) {
      std::vector<double> speeds = sorted_speeds(own.map);
      std::erase(speeds, Bounds::far);
      has_blanks_ = has_blanks_ || speeds.size() < own.map.trees.size();
      if (speeds.empty()) continue;
      low = min(low, speeds[speeds.size() / 50]);
      high = max(high, speeds[speeds.size() * 3 / 4]);
    }
    step_ = round_step(max((high - low) / (colours.size() + 1), 1.0));
    first_ = high > 0 ? step_ * std::ceil(low / step_ + 1e-9) : step_;
  }

  std::string_view colour_of(const std::optional<double>& speed) const {
    const double band = speed ? std::floor((*speed - first_) / step_) + 1 : 0;
    return speed ? colours[static_cast<std::size_t>(clamp(band, 0.0, colours.size() - 1.0))] : "#fff";
  }

  std::string legend() const {
    constexpr double width = 62;
    std::string svg = fmt::format(
        R"(<svg viewBox="0 0 {} 66"><text y="14">wind.speed that brings it down, m/s</text>)", map_width);
    for (std::size_t n = 0; n < colours.size(); ++n) {
      const double x = width * static_cast<double>(n);
      svg += fmt::format(R"(<rect x="{}" y="22" width="{}" height="16" fill="{}"/>)", x, width, colours[n]);
      if (n > 0)
        svg += fmt::format(R"(<text x="{}" y="54" text-anchor="middle">{:g}</text>)", x,
                           first_ + step_ * static_cast<double>(n - 1));
    }
    if (has_blanks_)
      svg +=
          R"(<circle cx="560" cy="54" r="8" fill="#fff" stroke="#333"/><text x="576" y="59">no speed: see its note in risk.csv</text>)";
    return svg +
           R"(<g fill="#ccd1d5" stroke="#333"><circle cx="560" cy="30" r="8"/><rect x="703" y="23" width="14" height="14"/></g>
<text x="576" y="35">uprooted first</text><text x="725" y="35">breaks first</text></svg>)";
  }

 private:
  static constexpr std::array<std::string_view, 8> colours{"#5c0a24", "#a81c2c", "#de532f", "#f59645",
                                                           "#f8d477", "#d5e3bd", "#98c4c4", "#5b97b8"};
  double first_ = 0, step_ = 1;  // m/s: the top of the first band, and the width of each
  bool has_blanks_ = false;
};

std::string speed_text(const CriticalWind& wind) {
  return wind.speed ? fmt::format("{:.1f} ± {:.1f}", *wind.speed, wind.error) : "-";
}

std::string chance_text(double chance) {
  return chance < 1e-6 ? "under 0.0001 %" : fmt::format("{:.{}g} %", 100 * chance, chance < 0.995 ? 2 : 3);
}

std::vector<std::string> cells_of(const TreeRisk& tree) {
  const CriticalWind& breaking = tree.winds[tree.worst_for(&CriticalWinds::breaking)].breaking;
  std::vector<std::string> cells{tree.line > 0 ? fmt::format("{}, line {}", tree.entry, tree.line)
                                               : fmt::format("{}/{}", tree.name, tree.copy),
                                 fmt::format("{:.1f}, {:.1f}", tree.position.x, tree.position.y),
                                 fmt::format("{:.1f}", tree.height),
                                 fmt::format("{:.1f}", 100 * tree.dbh),
                                 speed_text(breaking),
                                 speed_text(tree.winds[tree.worst_for(&CriticalWinds::uprooting)].uprooting)};
  if (tree.annual_chance) cells.push_back(chance_text(*tree.annual_chance));
  return cells;
}

std::vector<std::string> titles_for(const RiskMap& map) {
  std::vector<std::string> titles{"tree",     "x, y (m)",     "height (m)",
                                  "dbh (cm)", "breaks (m/s)", "uprooted (m/s)"};
  if (!map.climate.empty()) titles.emplace_back("in a year");
  return titles;
}

std::string html_table(const Rows& rows) {
  std::string html = "<table>\n";
  for (const std::vector<std::string>& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

// North is up. All the cases share one frame.
class Plan {
 public:
  explicit Plan(std::span<const RiskCase> cases) {
    for (const RiskCase& own : cases) {
      for (const TreeRisk& tree : own.map.trees) {
        const Vec3 reach = max(tree.crown_radius, tree.height / 8) * Vec3{1, 1, 0};
        bounds_.include({tree.position - reach, tree.position + reach});
      }
    }
    per_metre_ = min((map_width - 2 * map_margin) / bounds_.size().x,
                     (most_map_height - 2 * map_margin) / bounds_.size().y);
  }

  std::string of(const RiskMap& map, const Bands& bands) const {
    std::string svg =
        fmt::format(R"(<svg viewBox="0 0 {:.0f} {:.0f}" role="img" aria-label="Map of the trees">)",
                    map_width, y_of(bounds_.low.y) + map_margin);
    svg += grid() + arrows(map);
    if (map.terrain) svg += contours(*map.terrain);
    svg += "<g stroke=\"#333\" stroke-width=\"0.5\">\n";
    std::vector<TreeRisk> widest_first = map.trees;
    std::ranges::stable_sort(widest_first, std::greater{}, &TreeRisk::crown_radius);
    for (const TreeRisk& tree : widest_first) svg += mark(tree, titles_for(map), bands);
    return svg + "</g></svg>\n";
  }

 private:
  double x_of(double x) const { return map_margin + per_metre_ * (x - bounds_.low.x); }
  double y_of(double y) const { return map_margin + per_metre_ * (bounds_.high.y - y); }

  std::string grid() const {
    const double step = round_step(80 / per_metre_);
    std::string svg;
    const auto line = [&](double x0, double y0, double x1, double y1) {
      svg += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="#e3e6e8"/>)", x_of(x0), y_of(y0),
                         x_of(x1), y_of(y1));
    };
    const auto& [low, high] = bounds_;
    const auto ticks = [&](double from, double to) {
      std::vector<double> places;
      for (auto n = std::llround(std::ceil(from / step)); n <= std::llround(std::floor(to / step)); ++n)
        places.push_back(static_cast<double>(n) * step);
      return places;
    };
    for (const double x : ticks(low.x, high.x)) {
      line(x, low.y, x, high.y);
      svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="middle">{:.9g}</text>)", x_of(x),
                         y_of(low.y) + 16, x);
    }
    for (const double y : ticks(low.y, high.y)) {
      line(low.x, y, high.x, y);
      svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="end">{:.9g}</text>)", map_margin - 4,
                         y_of(y) + 4, y);
    }
    return svg +
           fmt::format(
               R"(<text x="{:.1f}" y="{:.1f}" text-anchor="middle">x (m)</text><text x="4" y="{}">y (m)</text>)",
               x_of(bounds_.centre().x), y_of(low.y) + 36, map_margin - 10);
  }

  // By marching triangles.
  std::string contours(const Terrain& terrain) const {
    constexpr int squares = 64;
    const auto corner = [&](int i, int j) {
      Vec3 place = bounds_.low + Vec3{i * bounds_.size().x / squares, j * bounds_.size().y / squares, 0};
      place.z = terrain.ground_at(place).value;
      return place;
    };
    std::vector<std::array<Vec3, 3>> triangles;
    Bounds ground;
    for (int j = 0; j < squares; ++j) {
      for (int i = 0; i < squares; ++i) {
        for (const Vec3& aside : {corner(i + 1, j), corner(i, j + 1)}) {
          auto& corners = triangles.emplace_back(std::array{corner(i, j), aside, corner(i + 1, j + 1)});
          std::ranges::sort(corners, {}, &Vec3::z);
          ground.include({corners.front(), corners.back()});
        }
      }
    }
    const double step = round_step(max(ground.size().z / 12, 0.5));  // m
    std::string path;
    for (const auto& [low, middle, high] : triangles) {
      for (auto n = std::llround(std::floor(low.z / step)) + 1; static_cast<double>(n) * step <= high.z;
           ++n) {
        const double level = static_cast<double>(n) * step;
        const auto crossing = [&](const Vec3& from, const Vec3& to) {
          const Vec3 place = from + (level - from.z) / (to.z - from.z) * (to - from);
          return fmt::format("{:.1f} {:.1f}", x_of(place.x), y_of(place.y));
        };
        path += fmt::format("M{}L{}", crossing(low, high),
                            level <= middle.z ? crossing(low, middle) : crossing(middle, high));
      }
    }
    if (path.empty()) return "";
    return fmt::format(
        R"(<path d="{}" fill="none" stroke="#7a6a55" stroke-linecap="round"/><text x="220" y="30">ground from {:.0f} to {:.0f} m, with contours every {:g} m</text>)",
        path, ground.low.z, ground.high.z, step);
  }

  static std::string arrows(const RiskMap& map) {
    std::string svg = R"(<text x="100" y="30">wind</text>)";
    for (const double heading : map.headings_deg) {
      svg += fmt::format(
          R"svg(<path transform="translate(165 26) rotate({:g})" d="M{} 0H22M15 -4L22 0L15 4" fill="none" stroke="#1d2327" stroke-width="1.6"/>)svg",
          -heading, map.headings_deg.size() == 1 ? -22 : 4);
    }
    return svg;
  }

  std::string mark(const TreeRisk& tree, const std::vector<std::string>& titles, const Bands& bands) const {
    const std::vector<std::string> cells = cells_of(tree);
    std::string tip = cells.front();
    for (std::size_t n = 1; n < cells.size(); ++n) tip += fmt::format("\n{}: {}", titles[n], cells[n]);
    const double x = x_of(tree.position.x);
    const double y = y_of(tree.position.y);
    const double radius = clamp(0.6 * per_metre_ * tree.crown_radius, 2.0, 40.0);
    const std::string rest =
        fmt::format(R"(fill="{}"><title>{}</title>)", bands.colour_of(weakest(tree).speed), escaped(tip));
    if (is_uprooted_first(tree) || !weakest(tree).speed)
      return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" {}</circle>)", x, y, radius, rest);
    const double half = radius * std::sqrt(pi) / 2;
    return fmt::format(R"(<rect x="{0:.1f}" y="{1:.1f}" width="{2:.1f}" height="{2:.1f}" {3}</rect>)",
                       x - half, y - half, 2 * half, rest);
  }

  Bounds bounds_;
  double per_metre_;  // pixels
};

std::string weakest_table(const RiskMap& map) {
  std::vector<TreeRisk> trees = map.trees;
  std::ranges::stable_sort(trees, {},
                           [](const TreeRisk& tree) { return weakest(tree).speed.value_or(Bounds::far); });
  Rows rows{titles_for(map)};
  for (const TreeRisk& tree : std::span(trees).first(min(trees.size(), weakest_listed)))
    rows.push_back(cells_of(tree));
  return (trees.size() > weakest_listed ? fmt::format("<p>The {} weakest:</p>\n", weakest_listed) : "") +
         html_table(rows);
}

// The cases that differ only in their draw, which follow one another. With no draws, each is by itself.
std::vector<std::span<const RiskCase>> sets_of_draws(std::span<const RiskCase> cases) {
  const auto is_later_draw = [](const auto& value) {
    return value.first == draw_axis && value.second != "0";
  };
  std::vector<std::span<const RiskCase>> sets;
  for (const RiskCase& own : cases) {
    if (std::ranges::none_of(own.values, is_later_draw)) sets.emplace_back(&own, 0);
    sets.back() = {sets.back().data(), sets.back().size() + 1};
  }
  return sets;
}

std::string name_of_set(std::span<const RiskCase> draws) {
  const std::string& name = draws.front().name;
  if (draws.size() == 1) return name;
  const std::size_t last_axis = name.rfind('+');
  return fmt::format("{}{} draws", last_axis == std::string::npos ? "" : name.substr(0, last_axis) + ", ",
                     draws.size());
}

// Of several draws, the median and the middle 95 %, by Hazen's rule as in a sweep's report.
template <class Measure>
std::string over_draws(std::span<const RiskCase> draws, const char* pattern, const Measure& measure) {
  std::vector<double> values;
  for (const RiskCase& own : draws) values.push_back(static_cast<double>(measure(own.map)));
  std::ranges::sort(values);
  const auto at = [&](double share) {
    const auto count = static_cast<double>(values.size());
    const double place = clamp(share * count - 0.5, 0.0, count - 1);
    const double low = values[static_cast<std::size_t>(place)];
    const double high = values[static_cast<std::size_t>(std::ceil(place))];
    return std::isfinite(high)
               ? fmt::format(fmt::runtime(pattern), std::lerp(low, high, place - std::floor(place)))
               : "-";
  };
  return at(0.025) == at(0.975) ? at(0.5) : fmt::format("{} ({} to {})", at(0.5), at(0.025), at(0.975));
}

const RiskCase& middle_draw(std::span<const RiskCase> draws) {
  std::vector<std::pair<double, const RiskCase*>> ranked;
  for (const RiskCase& own : draws) {
    const std::vector<double> speeds = sorted_speeds(own.map);
    ranked.emplace_back(speeds[(speeds.size() - 1) / 2], &own);
  }
  std::ranges::sort(ranked);
  return *ranked[ranked.size() / 2].second;
}

}  // namespace

Rows risk_summary(std::span<const RiskCase> cases) {
  const bool has_chances =
      std::ranges::any_of(cases, [](const RiskCase& own) { return !own.map.climate.empty(); });
  Rows rows{{"", "trees", "first falls (m/s)", "a tenth (m/s)", "half (m/s)", "uprooted first"}};
  if (has_chances) rows.front().emplace_back("lost in a year");
  for (const std::span<const RiskCase> draws : sets_of_draws(cases)) {
    std::vector<std::string>& row = rows.emplace_back(
        std::vector{name_of_set(draws),
                    over_draws(draws, "{:.0f}", [](const RiskMap& map) { return map.trees.size(); })});
    for (const std::size_t tenths : {0, 1, 5}) {
      row.push_back(over_draws(draws, "{:.1f}", [&](const RiskMap& map) {
        return sorted_speeds(map)[(map.trees.size() - 1) * tenths / 10];
      }));
    }
    row.push_back(over_draws(draws, "{:.0f}", [](const RiskMap& map) {
      return std::ranges::count_if(map.trees, is_uprooted_first);
    }));
    if (!has_chances) continue;
    row.push_back(draws.front().map.climate.empty() ? "-"
                                                    : over_draws(draws, "{:.3g}", [](const RiskMap& map) {
                                                        double losses = 0;
                                                        for (const TreeRisk& tree : map.trees)
                                                          losses += tree.annual_chance.value_or(0);
                                                        return losses;
                                                      }));
  }
  return rows;
}

std::string describe_draws(std::span<const RiskCase> cases) {
  return sets_of_draws(cases).size() == cases.size()
             ? ""
             : "Each figure is the median of the draws, with their middle 95 % in brackets. ";
}

std::string describe_storm(const RiskMap& map) {
  return fmt::format(
      "Speeds are means at {:g} m over open ground, in a storm of {:g} s with a turbulence intensity of "
      "{:.2g} that blows toward {}{:g}°. Crowns {}.",
      map.storm.wind.reference_height, map.storm.duration, map.storm.wind.turbulence_intensity,
      map.headings_deg.size() > 1 ? "the worst of " : "", fmt::join(map.headings_deg, ", "),
      map.has_contact ? "touch" : "do not touch");
}

std::string risk_page(std::string_view title, std::span<const RiskCase> cases) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Wind risk: {0}</title><style>{1}</style>
<h1>Wind risk: {0}</h1>
)",
                                 escaped(title), page_style);
  Rows summary = risk_summary(cases);
  // An interval goes under its median.
  for (std::vector<std::string>& row : std::span(summary).subspan(1)) {
    for (std::string& cell : std::span(row).subspan(1)) {
      if (const std::size_t gap = cell.find(" ("); gap != std::string::npos) cell[gap] = '\n';
    }
  }
  html += html_table(summary);
  const Bands bands(cases);
  const Plan plan(cases);
  if (const std::string note = describe_draws(cases); !note.empty())
    html += fmt::format("<p>{}A map is of the draw in the middle.</p>\n", note);
  for (const std::span<const RiskCase> draws : sets_of_draws(cases)) {
    const auto& [name, values, map] = middle_draw(draws);
    if (cases.size() > 1) html += fmt::format("<h2>{}</h2>\n", escaped(name));
    html += fmt::format("<p>{}</p>\n{}{}{}", describe_storm(map), plan.of(map, bands), bands.legend(),
                        weakest_table(map));
  }
  return html +
         fmt::format(
             R"(<p><small>A mark's size is its crown's. Each speed is that tree's while all the others still stand, with one
deviation as its error. <a href="risk.csv">risk.csv</a> has every tree. Made by Bough {}.</small></p></html>
)",
             version());
}

}  // namespace bough::app
