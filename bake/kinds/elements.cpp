#include "bake/kinds/elements.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "bake/check/checks.h"
#include "bake/files/texture_file.h"
#include "sim/models/pivot_painter.h"

namespace bough {

namespace {

// `goes` is told an element's index, and the level that it would have.
int merge_into_parents(TreeMesh& mesh, const std::function<bool(int, int)>& goes) {
  std::vector<MeshElement> kept;
  std::vector<int> heir;
  for (MeshElement element : mesh.elements) {
    if (element.parent >= 0) {
      element.parent = heir[element.parent];
      element.level = kept[element.parent].level + 1;
    }
    const bool stays = element.parent < 0 || !goes(static_cast<int>(heir.size()), element.level);
    heir.push_back(stays ? static_cast<int>(kept.size()) : element.parent);
    if (stays) kept.push_back(element);
  }
  mesh.element_of_vertex = gathered(heir, mesh.element_of_vertex);
  mesh.element_of_cylinder = gathered(heir, mesh.element_of_cylinder);
  mesh.elements = std::move(kept);
  return static_cast<int>(heir.size() - mesh.elements.size());
}

}  // namespace

int fold_levels(TreeMesh& mesh, int wood_levels) {
  constexpr int levels = 4;
  return merge_into_parents(mesh, [&](int index, int level) {
    return level >= (mesh.elements[index].kind == ElementKind::wood ? wood_levels : levels);
  });
}

int reduce_elements(TreeMesh& mesh, int most) {
  const auto count = static_cast<int>(mesh.elements.size());
  if (count <= most) return 0;
  // An element counts as large as the largest that it carries, and of equals the later goes first.
  std::vector<double> size(count);
  std::vector<int> order;
  for (int n = count; n-- > 0;) {
    const MeshElement& element = mesh.elements[n];
    size[n] = max(size[n], element.extent);
    if (element.parent < 0) continue;
    size[element.parent] = max(size[element.parent], size[n]);
    order.push_back(n);
  }
  std::ranges::stable_sort(order, {}, [&](int n) { return size[n]; });
  order.resize(min<std::size_t>(order.size(), count - most));
  std::vector<bool> goes(count);
  for (const int n : order) goes[n] = true;
  return merge_into_parents(mesh, [&](int index, int /*level*/) { return goes[index]; });
}

void draw_pivots_to_their_vertices(TreeMesh& mesh, int finest_vertices) {
  std::vector<Bounds> boxes(mesh.elements.size());
  for (int vertex = 0; vertex < finest_vertices; ++vertex)
    boxes[mesh.element_of_vertex[vertex]].include(mesh.surface.positions[vertex]);
  const double height = bounds_of(std::span(mesh.surface.positions).first(finest_vertices)).size().z;
  for (std::size_t n = 0; n < boxes.size(); ++n) {
    const Bounds& box = boxes[n];
    MeshElement& element = mesh.elements[n];
    if (box.size().x < 0) continue;
    const double slack = 0.02 * height + 0.15 * box.longest_side();
    const Vec3 tip = element.pivot + element.extent * element.direction;
    for (int axis = 0; axis < 3; ++axis)
      element.pivot[axis] = clamp(element.pivot[axis], box.low[axis] - slack, box.high[axis] + slack);
    element.extent = max(dot(tip - element.pivot, element.direction), 0.0);
    // Only what lies ahead of a pivot bends. A crown's may be in its very middle, or past it.
    const Vec3 ahead = box.centre() - element.pivot;
    const double half = box.longest_side() / 2;
    if (dot(ahead, element.direction) > 0.4 * max(norm(ahead), 0.1 * half)) continue;
    if (norm(ahead) > 0.25 * half) element.direction = normalized(ahead);
    if (norm(ahead) <= 0.25 * half) element.pivot = box.centre() - 0.25 * half * element.direction;
    element.extent = norm(box.centre() - element.pivot) + half;
  }
}

int mend_parents(TreeMesh& mesh, int finest_vertices) {
  constexpr int most_rounds = 4;
  const Surface finest{
      .positions = {mesh.surface.positions.begin(), mesh.surface.positions.begin() + finest_vertices}};
  std::vector<MeshElement>& elements = mesh.elements;
  int mended = 0;
  for (int round = 0; round < most_rounds; ++round) {
    const auto [roots, apart] =
        misplaced_elements(finest, mesh.element_of_vertex, PivotTextures(elements).pivots);
    if (roots.empty() && apart.empty()) break;
    for (const int index : apart) {
      int& parent = elements[index].parent;
      while (elements[parent].parent >= 0) parent = elements[parent].parent;
    }
    for (const int index : roots) elements[index].parent = -1;
    for (MeshElement& element : elements)
      element.level = element.parent < 0 ? 0 : elements[element.parent].level + 1;
    mended += static_cast<int>(roots.size() + apart.size());
  }
  return mended;
}

PivotTextures::PivotTextures(std::span<const MeshElement> elements) {
  constexpr double extent_steps = 256;
  for (int n = 0; n < std::ssize(elements); ++n) {
    const MeshElement& element = elements[n];
    pivots.texels.push_back(as_halves(texel_of(to_unreal(element.pivot).as<float>(),
                                               packed_index(element.parent < 0 ? n : element.parent))));
    const auto [x, y, z] = (0.5 * (normalized(to_unreal(element.direction)) + Vec3{1, 1, 1})).as<float>();
    // A millionth keeps an extent that is a whole number of steps from rounding up.
    const double steps =
        clamp(std::ceil(100 * element.extent * extent_steps / longest_extent - 1e-6), 1.0, extent_steps);
    axes.texels.push_back(
        {as_byte(x), as_byte(y), as_byte(z), as_byte(static_cast<float>(steps / extent_steps))});
  }
  pivots = in_rows("pivot_texture", std::move(pivots.texels));
  axes = in_rows("axis_texture", std::move(axes.texels));
}

std::vector<MeshElement> PivotTextures::rounded(std::vector<MeshElement> elements) const {
  for (std::size_t n = 0; n < elements.size(); ++n) {
    elements[n].pivot = from_unreal(rgb_of(pivots.texels[n]));
    elements[n].direction = normalized(from_unreal(2.0 * rgb_of(axes.texels[n]) - Vec3{1, 1, 1}));
    elements[n].extent = axes.texels[n][3] * longest_extent / 100.0;
  }
  return elements;
}

std::vector<double> sags_at_children(const TreeMesh& mesh,
                                     const std::function<double(const MeshElement&, const Vec3&)>& along) {
  const std::vector<MeshElement>& elements = mesh.elements;
  std::vector<bool> is_parent(elements.size());
  for (const MeshElement& child : elements) {
    if (child.parent < 0) continue;
    const ElementKind kind = elements[child.parent].kind;
    is_parent[child.parent] = kind == ElementKind::wood || kind == ElementKind::frond;
  }
  std::vector<std::vector<float>> rings(elements.size());  // m along each
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) {
    if (const int index = mesh.element_of_vertex[vertex]; is_parent[index])
      rings[index].push_back(static_cast<float>(along(elements[index], mesh.surface.positions[vertex])));
  }
  for (std::vector<float>& own : rings) std::ranges::sort(own);
  std::vector<double> sags(elements.size());
  for (const MeshElement& child : elements) {
    if (child.parent < 0) continue;
    const std::vector<float>& own = rings[child.parent];
    const double place = along(elements[child.parent], child.pivot);
    const auto after = std::ranges::upper_bound(own, place);
    if (after == own.begin() || after == own.end()) continue;
    sags[child.parent] = max(sags[child.parent], (*after - place) * (place - *std::prev(after)));
  }
  return sags;
}

