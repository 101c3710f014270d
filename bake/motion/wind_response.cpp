#include "bake/motion/wind_response.h"

#include <algorithm>

#include "bake/files/texture_file.h"
#include "core/cpu.h"
#include "sim/dynamics/air_load.h"
#include "sim/scene/steady_load.h"

namespace bough {

namespace {

// A calm has no heading, and no response to scale.
WindSection never_calm(WindSection wind) {
  wind.settings.speed = max(norm(wind.mean()), 0.5);
  wind.scale = 1;
  return wind;
}

using Measures = std::array<double, 1 + branch_levels>;

// A joint counts by how far it moves the wood beyond it.
std::vector<double> reaches_of(const Skeleton& skeleton) {
  std::vector<double> reach(skeleton.size());
  for (std::size_t n = skeleton.size(); n-- > 0;) {
    reach[n] += skeleton[n].length();
    if (const int parent = skeleton[n].parent; parent >= 0) reach[parent] = max(reach[parent], reach[n]);
  }
  return reach;
}

Measures measures_of(const Pose& pose, std::span<const Vec3f> angles, const Linkage& linkage,
                     std::span<const double> reach, std::span<const int> level_of_segment) {
  Measures sums{};
  for (std::size_t n = 0; n < pose.size(); ++n) {
    sums[0] += norm(pose[n].end);
    if (!level_of_segment.empty())
      sums[1 + level_of_segment[n]] += reach[n] * norm(angles[linkage.link_of_segment[n]]);
  }
  return sums;
}

// Through measures at the speeds that were solved, as powers of the speed. Returns the value and its power.
std::pair<double, double> between(std::span<const double> speeds, std::span<const double> values,
                                  double speed) {
  const auto after = static_cast<std::size_t>(std::upper_bound(speeds.begin() + 1, speeds.end() - 1, speed) -
                                              speeds.begin());
  const double power = clamp(
      std::log(values[after] / values[after - 1]) / std::log(speeds[after] / speeds[after - 1]), 0.0, 3.0);
  // Drag goes as the square in a wind too light to bend anything.
  const double own = speed < speeds.front() ? 2 : power;
  return {values[after - 1] * std::pow(speed / speeds[after - 1], own), own};
}

}  // namespace

double furthest_in(const Pose& pose) {
  double furthest = 0;
  for (const SegmentPose& segment : pose) furthest = max<double>(furthest, norm(segment.end));
  return furthest;
}

double gale_speed_for(const WindSection& wind) { return max(25.0, 1.4 * norm(wind.mean())); }

StrengthResponse::StrengthResponse(const WindSection& wind, const Tree& tree,
                                   std::span<const int> level_of_segment) {
  constexpr std::array<double, 5> solved{2.5, 6, 12, 22, 40};
  const WindSection baked = never_calm(wind);
  SteadyLoading loading(tree, steady_load(baked, tree, {}), {.tolerance = 1e-2});
  const std::vector<double> reach = reaches_of(tree.skeleton);
  std::array<std::vector<double>, 1 + branch_levels> measures;
  std::vector<double> furthest;
  for (const double speed : solved) {
    const double scale = speed / baked.settings.speed;
    const StandDynamics& settled = loading.settle(std::span(&scale, 1));
    // A tree that gives way bends no further.
    const Pose pose = settled.is_sound(0) ? settled.pose() : Pose();
    Measures sums = measures_of(pose, loading.joint_angles(0), tree.linkage, reach, level_of_segment);
    furthest.push_back(max(furthest_in(pose), furthest.empty() ? 1e-30 : furthest.back()));
    for (std::size_t n = 0; n < sums.size(); ++n) {
      // A level that has no wood is of leaves, which follow the one before.
      if (n > 0 && sums[n] == 0) sums[n] = sums[n - 1];
      measures[n].push_back(max(sums[n], measures[n].empty() ? 1e-30 : measures[n].back()));
    }
  }
  furthest_ = between(solved, furthest, norm(wind.mean())).first;

  for (std::size_t n = 0; n < measures.size(); ++n) {
    for (std::size_t knot = 1; knot < speeds.size(); ++knot) {
      const auto [bend, power] = between(solved, measures[n], speeds[knot]);
      bends_[n][knot] = bend;
      // Gusts along the wind move it by the slope of the bend, and those across by the bend itself.
      sways_[n][knot] = max(bend * std::hypot(power, 0.75), sways_[n][knot - 1]);
    }
    for (Curve* curve : {&bends_[n], &sways_[n]}) {
      const double own = on(*curve, baked.settings.speed);
      for (double& value : *curve) value /= own;
    }
  }
}

double StrengthResponse::on(const Curve& curve, double speed) {
  double sum = 0;
  for (std::size_t n = 1; n < speeds.size(); ++n)
    sum += (curve[n] - curve[n - 1]) * clamp((speed - speeds[n - 1]) / (speeds[n] - speeds[n - 1]), 0.0, 1.0);
  return sum;
}

std::vector<float> StrengthResponse::rises(std::span<const Curve> curves) {
  std::vector<float> table;
  for (const Curve& curve : curves) {
    for (std::size_t n = 1; n < curve.size(); ++n)
      table.push_back(static_cast<float>(curve[n] - curve[n - 1]));
  }
  return table;
}

std::vector<std::vector<Vec3f>> steady_angles_at(std::span<const double> speeds, const WindSection& wind,
                                                 Stands stands, double tolerance) {
  const WindSection baked = never_calm(wind);
  std::vector<std::vector<Vec3f>> angles(speeds.size());
  for (const Stand& stand : stands) {
    SteadyLoading loading(stand.tree, steady_load(baked, stand.tree, stand.copies.front()),
                          {.tolerance = tolerance});
    for (std::size_t n = 0; n < speeds.size(); ++n) {
      loading.settle(speeds[n] / baked.settings.speed);
      std::ranges::copy(loading.joint_angles(0), std::back_inserter(angles[n]));
    }
  }
  return angles;
}

std::array<std::vector<Vec3f>, 2> steady_angles(const WindSection& wind, Stands stands, double tolerance) {
  const std::array speeds{norm(wind.mean()), gale_speed_for(wind)};
  std::array<std::vector<Vec3f>, 2> angles;
  in_parallel(angles.size(), [&](std::size_t n) {
    angles[n] = steady_angles_at({&speeds[n], 1}, wind, stands, n == 0 ? tolerance : 1e-2).front();
  });
  return angles;
}

LeafFlutter::LeafFlutter(const Plant& plant, Stands stands, const WindSection& wind) {
  const TreeMesh& mesh = plant.mesh;
  std::vector<int> leaf_of_element(mesh.elements.size(), -1);
  numbers_.reserve(mesh.element_of_vertex.size());
  for (std::size_t vertex = 0; vertex < mesh.element_of_vertex.size(); ++vertex) {
    const MeshElement& element = mesh.elements[mesh.element_of_vertex[vertex]];
    int& leaf = leaf_of_element[mesh.element_of_vertex[vertex]];
    if (leaf < 0) {
      const auto tree = std::ranges::upper_bound(plant.trees, mesh.bindings[vertex].carriers.front(), {},
                                                 &Plant::Member::first_segment) -
                        1;
      const Foliage& own = stands[tree - plant.trees.begin()].tree.foliage;
      const bool flutters = element.kind == ElementKind::leaf && own.flutter_deg > 0 && spare_numbers() > 0;
      leaf = flutters ? static_cast<int>(texels_.size() / 2) : 0;
      if (flutters) {
        foliage_ = own;
        // What hangs to the ground is in the wind of its stalk.
        const double exposure =
            profile_scale(wind.settings, max(element.pivot.z - tree->base.z, element.extent));
        // A card that stands for a whole sprig turns less than one of its leaves would.
        texels_.push_back(
            as_halves(texel_of(to_unreal(element.pivot).as<float>(),
                               static_cast<float>(std::sqrt(own.size / max(element.extent, own.size)) *
                                                  radians(own.flutter_deg)))));
        texels_.push_back(as_halves(
            texel_of(normalized(to_unreal(element.direction)).as<float>(), static_cast<float>(exposure))));
      }
    }
    numbers_.push_back(leaf);
  }
}

std::vector<int> LeafFlutter::number_groups(std::span<const int> group_of_vertex) {
  std::vector<int> groups(texels_.size() / 2);
  std::vector<int> number_of_group(std::ranges::max(group_of_vertex) + 1);
  for (std::size_t vertex = 0; vertex < numbers_.size(); ++vertex) {
    const int group = group_of_vertex[vertex];
    if (numbers_[vertex] > 0) {
      groups[numbers_[vertex]] = group;
    } else if (group > 0) {
      if (number_of_group[group] == 0) {
        number_of_group[group] = static_cast<int>(groups.size());
        groups.push_back(group);
      }
      numbers_[vertex] = number_of_group[group];
    }
  }
  texels_.resize(2 * groups.size());
  return groups;
}

void LeafFlutter::add_to(Asset& asset, std::vector<Uniform>& constants) && {
  if (texels_.size() == 2) return;
  std::vector<std::vector<Uv>>& sets = asset.surface.uv_sets;
  if (sets.empty()) sets.emplace_back(numbers_.size());
  asset.leaf_uv_set = static_cast<int>(sets.size());
  sets.push_back(lookups_of(numbers_));
  // Unreal reads only eight.
  if (constexpr int last_read = 7; *asset.leaf_uv_set > last_read) {
    std::swap(sets[last_read], sets.back());
    for (Material& material : asset.surface.materials) {
      for (Texture& texture : material.textures)
        texture.uv_set = texture.uv_set == last_read ? *asset.leaf_uv_set : texture.uv_set;
    }
    asset.leaf_uv_set = last_read;
  }
  asset.textures.push_back({asset.name + "_leaves.exr", in_rows("leaf_texture", std::move(texels_))});
  const LeafResponse response = leaf_response(foliage_);
  constants.push_back({"flutter_per_metre", {response.flutter_per_metre}});
  constants.push_back({"flutter_rates", {flutter_rate(response, 1.5F), flutter_rate(response, 20)}});
}

}  // namespace bough
