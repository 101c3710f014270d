#include "app/common/results.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

#include "core/cpu.h"
#include "sim/models/motion_model.h"
#include "sim/models/pivot_painter.h"
#include "sim/record/land_record.h"
#include "sim/record/layout.h"
#include "sim/tree/tree_mesh.h"

namespace bough::app {
namespace {

std::string wind_name(const WeatherGrid& grid, std::size_t anchor) {
  return fmt::format("{:.3g} m/s, {:g}°", speed_of(grid, anchor), heading_of(grid, anchor));
}

void print_errors(const TreeFit& tree, const WeatherGrid& grid) {
  Rows rows{{"wind"}};
  for (std::size_t anchor = 0; anchor < grid.anchors(); ++anchor) rows.push_back({wind_name(grid, anchor)});
  for (const auto& [name, fitted] : tree.models) {
    if (!fitted.scores.has("dynamic_error")) continue;
    rows.front().push_back(name);
    const std::span<const double> errors = fitted.scores.list("dynamic_error", grid.anchors());
    for (std::size_t anchor = 0; anchor < errors.size(); ++anchor)
      rows[anchor + 1].push_back(percent(errors[anchor]));
  }
  fmt::print("{}: dynamic_error on the motion that was fitted. `bough compare` gives it on other gusts.\n\n",
             tree.name);
  print_table(rows, 1);
  fmt::print("\n");
}

// A column for each speed, at the first heading.
void print_unreal_values(const FittedModel& model, const WeatherGrid& grid) {
  Rows rows{{"Unreal's parameter"}};
  for (std::size_t anchor = 0; anchor < grid.anchors(); anchor += grid.headings_deg.size()) {
    const Parameters scores = row_of(model.fitted.scores, anchor, grid.anchors());
    std::size_t row = 0;
    const auto put = [&](const std::string& name, std::string text) {
      if (row == rows.size()) rows.push_back({name});
      rows[row++].push_back(std::move(text));
    };
    put("", wind_name(grid, anchor));
    for (const auto& [name, value, is_switch] : unreal_values(declared_at(model, anchor, grid)))
      put(name, is_switch ? (value != 0 ? "on" : "off") : fmt::format("{:.5g}", value));
    put("", "");
    put("error of the mean bend", percent(scores.number("bend_error")));
    put("amplitude", percent(scores.number("amplitude_ratio")));
    put("spectral distance", percent(scores.number("spectral_distance")));
  }
  fmt::print("Pivot Painter on its own noise, matched to the mean bend, amplitude and spectrum:\n\n");
  print_table(rows, 1);
  fmt::print("\n");
}

// An FBX file may have any unit at all.
std::string describe_unit(double metres) {
  const std::string_view name = name_of_unit(metres);
  return std::abs(metres_in(name).value() / metres - 1) < 1e-4 ? std::string(name)
                                                               : fmt::format("units of {:g} m", metres);
}

template <class Item>
std::string first_few(const std::vector<Item>& items) {
  constexpr std::size_t most = 8;
  return fmt::format("{}{}", fmt::join(std::span(items).first(std::min(items.size(), most)), ", "),
                     items.size() > most ? ", ..." : "");
}

}  // namespace

std::string shown(const std::optional<double>& value, const char* pattern) {
  return value ? fmt::format(fmt::runtime(pattern), *value) : "-";
}

std::string percent(const std::optional<double>& ratio) {
  return ratio ? fmt::format("{:.1f} %", 100 * *ratio) : "-";
}

std::string row_name(std::string_view model) {
  const std::size_t slash = model.find('/');
  return slash == std::string_view::npos ? std::string(model) : fmt::format("  {}", model.substr(slash + 1));
}

void print_fit(const Fit& fit) {
  for (const TreeFit& tree : fit.trees) {
    print_errors(tree, fit.grid);
    if (const FittedModel* model = tree.find(own_noise_kind.name)) print_unreal_values(*model, fit.grid);
  }
}

namespace {

// One for all the elements that were taken alike, with their objects.
void add_reason_rows(const TreeMesh& mesh, std::span<const MeshElement> elements, std::string_view taken,
                     Rows& rows) {
  std::map<std::tuple<ElementKind, KindFrom, ParentFrom>, std::pair<int, std::set<std::string>>> groups;
  for (const MeshElement& element : elements) {
    if (element.kind_from == KindFrom::unknown) continue;
    auto& [count, objects] = groups[{element.kind, element.kind_from, element.parent_from}];
    ++count;
    if (const std::string name = object_of(element, mesh); !name.empty()) objects.insert(name);
  }
  for (const auto& [reasons, members] : groups) {
    const auto& [kind, kind_from, parent_from] = reasons;
    const std::vector<std::string> objects(members.second.begin(), members.second.end());
    rows.push_back({fmt::format("{} {} {}", members.first, taken, name_of(kind)),
                    fmt::format("{}, and {}{}{}", words_for(kind_from), words_for(parent_from),
                                objects.empty() ? "" : "; in ", objects.empty() ? "" : first_few(objects))});
  }
}

}  // namespace

void add_mesh_rows(const Tree& tree, Rows& rows) {
  if (!tree.mesh) return;
  const TreeMesh& mesh = *tree.mesh;
  const Surface& surface = mesh.surface;
  const std::vector<std::string>& bones = mesh.origin.bones;
  rows.push_back(
      {"read in", fmt::format("{}, with {} up", describe_unit(mesh.origin.unit), name_of(mesh.origin.up))});
  rows.push_back(
      {"mesh", fmt::format("{} vertices, {} triangles; UV sets: {}, colour sets: {}", surface.vertices(),
                           surface.triangles.size(), surface.uv_sets.size(), surface.colour_sets.size())});
  rows.push_back({"materials", first_few(material_names(surface))});
  rows.push_back({"elements", fmt::format("{}; by level {}", mesh.elements.size(),
                                          first_few(mesh.elements_per_level()))});
  rows.push_back({"leaf cards", fmt::to_string(mesh.count(ElementKind::leaf))});
  rows.push_back({"bones", bones.empty() ? "none; the skeleton follows the mesh's shape"
                                         : fmt::format("{}: {}", bones.size(), first_few(bones))});
  add_reason_rows(mesh, mesh.elements, "as", rows);
  add_reason_rows(mesh, still_elements(mesh), "still, as", rows);
}

Json run_as_json(const Scene& scene, Backend backend, const RunReport& report, double wall_seconds) {
  const auto& [fluid, trees, coupling, record] = report.costs;
  Json each_rank = Json::array();
  for (const auto& [sent, peak_memory] : report.ranks)
    each_rank.push_back(
        {{"sent_bytes", sent.bytes}, {"sent_messages", sent.messages}, {"peak_memory_bytes", peak_memory}});
  return {{"complete", report.stopped_by.empty()},
          {"frames", report.frames},
          {"backend", name_of(backend)},
          {"ranks", report.ranks.size()},
          {"cells", scene.cells()},
          {"segments", scene.segments()},
          {"fluid_steps", report.fluid_steps},
          {"simulated_seconds", report.simulated_seconds},
          {"wall_seconds", wall_seconds},
          {"peak_memory_bytes", cpu::peak_memory()},
          {"seconds", {{"fluid", fluid}, {"trees", trees}, {"coupling", coupling}, {"record", record}}},
          {"each_rank", each_rank}};
}

std::string count_failures(std::span<const Failure> failures) {
  if (failures.empty()) return "nothing failed";
  const auto counted = [counts = count_by_kind(failures)](Failure::Kind kind, const char* one,
                                                          const char* many) {
    const int count = counts[kind];
    return fmt::format("{} {}", count, count == 1 ? one : many);
  };
  return fmt::format("{} and {} broke, and {} uprooted", counted(Failure::stem, "stem", "stems"),
                     counted(Failure::branch, "branch", "branches"),
                     counted(Failure::root, "tree was", "trees were"));
}

}  // namespace bough::app
