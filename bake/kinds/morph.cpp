#include <fmt/core.h>
#include <algorithm>
#include <numbers>
#include <numeric>
#include <set>

#include "bake/engine/shader_files.h"
#include "bake/files/texture_file.h"
#include "bake/float_texture.h"
#include "bake/kinds/kinds.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/dynamics/pose.h"
#include "sim/import/mesh/disjoint_sets.h"
#include "sim/import/mesh/mesh_model.h"
#include "sim/tree/surface.h"

namespace bough {
namespace {

// OBJ and FBX come with a vertex for each corner of each face. So their points are found again by welding,
// and a quad may have been cut along either diagonal.

// For each vertex, the first that lies in its place.
std::vector<int> welded(const Surface& surface) {
  std::vector<int> order(surface.positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int n) {
    const auto& [x, y, z] = surface.positions[n];
    return std::tuple(x, y, z);
  });
  std::vector<int> first(order.size());
  for (std::size_t n = 0; n < order.size(); ++n) {
    const bool repeats = n > 0 && surface.positions[order[n]] == surface.positions[order[n - 1]];
    first[order[n]] = repeats ? first[order[n - 1]] : order[n];
  }
  return first;
}

std::string shown(const Vec3& point) {
  return fmt::format("({:.5g}, {:.5g}, {:.5g})", point.x + 0, point.y + 0, point.z + 0);
}

std::string where_is(const Surface& rest, std::size_t triangle) {
  return fmt::format("triangle {}, at {} m with z up,", triangle + 1,
                     shown(rest.positions[rest.triangles[triangle].x]));
}

std::optional<std::size_t> first_other_triangle(const Surface& rest, const Surface& bent, bool has_polygons) {
  DisjointSets polygons(rest.vertices());
  for (const auto& [a, b, c] : rest.triangles) {
    polygons.join(a, b);
    polygons.join(a, c);
  }
  for (std::size_t n = 0; n < rest.triangles.size(); ++n) {
    const auto is_in_polygon = [&](int vertex) {
      return polygons.find(vertex) == polygons.find(rest.triangles[n].x);
    };
    const auto [a, b, c] = bent.triangles[n];
    if (has_polygons ? !std::ranges::all_of(std::array{a, b, c}, is_in_polygon)
                     : rest.triangles[n] != bent.triangles[n])
      return n;
  }
  return std::nullopt;
}

// Points may part, or meet. A corner that leaves its fellows to join others has changed its point.
std::optional<std::size_t> first_rewired_triangle(const Surface& rest, const Surface& bent) {
  const std::array points{welded(rest), welded(bent)};
  std::array parts{std::vector<bool>(points[0].size()), std::vector<bool>(points[0].size())};
  for (const int own : {0, 1}) {
    for (std::size_t n = 0; n < points[own].size(); ++n) {
      if (points[1 - own][n] != points[1 - own][points[own][n]]) parts[own][points[own][n]] = true;
    }
  }
  for (std::size_t n = 0; n < rest.triangles.size(); ++n) {
    for (const int vertex : {rest.triangles[n].x, rest.triangles[n].y, rest.triangles[n].z}) {
      if (parts[0][points[0][vertex]] && parts[1][points[1][vertex]]) return n;
    }
  }
  return std::nullopt;
}

std::size_t count_of_points(const Surface& surface) {
  const std::vector<int> points = welded(surface);
  return std::set(points.begin(), points.end()).size();
}

// Nothing if two meshes, as their files have them, have the same faces on the same points, so that their
// vertices pair off in order. Otherwise the first difference. All formats but glTF have polygons.
std::optional<std::string> first_difference(const Surface& rest, const Surface& bent, bool has_polygons) {
  if (rest.triangles.size() != bent.triangles.size() || rest.vertices() != bent.vertices()) {
    const auto [own, other] = std::ranges::mismatch(rest.triangles, bent.triangles);
    const auto alike = static_cast<std::size_t>(own - rest.triangles.begin());
    return fmt::format(
        "it has {} triangles and {} vertices on {} points, where the first has {}, {} and {}; they part at "
        "triangle {}",
        bent.triangles.size(), bent.vertices(), count_of_points(bent), rest.triangles.size(), rest.vertices(),
        count_of_points(rest), alike + 1);
  }
  std::optional<std::size_t> triangle = first_other_triangle(rest, bent, has_polygons);
  if (!triangle && has_polygons) triangle = first_rewired_triangle(rest, bent);
  if (!triangle) return std::nullopt;
  return where_is(rest, *triangle) + " joins other points than in the first";
}

// Returns the largest component (m).
double paint(const std::vector<Vec3>& offsets, BakeJob& job, Surface& surface) {
  double largest = 0;
  for (const auto& [x, y, z] : offsets) largest = std::max({largest, std::abs(x), std::abs(y), std::abs(z)});
  std::vector<Rgba> colours;
  colours.reserve(offsets.size());
  for (const Vec3& offset : offsets)
    colours.push_back(
        texel_of((to_y_up(offset) / (largest > 0 ? 2 * largest : 1) + Vec3{0.5, 0.5, 0.5}).as<float>(), 1));
  set_baked_colours(surface, std::move(colours), job.warnings);
  return largest;
}

double between_meshes(BakeJob& job, Asset& asset) {
  const TreeSection section = job.experiment.trees.front();
  if (job.experiment.trees.size() > 1 || section.file.empty())
    throw InputError(job.experiment.source.string() +
                     ": a morph of two meshes needs the first as its one tree.file");
  MeshModel rest = read_mesh(section.file, section.reading);
  const auto is_a = [](const std::filesystem::path& file, std::string_view ending) {
    return lower_case(file.extension().string()).starts_with(ending);
  };
  ImportOptions options = section.reading;
  // An OBJ's or a PLY's up axis is a guess, which bending must not change.
  if (rest.up_is_guessed && (is_a(job.bent, ".obj") || is_a(job.bent, ".ply"))) options.up_axis = rest.up;
  const MeshModel bent = read_mesh(job.bent, options);
  if (const auto difference = first_difference(rest.surface, bent.surface, !is_a(section.file, ".gl"))) {
    throw InputError(fmt::format(
        "{}: it does not match {}: {}. Export both from one mesh in one format, with only its points moved",
        job.bent.string(), section.file.string(), *difference));
  }
  std::vector<Vec3> offsets = bent.surface.positions;
  for (std::size_t n = 0; n < offsets.size(); ++n) offsets[n] -= rest.surface.positions[n];
  const double largest = paint(offsets, job, rest.surface);
  if (largest == 0) job.warnings.emplace_back("the two meshes are the same, so nothing will move");
  asset.surface = whole_morph(std::move(rest), section.file, job.scene.experiment.bake, job.warnings);
  if (asset.surface.uv_sets.empty()) asset.surface.uv_sets.emplace_back(asset.surface.positions.size());
  add_shader("plant_morph", std::array{constant("max_distance", 100 * largest)}, asset);
  job.experiment.trees.clear();
  return largest;
}

// m, of each vertex: in the experiment's steady wind, and in its gale.
std::array<std::vector<Vec3>, 2> steady_offsets(const Scene& scene, const Plant& plant) {
  const auto angles = steady_angles(scene.experiment.wind, scene.stands, 1e-4);
  const std::vector<Vec3>& places = plant.mesh.surface.positions;
  std::array offsets{std::vector<Vec3>(places.size()), std::vector<Vec3>(places.size())};
  in_parallel(offsets.size(), [&](std::size_t wind) {
    const auto [pose, turns] = turned_pose(scene.stands, angles[wind]);
    for (std::size_t vertex = 0; vertex < places.size(); ++vertex) {
      const auto& [segments, weights] = plant.mesh.bindings[vertex];
      for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
        const Vec3 arm = places[vertex] - plant.skeleton[segments[n]].start;
        offsets[wind][vertex] +=
            weights[n] * (pose[segments[n]].start.as<double>() + turns[segments[n]](arm) - arm);
      }
    }
  });
  return offsets;
}

