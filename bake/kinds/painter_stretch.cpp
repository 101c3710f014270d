#include "bake/kinds/painter_stretch.h"

#include "sim/models/pivot_painter.h"

namespace bough {
namespace {

// For each element: the greatest strain of an edge, for each radian of its turn about the worst axis.
std::vector<double> strains_per_radian(const TreeMesh& mesh, std::span<const double> dampening) {
  const std::vector<Vec3>& places = mesh.surface.positions;
  // An edge that is shorter shows no stretch, only a crease.
  const double unseen = 0.01 * bounds_of(places).longest_side();
  const auto lever = [&](int index, int vertex) {
    const MeshElement& element = mesh.elements[index];
    const Vec3 arm = places[vertex] - element.pivot;
    return clamp(dot(arm, element.direction) / max(dampening[element.level] * element.extent, 1e-9), 0.0,
                 1.0) *
           arm;
  };
  std::vector<double> strains(mesh.elements.size());
  for (std::size_t n = 0; n < mesh.surface.triangles.size(); ++n) {
    if (mesh.surface.purpose_of(n) != Purpose::plant) continue;
    const Index3& triangle = mesh.surface.triangles[n];
    for (int corner = 0; corner < 3; ++corner) {
      const int from = triangle[corner];
      const int to = triangle[(corner + 1) % 3];
      const Vec3 edge = places[to] - places[from];
      const Vec3 scaled = edge / max(norm(edge) * (norm(edge) + unseen), 1e-30);
      // Up both lineages, the deeper first. They are one, unless the edge is a weld.
      for (int one = mesh.element_of_vertex[from], other = mesh.element_of_vertex[to];
           max(one, other) >= 0;) {
        const int index = max(one, other);
        const Vec3 apart =
            (one == index ? lever(index, from) : Vec3{}) - (other == index ? lever(index, to) : Vec3{});
        strains[index] = max(strains[index], norm(cross(apart, scaled)));
        if (one == index) one = mesh.elements[index].parent;
        if (other == index) other = mesh.elements[index].parent;
      }
    }
  }
  return strains;
}

// rad, in the strongest gust of the noise, from the worst heading.
double widest_angle(const MeshElement& element, const Parameters& material) {
  constexpr double strongest_gust = 0.3;  // over the mean
  const auto own = [&](std::string_view name) { return material.list(name, branch_levels)[element.level]; };
  const double shelter =
      (std::hypot(element.direction.x, element.direction.y) + std::abs(own("shelter_dot_product_bias"))) *
      own("shelter_dot_product_modulation");
  const double gust = std::abs(own("wind_angle_offset") + WindNoise::mean_gust) + strongest_gust;
  return 2 * pi * own("animate_level") * std::abs(own("max_rotation") * shelter) * gust;
}

}  // namespace

int ease_stretched_elements(TreeMesh& mesh, const Parameters& material) {
  constexpr double most_strain = 0.12;
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  const std::vector<double> strains = strains_per_radian(mesh, dampening);
  int count = 0;
  for (std::size_t n = 0; n < strains.size(); ++n) {
    MeshElement& element = mesh.elements[n];
    const double excess = strains[n] * widest_angle(element, material) / most_strain;
    if (excess <= 1) continue;
    element.extent *= excess;
    ++count;
  }
  return count;
}

std::vector<float> most_turns(const TreeMesh& mesh, const Parameters& material) {
  constexpr double most_strain = 0.3;
  constexpr double widest_chord = 0.8;  // rad, at a tip
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  std::vector<double> angles;
  angles.reserve(branch_levels);
  for (const double radius : dampening) angles.push_back(widest_chord * max(radius, 1.0));
  const std::vector<double> strains = strains_per_radian(mesh, dampening);
  for (std::size_t n = 0; n < strains.size(); ++n) {
    double& angle = angles[mesh.elements[n].level];
    angle = min(angle, most_strain / max(strains[n], 1e-9));
  }
  // The wind that was baked is never cut short.
  for (const MeshElement& element : mesh.elements)
    angles[element.level] = max(angles[element.level], 1.5 * widest_angle(element, material));
  std::vector<float> turns;
  turns.reserve(angles.size());
  for (const double angle : angles) turns.push_back(static_cast<float>(angle / (2 * pi)));
  return turns;
}

}  // namespace bough
