#include "bake/tree_surface.h"

#include <algorithm>

#include "bake/float_texture.h"

namespace bough {
namespace {

// Chains of segments that run on end to end, each from its base.
std::vector<std::vector<int>> limbs_of(const Tree& tree) {
  const Skeleton& skeleton = tree.skeleton;
  const std::vector<int> branch_of = find_branches(skeleton, every_level).branch_of_segment;
  std::vector<std::vector<int>> limbs;
  std::vector<std::size_t> limb_of(skeleton.size());
  for (int n = 0; n < std::ssize(skeleton); ++n) {
    const int parent = skeleton[n].parent;
    const bool runs_on = parent >= 0 && branch_of[parent] == branch_of[n] &&
                         norm(skeleton[n].start - skeleton[parent].end) < 0.5 * skeleton[n].length() &&
                         dot(skeleton[n].direction(), skeleton[parent].direction()) > -0.5;
    limb_of[n] = runs_on ? limb_of[parent] : limbs.size();
    (runs_on ? limbs[limb_of[n]] : limbs.emplace_back()).push_back(n);
  }
  return limbs;
}

struct Ring {
  Vec3 centre, tangent;
  double radius;
  int segment;  // that carries it
};

std::vector<Ring> rings_along(const Skeleton& skeleton, const std::vector<int>& limb) {
  const Cylinder& first = skeleton[limb.front()];
  std::vector<Ring> rings{{first.start, first.direction(), first.radius, limb.front()}};
  for (std::size_t n = 0; n < limb.size(); ++n) {
    const Cylinder& own = skeleton[limb[n]];
    const bool is_last = n + 1 == limb.size();
    const Cylinder& next = is_last ? own : skeleton[limb[n + 1]];
    // The tip goes on with the taper that it has.
    const double radius = is_last ? own.radius * clamp(own.radius / rings.back().radius, 0.5, 1.0)
                                  : (own.radius + next.radius) / 2;
    rings.push_back({own.end, normalized(own.direction() + next.direction()), radius, limb[n]});
  }
  return rings;
}

// At least `gap` (m) apart, but for the last.
std::vector<Ring> spaced_out(const std::vector<Ring>& rings, double gap) {
  std::vector<Ring> kept{rings.front()};
  for (std::size_t n = 1; n < rings.size(); ++n) {
    if (n + 1 == rings.size() || norm(rings[n].centre - kept.back().centre) >= gap) kept.push_back(rings[n]);
  }
  return kept;
}

class TubeMaker {
 public:
  TubeMaker(const Tree& tree, TreeMesh& mesh) : tree_(tree), mesh_(mesh) {}

  // Each ring has one vertex twice, at the seam of its UVs.
  void add(const std::vector<Ring>& rings, int sides) {
    Vec3 across = perpendicular(rings.front().tangent);
    double girths = 0;
    for (std::size_t n = 0; n < rings.size(); ++n) {
      const Ring& ring = rings[n];
      // Carried along without twist.
      across = normalized(across - dot(across, ring.tangent) * ring.tangent);
      if (n > 0) girths += norm(ring.centre - rings[n - 1].centre) / (2 * pi * rings.front().radius);
      const int first = mesh_.surface.vertices();
      for (int side = 0; side <= sides; ++side) {
        const Vec3 normal = rotated(across, ring.tangent, 2 * pi * (side % sides) / sides);
        add_vertex(ring, ring.radius * normal, normal, 1.0 * side / sides, girths);
      }
      if (n > 0) join(first - sides - 1, first, sides);
    }
    cap(rings.back(), sides, girths);
  }

 private:
  void add_vertex(const Ring& ring, const Vec3& offset, const Vec3& normal, double u, double v) {
    mesh_.surface.positions.push_back(ring.centre + offset);
    mesh_.surface.normals.push_back(normal.as<float>());
    mesh_.surface.uv_sets.front().push_back({static_cast<float>(u), static_cast<float>(v)});
    mesh_.element_of_vertex.push_back(tree_.branching.branch_of_segment[ring.segment]);
    mesh_.bindings.push_back(Binding::to(ring.segment));
  }

  void join(int lower, int upper, int sides) {
    for (int side = 0; side < sides; ++side) {
      mesh_.surface.triangles.push_back({lower + side, lower + side + 1, upper + side + 1});
      mesh_.surface.triangles.push_back({lower + side, upper + side + 1, upper + side});
    }
  }

