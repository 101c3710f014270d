#include <algorithm>

#include "bake/blades.h"
#include "bake/engine/shader_files.h"
#include "bake/float_texture.h"
#include "bake/kinds/elements.h"
#include "bake/kinds/grass_fronds.h"
#include "core/cpu.h"

namespace bough {
namespace {

// The shape that a blade bends to, as grass.glsl has it.
struct BladeShape {
  double curving = 1;
  double tilt = 1;
  double most = 1;  // rad, toward which the bend levels off
};

// How far the tip turns about the base, as plant_grass.glsl has it.
struct Bend {
  double angle = usual_blade_bend;         // at the experiment's speed
  double exponent = usual_blade_exponent;  // of the speed
  bool is_fitted = false;
};

// rad, of the steady bend of the plant's segments from `first` to before `last`. The arc starts at the z of
// `held` (m), and moves all at one height alike. So a segment counts by the height that it gains from there,
// unless it rides and has a bend of its own.
double tip_angle(const Plant& plant, int first, int last, const Pose& pose, double held,
                 const GrassFronds& fronds) {
  double shared = 0;  // by least squares
  double own = 1e-30;
  double tip = 0;
  for (int n = first; n < last; ++n) {
    const Cylinder& segment = plant.skeleton[n];
    const double height = std::abs(segment.end.z - held);
    const double gain = height - std::abs(segment.start.z - held);
    if (gain <= 0) continue;
    tip = max(tip, height);
    if (fronds.rides(n)) continue;
    shared += gain * square(height) * norm(pose[n].end);
    own += gain * square(square(height));
  }
  return shared / own * tip;
}

// A clump as the shader sees it, with the ramp in its colours.
struct Clump {
  const Surface& surface;
  std::vector<Vec3> arms;      // m, to each vertex from its blade's base
  std::vector<int> blades;     // of each vertex
  std::vector<double> unseen;  // m, each blade's unseen_length()
  // Of each vertex: that at the root of a frond by which it rides, or else its own.
  std::vector<float> riding_ramps;
};

// rad, with each of those tilts and for each blade: up to which no edge is seen to stretch, and nothing dips
// into the ground. It looks at every `step`th triangle, and gives infinity to a blade that it does not meet.
std::vector<std::vector<double>> widest_bends(const Clump& clump, double curving,
                                              std::span<const double> tilts, std::size_t step) {
  const Surface& surface = clump.surface;
  const std::vector<Vec3>& arms = clump.arms;
  const auto turn_at = [&](double ramp) { return min(ramp / curving, 1.0) / (1 - curving / 2); };
  // For each radian: how far its height is carried downwind, and its level arm times the turn there.
  const auto motion_of = [&](int vertex) {
    const double ramp = surface.colour_sets.front()[vertex][0];
    const double turn = turn_at(ramp);
    const Vec3& arm = arms[vertex];
    return std::pair(turn * std::abs(arm.z) * (1 - curving / max(ramp, curving) / 2),
                     std::copysign(turn, arm.z) * Vec3{arm.x, arm.y, 0});
  };
  std::vector widest(tilts.size(), std::vector(clump.unseen.size(), Bounds::far));
  for (std::size_t n = 0; n < surface.triangles.size(); n += step) {
    if (surface.purpose_of(n) != Purpose::plant) continue;
    for (int corner = 0; corner < 3; ++corner) {
      const int from = surface.triangles[n][corner];
      const int to = surface.triangles[n][(corner + 1) % 3];
      const int blade = clump.blades[from];
      const double unseen = clump.unseen[blade];
      const Vec3 edge = surface.positions[to] - surface.positions[from];
      const auto [shift, lever] = motion_of(from);
      const auto [next_shift, next_lever] = motion_of(to);
      const double lowering = std::hypot(arms[from].x, arms[from].y) * turn_at(clump.riding_ramps[from]);
      const double dip = lowering / (most_blade_dip * std::abs(arms[from].z) + unseen);
      const Vec3 drop = next_lever - lever;
      // That of the change in turn alone, which tells on a level edge far from the base.
      const double shear = max(norm(drop) - norm(edge) / (1 - curving / 2), 0.0);
      for (std::size_t k = 0; k < tilts.size(); ++k) {
        const double pull = norm((next_shift - shift) * Vec3{edge.x, edge.y, 0} - tilts[k] * edge.z * drop);
        widest[k][blade] = std::min({widest[k][blade], 1 / max(1.0, tilts[k] * dip),
                                     widest_turn(norm(edge), unseen, pull, tilts[k] * shear)});
      }
    }
  }
  return widest;
}

// rad: the least of the blades' own, but for a few that can take far less than most, such as one that droops.
double shared_bend(std::vector<double> widest) {
  constexpr double far_less = 0.5;
  std::erase(widest, Bounds::far);
  if (widest.empty()) return 1;
  std::ranges::sort(widest);
  return *std::ranges::lower_bound(widest, far_less * widest[widest.size() / 2]);
}

// The one that comes nearest to the `wanted` bend (rad). `holding` bounds that of a whole arc.
BladeShape shape_for(const Clump& clump, double wanted, double holding) {
  constexpr double worth_a_change = 1.1;  // since the first looks best
  constexpr std::array tilts{1.0, 0.75, 0.5, 0.25, 0.0};
  constexpr std::size_t sample_size = 20'000;  // triangles
  BladeShape best{.most = 0};
  for (const double curving : {1.0, 0.7, 0.5, 0.35, 0.2}) {
    const auto widest = widest_bends(clump, curving, tilts, 1 + clump.surface.triangles.size() / sample_size);
    for (std::size_t k = 0; k < tilts.size(); ++k) {
      const double most = min(shared_bend(widest[k]), holding * curving * (2 - curving));
      if (best.most == 0 || min(most, wanted) > worth_a_change * best.most) best = {curving, tilts[k], most};
    }
  }
  return best;
}

// Lowers the weight of each blade that cannot take the whole bend, so that it does not stiffen the rest.
void weigh_blades(const Clump& clump, const BladeShape& shape, std::span<Rgba> colours) {
  constexpr double seen = 0.8;  // of the bend. The shape came from a sample, which misses a little
  const std::vector<double> widest = widest_bends(clump, shape.curving, {&shape.tilt, 1}, 1).front();
  for (std::size_t vertex = 0; vertex < colours.size(); ++vertex) {
    const double share = widest[clump.blades[vertex]] / shape.most;
    if (share < seen) colours[vertex][1] *= static_cast<float>(share);
  }
}

// rad, up to which no leaf is seen to come away from a stalk that has too few rings to curve with it.
double widest_bend_that_holds(const TreeMesh& mesh, double ground) {
  const double widest_gap =
      widest_gap_over_unseen * unseen_length(bounds_of(mesh.surface.positions).longest_side());
  const std::vector<double> sags =
      sags_at_children(mesh, [](const MeshElement& /*parent*/, const Vec3& place) { return place.z; });
  double widest = Bounds::far;
  for (std::size_t n = 0; n < sags.size(); ++n) {
    const MeshElement& stalk = mesh.elements[n];
    if (sags[n] > 0)
      widest = min(widest, widest_gap * (std::abs(stalk.pivot.z - ground) + stalk.extent) / sags[n]);
  }
  return widest;
}

// The shader answers any wind from the bend in one, which a calm cannot give.
WindSection wind_to_bake(WindSection wind) {
  constexpr double calm = 0.5;  // m/s
  if (norm(wind.mean()) >= calm) return wind;
  wind.settings.speed = WindSection{}.settings.speed;
  wind.scale = 1;
  return wind;
}

// Fits the fronds, and returns the bend of the tallest tree. `top` is the z (m) from which the plant hangs,
// if it does.
Bend fit_to_physics(const Plant& plant, Stands stands, std::optional<double> top, const WindSection& wind,
                    GrassFronds& fronds) {
  const double speed = norm(wind.mean());
  std::array winds{wind, wind};
  winds.back().heading_deg += 90;
  std::array<std::vector<double>, 2> speeds{std::vector{speed / 2, speed}};
  for (std::vector<double>& own : speeds) {
    if (!fronds.empty()) own.push_back(GrassFronds::fitted_speed);
  }
  std::array<std::vector<std::vector<Vec3f>>, 2> angles;
  std::vector<GrassFronds::SteadyPose> poses(fronds.empty() ? 1 : 2);
  in_parallel(poses.size(), [&](std::size_t n) {
    angles[n] = steady_angles_at(speeds[n], winds[n], stands, n == 0 ? 1e-3 : 1e-2);
    poses[n] = {normalized(winds[n].mean()), turned_pose(stands, angles[n].back())};
  });
  fronds.fit(plant, poses);

  const std::size_t index = tallest_tree(stands);
  const auto& [base, first] = plant.trees[index];
  const int last = first + static_cast<int>(stands[index].tree.skeleton.size());
  std::array<double, 2> bends{};  // in half the wind, and in the whole
  for (std::size_t n = 0; n < bends.size(); ++n)
    bends[n] = tip_angle(plant, first, last, turned_pose(stands, angles.front()[n]).pose,
                         top.value_or(base.z), fronds);
  if (!(bends[1] > 0)) return {};
  return {bends[1], clamp(std::log2(bends[1] / bends[0]), 0.5, 2.5), true};
}

// rad, which levels off to that angle.
double before_levelling(double angle, double most, double speed) {
  // A plant that is at its limit in a breeze has nothing left for gusts.
  return most * std::atanh(std::min({angle / most, std::tanh(0.07 * speed), 0.95}));
}

// m, the z from which the stems hang, if they all hang from something still.
std::optional<double> hanging_from(const Plant& plant) {
  if (!plant.mesh.surface.still) return std::nullopt;
  const Bounds all = bounds_of(plant.mesh.surface.positions);
  Bounds holds;
  for (const MeshElement& element : plant.mesh.elements) {
    if (element.parent >= 0) continue;
    if (element.direction.z > -0.5 || element.pivot.z < all.centre().z) return std::nullopt;
    holds.include(element.pivot);
  }
  return holds.centre().z;
}

// One for each stem, with all that it carries.
std::vector<GrassBlade> blades_of(const Plant& plant) {
  const TreeMesh& mesh = plant.mesh;
  std::vector<int> blade_of_element;
  int count = 0;
  std::vector<bool> is_of_stem;  // of the piece that stands
  for (const MeshElement& element : mesh.elements) {
    blade_of_element.push_back(element.parent < 0 ? count++ : blade_of_element[element.parent]);
    const bool is_welded = element.parent_from == ParentFrom::weld || element.kind_from == KindFrom::rig;
    is_of_stem.push_back(element.parent < 0 || (is_welded && is_of_stem[element.parent]));
  }
  std::vector<GrassBlade> blades(count);
  std::vector<std::vector<Vec3>> stems(count);
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) {
    const int element = mesh.element_of_vertex[vertex];
    GrassBlade& blade = blades[blade_of_element[element]];
    blade.vertices.push_back(vertex);
    if (vertex >= plant.finest_vertices) continue;
    blade.bounds.include(mesh.surface.positions[vertex]);
    if (is_of_stem[element]) stems[blade_of_element[element]].push_back(mesh.surface.positions[vertex]);
  }
  for (std::size_t n = 0; n < mesh.elements.size(); ++n) {
    if (mesh.elements[n].parent >= 0) continue;
    std::vector<Vec3>& points = stems[blade_of_element[n]];
    if (points.empty()) points = {mesh.elements[n].pivot};
    blades[blade_of_element[n]].take_base_from(std::move(points));
  }
  std::erase_if(blades, [](const GrassBlade& blade) { return blade.vertices.empty(); });
  return blades;
}

// It will read the asset's surface, which is to be the plant's.
Clump clump_of(std::span<const GrassBlade> blades, std::span<const Vec3> places, double ground,
               const Asset& asset) {
  Clump clump{asset.surface, std::vector<Vec3>(places.size()), std::vector<int>(places.size())};
  const double size = bounds_of(places).longest_side();
  for (const GrassBlade& blade : blades) {
    for (const int vertex : blade.vertices) {
      clump.blades[vertex] = static_cast<int>(clump.unseen.size());
      clump.arms[vertex] = places[vertex] - Vec3{blade.pivot.x, blade.pivot.y, ground};
    }
    // A wide patch is seen from as near as one of its tufts.
    clump.unseen.push_back(
        unseen_length(blade.bounds.empty() ? size : min(size, 3 * blade.bounds.longest_side())));
  }
  return clump;
}

std::vector<Uniform> grass_constants(const WindSection& wind, const Bend& bend, const BladeShape& shape,
                                     double ground, double tempo) {
  constexpr float gust_tile = 2500;  // cm, which makes gusts about 3 m long
  // Near the ground, gusts travel at about half the speed above. A blade sways as fast as they pass.
  const Vec3f drift = (0.5 * tempo * to_unreal(wind.mean())).as<float>();
  return {constant("bend", bend.angle),
          constant("reference_speed", norm(wind.mean())),
          constant("exponent", bend.exponent),
          constant("most_bend", shape.most),
          constant("curving", shape.curving),
          constant("tilt", shape.tilt),
          constant("ramp_power", 1),
          constant("ground", 100 * ground),
          constant("turbulence_intensity", wind.settings.turbulence_intensity),
          constant("gust_tile", gust_tile),
          {"gust_velocity", {drift.x, drift.y}}};
}

}  // namespace

