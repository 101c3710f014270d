#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/import/trees/assembly.h"
#include "sim/import/trees/tree_file.h"
#include "sim/tree/nearest.h"
#include "sim/tree/tree_mesh.h"

namespace bough {
namespace {

constexpr double largest_tree = 130;    // m; the tallest known is 116
constexpr double smallest_tree = 0.05;  // m

// From the base toward the centre of the wood's volume.
Vec3 growth_direction(const Skeleton& skeleton) {
  Vec3 moment;
  for (const Cylinder& cylinder : skeleton)
    moment += cylinder.volume() * (cylinder.middle() - skeleton.front().start);
  return normalized(moment);
}

std::string nearest_axis(const Vec3& direction) {
  const int axis = std::ranges::max({0, 1, 2}, {}, [&](int index) { return std::abs(direction[index]); });
  return {direction[axis] < 0 ? '-' : '+', "xyz"[axis]};
}

double widest_gap(const Skeleton& skeleton) {
  double widest = 0;
  for (int child = 1; child < std::ssize(skeleton); ++child) {
    if (!skeleton[skeleton[child].parent].is_common_foot())
      widest = std::max(widest, gap_to_parent(skeleton, child));
  }
  return widest;
}

bool contradicts_its_ends(const ListedCylinder& entry) {
  const double length = entry.shape.length();
  return std::abs(entry.stated_length.value_or(length) - length) >
         0.002 + 0.01 * length;  // allows for rounding
}

// A piece that the file gives no parent, and that lies too far from the rest to have broken off it.
std::optional<std::string> doubt_of_a_second_tree(const ListedTree& listed, const Skeleton& skeleton,
                                                  double size) {
  for (int child = 1; child < std::ssize(skeleton); ++child) {
    const Cylinder& cylinder = skeleton[child];
    const ListedCylinder& entry = listed.cylinders[cylinder.source];
    if (entry.parent_id == listed.cylinders[skeleton[cylinder.parent].source].id) continue;
    const double gap = gap_to_parent(skeleton, child);
    const bool is_a_stem = cylinder.radius > skeleton.front().radius / 2;
    if (gap <= size / 20 && (!is_a_stem || gap <= 3 * cylinder.radius)) continue;
    return fmt::format(
        "{} {}: this cylinder has no parent, and is joined to the rest by a rigid link of {:.3g} m; check "
        "that the "
        "file holds only one tree, or give each its own file or its own name in a column of trees",
        listed.counted_in, entry.place, gap);
  }
  return std::nullopt;
}

// m, the most that the gaps add up to between the base and any cylinder. A gap runs from the parent's bark or
// its flat end.
double longest_rigid_way(const Skeleton& skeleton) {
  std::vector<double> rigid(skeleton.size());
  for (std::size_t child = 1; child < skeleton.size(); ++child) {
    const Vec3& start = skeleton[child].start;
    const Cylinder& parent = skeleton[skeleton[child].parent];
    if (parent.is_common_foot()) continue;
    const double past_end = std::abs(dot(start - nearest_on_axis(parent, start), parent.direction()));
    rigid[child] = rigid[skeleton[child].parent] + std::max(past_end, gap_to_bark(parent, start));
  }
  return std::ranges::max(rigid);
}

void check_against_mesh(const TreeMesh& mesh, const Skeleton& skeleton, std::vector<std::string>& doubts) {
  const Bounds drawn = bounds_of(mesh.surface.positions);
  const double height = bounds_of(skeleton).size().z;
  const std::string_view mend =
      mesh.origin.bones.empty()
          ? "name its materials bark and leaves, join its pieces end to end, or give it a rig"
          : "check that its bones run through the whole plant";
  // The wood may end in the middle of a crown, but no lower.
  if (std::abs(height - drawn.size().z) > 0.4 * drawn.longest_side()) {
    doubts.push_back(
        fmt::format("the mesh is {:.3g} m tall, but the wood found in it is {:.3g} m, so the wind acts "
                    "at the wrong height; {}",
                    drawn.size().z, height, mend));
  }
  if (const double rigid = longest_rigid_way(skeleton); rigid > 0.15 * drawn.longest_side()) {
    doubts.push_back(
        fmt::format("the gaps in the wood found in the mesh add up to {:.3g} m on the way to one tip, and "
                    "are taken as rigid, so the tree is too stiff; {}",
                    rigid, mend));
  }
}

}  // namespace

std::vector<std::string> doubts_about(const ListedTree& listed, const Skeleton& skeleton) {
  const std::vector<ListedCylinder>& entries = listed.cylinders;
  std::vector<std::string> doubts;
  const double size = bounds_of(skeleton).longest_side();
  // From a surface, whose radii have no unit of their own.
  const bool is_traced = listed.mesh && listed.mesh->origin.bones.empty();
  // Fronds may lie or hang any way.
  const bool has_no_trunk = listed.mesh && listed.mesh->elements.front().kind == ElementKind::frond;
  if (size > largest_tree || size < smallest_tree) {
    doubts.push_back(
        fmt::format("the tree spans {:.4g} m, which suggests that the file is not in metres; set tree.units, "
                    "or scale it with tree.height",
                    size));
  }
  if (const double radius = std::ranges::max(skeleton, {}, &Cylinder::radius).radius;
      radius > size / 5 && !is_traced) {
    doubts.push_back(
        fmt::format("a radius of {:.4g} m in a tree that spans {:.4g} m suggests that the radii are in "
                    "another unit; set tree.radius_units",
                    radius, size));
  }
  if (const Vec3 direction = growth_direction(skeleton); direction.z < (has_no_trunk ? 0 : 0.5)) {
    doubts.push_back(
        fmt::format("the tree grows along {}, but up is +z; set tree.up_axis, unless it really leans so far",
                    nearest_axis(direction)));
  }
  if (listed.mesh) {
    check_against_mesh(*listed.mesh, skeleton, doubts);
  } else if (std::optional<std::string> doubt = doubt_of_a_second_tree(listed, skeleton, size)) {
    doubts.push_back(std::move(*doubt));
  }
  if (const double gap = widest_gap(skeleton); gap > size / 5 && !is_traced) {
    doubts.push_back(
        fmt::format("a cylinder starts {:.4g} m from its parent, and the gap is taken as rigid; check "
                    "the parents, and that the file holds only one tree",
                    gap));
  }
  if (const auto first = std::ranges::find_if(entries, contradicts_its_ends); first != entries.end()) {
    doubts.push_back(
        fmt::format("the stated length differs from the distance between the ends in {} of the rows, first "
                    "on line {}; the ends are used",
                    std::ranges::count_if(entries, contradicts_its_ends), first->place));
  }
  return doubts;
}

}  // namespace bough