  // The end of a three-sided twig is too small to see.
  void cap(const Ring& ring, int sides, double girths) {
    if (sides <= 3) return;
    const int apex = mesh_.surface.vertices();
    add_vertex(ring, 0.3 * ring.radius * ring.tangent, ring.tangent, 0.5, girths + 0.16);
    for (int side = apex - sides - 1; side < apex - 1; ++side)
      mesh_.surface.triangles.push_back({side, side + 1, apex});
  }

  const Tree& tree_;
  TreeMesh& mesh_;
};

// A solid crown may be welded to its stem, and be one element with it.
bool is_in_solid_crown(const Tree& tree, const TreeMesh& mesh, int vertex) {
  const Cylinder& wood = tree.skeleton[mesh.bindings[vertex].carriers.front()];
  const double from_axis = norm(cross(mesh.surface.positions[vertex] - wood.start, wood.direction()));
  return wood.leaf_area > 0 && from_axis > 1.8 * wood.radius;
}

}  // namespace

std::vector<bool> foliage_of(const Tree& tree, const TreeMesh& mesh) {
  const bool has_cards = mesh.count(ElementKind::leaf) > 0;
  const auto is_foliage = [&](int vertex) {
    const ElementKind kind = mesh.elements[mesh.element_of_vertex[vertex]].kind;
    // A card that is said to be wood has a spine, and no leaves on it.
    if (kind == ElementKind::frond && tree.foliage.area == 0)
      return tree.skeleton[mesh.bindings[vertex].carriers.front()].twig_area == 0;
    return kind != ElementKind::rigid &&
           (kind != ElementKind::wood || (!has_cards && is_in_solid_crown(tree, mesh, vertex)));
  };
  std::vector<bool> foliage(mesh.surface.positions.size());
  for (int vertex = 0; vertex < mesh.surface.vertices(); ++vertex) foliage[vertex] = is_foliage(vertex);
  return foliage;
}

Blade blade_of(int vertices, double aspect) {
  Blade blade{{{0, 0, 0}, {0.8F, -0.5F, 0}, {1, 0.5F, 0}}, {{0, 1, 2}}};
  if (vertices == 4)
    blade = {{{0, 0, 0}, {0.45F, -0.5F, 0.15F}, {1, 0, 0}, {0.45F, 0.5F, 0.15F}}, {{0, 1, 2}, {0, 2, 3}}};
  if (vertices == 6) {
    blade = {{{0, 0, 0},
              {0.25F, -0.5F, 0.2F},
              {0.65F, -0.44F, 0.15F},
              {1, 0, -0.12F},
              {0.65F, 0.44F, 0.15F},
              {0.25F, 0.5F, 0.2F}},
             {{0, 1, 2}, {0, 2, 3}, {0, 3, 4}, {0, 4, 5}}};
  }
  for (Vec3f& corner : blade.corners) corner.x *= static_cast<float>(aspect);
  float area = 0;
  for (const auto& [a, b, c] : blade.triangles)
    area += norm(cross(blade.corners[b] - blade.corners[a], blade.corners[c] - blade.corners[a])) / 2;
  for (Vec3f& corner : blade.corners) corner = corner / std::sqrt(area);
  return blade;
}

TreeMesh wood_mesh(const Tree& tree, int fewest_sides, int most_sides, double thinnest) {
  TreeMesh mesh;
  mesh.surface.uv_sets.emplace_back();
  mesh.surface.materials.push_back({"bark", texel_of(bark_colour.as<float>(), 1)});
  for (const Branch& branch : tree.branching.branches) {
    const Vec3 span = branch.tip - branch.pivot;
    mesh.elements.push_back(
        {branch.parent, branch.level, ElementKind::wood, branch.pivot, normalized(span), norm(span)});
  }
  mesh.element_of_cylinder = tree.branching.branch_of_segment;
  const double thickest = std::ranges::max(tree.skeleton, {}, &Cylinder::radius).radius;
  TubeMaker tubes(tree, mesh);
  for (const std::vector<int>& limb : limbs_of(tree)) {
    const Cylinder& first = tree.skeleton[limb.front()];
    if (first.radius < thinnest && first.parent >= 0) continue;
    // A polygon strays from its circle as the radius over the square of its sides.
    const double sides = most_sides * std::sqrt(first.radius / thickest);
    tubes.add(spaced_out(rings_along(tree.skeleton, limb), 30 * thinnest),
              max(static_cast<int>(std::lround(sides)), fewest_sides));
  }
  mesh.surface.material_of_triangle.resize(mesh.surface.triangles.size());
  return mesh;
}

}  // namespace bough