void bake_grass(BakeJob& job, Asset& asset) {
  // Each stem is a blade either way, and one plant is far quicker to make than thousands.
  for (TreeSection& tree : job.experiment.trees) {
    if (!tree.index) tree.reading.rules.plants = Plants::one;
  }
  Plant plant = plant_for(job, steady_scene(job.experiment), asset);
  LeafFlutter flutter = flutter_of(job, plant);
  const std::vector<GrassBlade> blades = blades_of(plant);
  const std::optional<double> top = hanging_from(plant);
  const double ground = top.value_or(plant.trees.front().base.z);
  const double holding = widest_bend_that_holds(plant.mesh, ground);
  Clump clump = clump_of(blades, plant.mesh.surface.positions, ground, asset);
  GrassFronds fronds(plant, top, [&](int vertex) { return clump.unseen[clump.blades[vertex]]; }, flutter);
  asset.surface = std::move(plant.mesh.surface);

  // A lower level may reach a little past the finest.
  const auto ramp_at = [&](int vertex, const Vec3& place) {
    return min(blades[clump.blades[vertex]].ramp_at(place, top.has_value()), 1.0F);
  };
  std::vector<Uv> pivots;
  std::vector<Rgba> colours;
  for (int vertex = 0; vertex < asset.surface.vertices(); ++vertex) {
    const Vec3& place = asset.surface.positions[vertex];
    const Vec3f pivot = to_unreal(blades[clump.blades[vertex]].pivot).as<float>();
    const float ramp = ramp_at(vertex, place);
    pivots.push_back({pivot.x, pivot.y});
    colours.push_back({ramp, 0.5F, ramp, 1});
    clump.riding_ramps.push_back(ramp_at(vertex, fronds.root_of(vertex).value_or(place)));
  }
  set_baked_uvs(asset, {pivots, pivots}, job.warnings);
  set_baked_colours(asset.surface, std::move(colours), job.warnings);
  asset.textures = {baked_noise(asset)};

  constexpr double gale_gust = 35;  // m/s
  const WindSection wind = wind_to_bake(job.scene.experiment.wind);
  const double speed = norm(wind.mean());
  Bend bend = job.experiment.bake.fit ? fit_to_physics(plant, job.scene.stands, top, wind, fronds) : Bend();
  const BladeShape shape =
      shape_for(clump, bend.angle * std::pow(max(gale_gust / speed, 1.0), bend.exponent), holding);
  weigh_blades(clump, shape, asset.surface.colour_sets.front());
  if (bend.is_fitted) bend.angle = before_levelling(bend.angle, shape.most, speed);
  asset.facts = {{"elements", std::ssize(blades)},
                 {"fitted", bend.is_fitted},
                 {"bend_deg", bend.angle / radians(1)},
                 {"exponent", bend.exponent}};
  const double tempo = job.experiment.trees.front().tempo;
  std::vector<Uniform> constants = grass_constants(wind, bend, shape, ground, tempo);
  std::move(flutter).add_to(asset, constants);
  fronds.add_to(asset, constants, tempo, ramp_at);
  add_shader("plant_grass", constants, asset);
}

}  // namespace bough