namespace {

double unseen_on(const TreeMesh& mesh) {
  return unseen_length(bounds_of(mesh.surface.positions).longest_side());
}

// m: a turn of the element moves that place by its cross product with this.
Vec3 lever_of(const MeshElement& element, const Vec3& place, double dampening, double tilt) {
  const Vec3 arm = place - element.pivot;
  const double ahead = dot(arm, element.direction);
  const double ramp = clamp(ahead / max(dampening * element.extent, 1e-9), 0.0, 1.0);
  return ramp * (arm + (ramp < 1 ? tilt : 0) * (arm - ahead * element.direction));
}

// Of an edge, by the turn of one element.
struct EdgeStrain {
  int element = 0;
  double per_radian = 0;   // about the worst axis
  bool is_ridden = false;  // both ends are of what the element carries
};

// Calls `visit` with the strains of each edge of every `step`th triangle.
template <class Visit>
void for_each_edge(const TreeMesh& mesh, std::span<const double> dampening, std::span<const float> tilts,
                   double unseen, std::size_t step, const Visit& visit) {
  const std::vector<Vec3>& places = mesh.surface.positions;
  const auto lever = [&](int index, int vertex) {
    const MeshElement& element = mesh.elements[index];
    return lever_of(element, places[vertex], dampening[element.level], tilts[element.level]);
  };
  std::vector<EdgeStrain> strains;
  for (std::size_t n = 0; n < mesh.surface.triangles.size(); n += step) {
    if (mesh.surface.purpose_of(n) != Purpose::plant) continue;
    const Index3& triangle = mesh.surface.triangles[n];
    for (int corner = 0; corner < 3; ++corner) {
      const int from = triangle[corner];
      const int to = triangle[(corner + 1) % 3];
      const Vec3 edge = places[to] - places[from];
      const Vec3 scaled = edge / max(norm(edge) * (norm(edge) + unseen), 1e-30);
      strains.clear();
      // Up both lineages, the deeper first. They are one, unless the edge is a weld.
      for (int one = mesh.element_of_vertex[from], other = mesh.element_of_vertex[to];
           max(one, other) >= 0;) {
        const int index = max(one, other);
        const Vec3 apart =
            (one == index ? lever(index, from) : Vec3{}) - (other == index ? lever(index, to) : Vec3{});
        const bool is_own = index == mesh.element_of_vertex[from] || index == mesh.element_of_vertex[to];
        strains.push_back({index, norm(cross(apart, scaled)), !is_own});
        if (one == index) one = mesh.elements[index].parent;
        if (other == index) other = mesh.elements[index].parent;
      }
      visit(strains);
    }
  }
}

// For each element: the greatest strain of an edge, for each radian of its turn.
std::vector<double> edge_strains(const TreeMesh& mesh, std::span<const double> dampening,
                                 std::span<const float> tilts, double unseen, std::size_t step = 1) {
  std::vector<double> worst(mesh.elements.size());
  for_each_edge(mesh, dampening, tilts, unseen, step, [&](std::span<const EdgeStrain> strains) {
    for (const EdgeStrain& strain : strains)
      worst[strain.element] = max(worst[strain.element], strain.per_radian);
  });
  return worst;
}

// Or a gap at a child's foot, if that would show sooner.
std::vector<double> strains_per_radian(const TreeMesh& mesh, std::span<const double> dampening,
                                       std::span<const float> tilts) {
  const double unseen = unseen_on(mesh);
  std::vector<double> strains = edge_strains(mesh, dampening, tilts, unseen);
  const std::vector<double> sags = sags_at_children(mesh, [](const MeshElement& element, const Vec3& place) {
    return dot(place - element.pivot, element.direction);
  });
  for (std::size_t n = 0; n < strains.size(); ++n) {
    // A gap of that length shows as much as a strain of 15 %.
    const double reach = dampening[mesh.elements[n].level] * mesh.elements[n].extent;
    strains[n] = max(strains[n], 0.15 * sags[n] / max(unseen * reach, 1e-30));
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

std::vector<float> in_turns(std::span<const double> angles) {
  std::vector<float> turns;
  turns.reserve(angles.size());
  for (const double angle : angles) turns.push_back(static_cast<float>(angle / (2 * pi)));
  return turns;
}

// The levels bend together in a gust, so their strains add on an edge that is welded to several, or that does
// not ride whole. Each such level gives up the same share of its angle (rad).
void share_out_strain(const TreeMesh& mesh, const Parameters& material, std::span<const float> tilts,
                      double most_strain, std::span<double> angles) {
  constexpr std::size_t sample_size = 50'000;  // triangles
  const std::vector<float> riding = riding_shares(mesh, material, in_turns(angles));
  std::vector<double> shares(branch_levels, 1);
  const auto share_out = [&](std::span<const EdgeStrain> strains) {
    std::array<double, branch_levels> by_level{};
    for (const auto& [element, per_radian, is_ridden] : strains) {
      const int level = mesh.elements[element].level;
      by_level[level] =
          max(by_level[level], per_radian * angles[level] * (is_ridden ? 1 - riding[level] : 1));
    }
    const double sum = std::reduce(by_level.begin(), by_level.end());
    for (int level = 0; level < branch_levels; ++level) {
      if (by_level[level] > 0) shares[level] = min(shares[level], most_strain / sum);
    }
  };
  for_each_edge(mesh, material.list("dampening_radius_multiplier", branch_levels), tilts, unseen_on(mesh),
                1 + mesh.surface.triangles.size() / sample_size, share_out);
  for (int level = 0; level < branch_levels; ++level) angles[level] *= shares[level];
}

}  // namespace

int ease_stretched_elements(TreeMesh& mesh, const Parameters& material) {
  constexpr double most_strain = 0.12;
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  const std::vector<double> strains = strains_per_radian(mesh, dampening, std::array<float, branch_levels>{});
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

std::vector<float> tilting_shares(const TreeMesh& mesh, const Parameters& material) {
  constexpr std::size_t sample_size = 10'000;
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  const double unseen = unseen_on(mesh);
  std::vector<float> shares(branch_levels);
  std::vector<double> least(branch_levels, Bounds::far);
  for (const float share : {0.0F, 0.35F, 0.7F, 1.0F}) {
    const std::vector<double> strains = edge_strains(mesh, dampening, std::vector(branch_levels, share),
                                                     unseen, 1 + mesh.surface.triangles.size() / sample_size);
    std::vector<double> worst(branch_levels);
    for (std::size_t n = 0; n < strains.size(); ++n)
      worst[mesh.elements[n].level] = max(worst[mesh.elements[n].level], strains[n]);
    for (int level = 0; level < branch_levels; ++level) {
      if (worst[level] < least[level]) shares[level] = share;
      least[level] = min(least[level], worst[level]);
    }
  }
  return shares;
}

std::vector<float> most_turns(const TreeMesh& mesh, const Parameters& material,
                              std::span<const float> tilts) {
  // Short of 20 %, since the strains for each radian are those of a small turn, and a large one adds to them.
  constexpr double most_strain = 0.18;
  constexpr double widest_chord = 0.8;  // rad, at a tip
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  std::vector<double> angles;
  angles.reserve(branch_levels);
  for (const double radius : dampening) angles.push_back(widest_chord * max(radius, 1.0));
  const std::vector<double> strains = strains_per_radian(mesh, dampening, tilts);
  for (std::size_t n = 0; n < strains.size(); ++n) {
    double& angle = angles[mesh.elements[n].level];
    angle = min(angle, most_strain / max(strains[n], 1e-9));
  }
  share_out_strain(mesh, material, tilts, most_strain, angles);
  // The wind that was baked is never cut short.
  for (const MeshElement& element : mesh.elements)
    angles[element.level] = max(angles[element.level], 1.5 * widest_angle(element, material));
  return in_turns(angles);
}

std::vector<float> riding_shares(const TreeMesh& mesh, const Parameters& material,
                                 std::span<const float> turns) {
  constexpr double most_strain = 0.15;
  const std::span<const double> dampening = material.list("dampening_radius_multiplier", branch_levels);
  const std::vector<Vec3>& places = mesh.surface.positions;
  const double unseen = unseen_on(mesh);
  std::vector<float> shares(branch_levels, 1);
  for (std::size_t n = 0; n < mesh.surface.triangles.size(); ++n) {
    for (int corner = 0; corner < 3; ++corner) {
      const int from = mesh.surface.triangles[n][corner];
      const int to = mesh.surface.triangles[n][(corner + 1) % 3];
      for (int one = mesh.element_of_vertex[from], other = mesh.element_of_vertex[to];
           one != other && mesh.surface.purpose_of(n) == Purpose::plant;) {
        if (one < other) std::swap(one, other);
        const MeshElement& rider = mesh.elements[one];
        one = rider.parent;
        if (one < 0) break;
        const MeshElement& bearer = mesh.elements[one];
        const double ramp = dot(rider.pivot - bearer.pivot, bearer.direction) /
                            max(dampening[bearer.level] * bearer.extent, 1e-9);
        const double strain = 2 * pi * turns[bearer.level] * clamp(ramp, 0.0, 1.0) *
                              norm(places[from] - rider.pivot) / (norm(places[to] - places[from]) + unseen);
        shares[bearer.level] =
            min(shares[bearer.level], static_cast<float>(most_strain / max(strain, most_strain)));
      }
    }
  }
  return shares;
}

}  // namespace bough