// Returns the side of the grid that its UVs count in.
int add_gale(std::span<const Vec3> offsets, BakeJob& job, Asset& asset) {
  const int side =
      std::ssize(offsets) <= std::ptrdiff_t{lookup_side} * lookup_side ? lookup_side : 4 * lookup_side;
  std::vector<Uv> lookups;
  std::vector<Rgba> texels;
  lookups.reserve(offsets.size());
  texels.reserve(offsets.size());
  for (const Vec3& offset : offsets) {
    lookups.push_back(texel_centre(static_cast<int>(texels.size()), side, side));
    texels.push_back(texel_of(to_unreal(offset).as<float>()));
  }
  set_baked_uvs(asset, {lookups}, job.warnings);
  asset.textures.push_back({asset.name + "_gale.exr", in_rows("gale_texture", std::move(texels))});
  return side;
}

double by_a_steady_wind(BakeJob& job, Asset& asset) {
  Plant plant = plant_for(job, steady_scene(job.experiment), asset);
  const Scene& scene = job.scene;
  const auto [offsets, in_gale] = steady_offsets(scene, plant);
  LeafFlutter flutter = flutter_of(job, plant);
  asset.surface = std::move(plant.mesh.surface);
  const double largest = paint(offsets, job, asset.surface);
  warn_if_still(job, largest, plant);

  std::vector<Uniform> constants = gale_constants(job, response_of(job), asset);
  constants.insert(
      constants.end(),
      {constant("max_distance", 100 * largest), constant("lookup_side", add_gale(in_gale, job, asset)),
       constant("sway_frequency", scene.stands[tallest_tree(scene.stands)].tree.sway.frequency),
       constant("turbulence_intensity", scene.experiment.wind.settings.turbulence_intensity)});
  std::move(flutter).add_to(asset, constants);
  add_shader("plant_wind_morph", constants, asset);
  return largest;
}

// cm: the furthest that a vertex strays when an engine keeps its colour as `kept` does.
double stray_with(const Surface& surface, double max_distance, double (*kept)(double)) {
  double furthest = 0;
  for (const Rgba& colour : surface.colour_sets.front())
    furthest = max(furthest, norm(Vec3{kept(colour[0]), kept(colour[1]), kept(colour[2])} - rgb_of(colour)));
  return 2 * max_distance * furthest;
}

double in_a_byte(double value) { return as_byte(static_cast<float>(value)); }

}  // namespace

void bake_morph(BakeJob& job, Asset& asset) {
  const double max_distance =
      100 * (job.bent.empty() ? by_a_steady_wind(job, asset) : between_meshes(job, asset));
  const Surface& surface = asset.surface;
  asset.facts.insert(
      asset.facts.begin(),
      {{"maxDistance", max_distance},
       {"unit", "cm"},
       {"axes", "colour = offset / (2 maxDistance) + 0.5, right-handed with y up; Unreal reads it as .rbg"},
       {"error/8_bit_cm", stray_with(surface, max_distance, in_a_byte)},
       {"error/8_bit_where_still_cm", std::numbers::sqrt3 * max_distance / 255},
       {"error/if_gamma_is_converted_cm",
        stray_with(surface, max_distance, [](double value) { return in_a_byte(to_srgb(value)); })},
       {"error/if_that_is_undone_cm", stray_with(surface, max_distance, [](double value) {
          return from_srgb(in_a_byte(to_srgb(value)));
        })}});
}

}  // namespace bough
