// structure_from_bones: a rig's deforming bones become cylinders, and its chains become elements.

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "sim/import/mesh/structure.h"
#include "sim/tree/nearest.h"

namespace bough {
namespace {

// Automatic weights often give these some skin too. Blender's exporter adds "neutral_bone" for vertices that
// have no other.
constexpr std::string_view helper_words = "target neutral ik ctrl control";
constexpr double negligible_weight = 0.01;  // summed over all vertices
constexpr double uneven_ground = 0.2;       // of the mesh's height

// What is worked out for each bone.
struct Member {
  double weight = 0;  // of its skin
  Vec3 moment;        // the same, times the offset from its head
  bool leads_to_skin = false;
  bool is_helper = false;
  bool is_kept = false;
  int kept_parent = -1;
  std::vector<int> children;
  int heir = -1;  // the child that starts at its tail
  Vec3 direction;
  double reach = 0;  // m along that, of its skin
  int cylinder = -1;
};

class RigReader {
 public:
  RigReader(const MeshModel& model, const Structure& shapes)
      : model_(model),
        bones_(model.bones),
        shapes_(shapes),
        skin_wood_(shapes.cylinders),
        all_(bounds_of(model.surface.positions)),
        members_(bones_.size()),
        structure_(model.surface.vertices()) {
    for (const Bone& bone : bones_) all_.include(bone.tail.value_or(bone.head));
    structure_.still = shapes.still;
    structure_.still_of_vertex = shapes.still_of_vertex;
    structure_.repairs = shapes.repairs;
    // How the pieces hang together no longer matters.
    std::erase_if(structure_.repairs, [](const Repair& repair) {
      return repair.kind == "welded_branches" || repair.kind == "floating_pieces" ||
             repair.kind == "joined_stems" || repair.kind == "fronds" || repair.kind == "flat_blades";
    });
  }

  std::optional<Structure> read() && {
    weigh();
    choose_bones();
    const bool is_stated = !bones_.empty() && bones_.front().radius;
    // One bone for a whole tree is a handle to move it by.
    if (!is_stated && (std::ranges::count(members_, true, &Member::is_kept) < 2 || shapes_.cylinders.empty()))
      return std::nullopt;
    for (int bone = 0; bone < size(); ++bone) aim(bone);
    measure_reach();
    add_cylinders();
    const WoodIndex wood(structure_.cylinders);
    bind(wood);
    take_leaves(wood);
    report_dropped();
    join_stems(model_, structure_);
    return std::move(structure_);
  }

 private:
  int size() const { return static_cast<int>(bones_.size()); }
  const Vec3& position(int vertex) const { return model_.surface.positions[vertex]; }

  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex) {
      const auto& [carriers, weights] = model_.skin[vertex];
      for (int n = 0; n < Binding::most && weights[n] > 0; ++n) visit(vertex, carriers[n], weights[n]);
    }
  }

  void weigh() {
    for_each_weight([&](int vertex, int bone, double weight) {
      members_[bone].weight += weight;
      members_[bone].moment += weight * (position(vertex) - bones_[bone].head);
    });
  }

  bool runs_through_wood(const Cylinder& span) const {
    const auto is_in_wood = [&](double share) {
      return skin_wood_.nearest(span.start + share * (span.end - span.start), {}, 0).cylinder >= 0;
    };
    return span.length() > 0.01 * all_.size().z && is_in_wood(0.25) && is_in_wood(0.75);
  }

  // A bone with no skin is kept if it links two that have some, or if it is the foot of the trunk, which
  // riggers leave unweighted to hold it still.
  void choose_bones() {
    for (int bone = size() - 1; bone >= 0; --bone) {
      Member& member = members_[bone];
      member.is_helper = !member.leads_to_skin && holds(words_of(bones_[bone].name), helper_words);
      member.is_kept = bones_[bone].radius || (member.weight > negligible_weight && !member.is_helper);
      if (bones_[bone].parent >= 0 && (member.is_kept || member.leads_to_skin))
        members_[bones_[bone].parent].leads_to_skin = true;
    }
    for (int bone = 0; bone < size(); ++bone) {
      Member& member = members_[bone];
      const int parent = bones_[bone].parent;
      if (parent < 0) continue;
      if (!members_[parent].is_kept && (member.is_kept || member.leads_to_skin))
        members_[parent].is_kept =
            runs_through_wood({.start = bones_[parent].head, .end = bones_[bone].head});
      member.kept_parent = members_[parent].is_kept ? parent : members_[parent].kept_parent;
      member.is_kept = member.is_kept || (member.leads_to_skin && member.kept_parent >= 0);
      if (!member.is_helper) members_[parent].children.push_back(bone);
    }
  }

  // The bone's own axis, of either sign, that is nearest a direction.
  Vec3 nearest_axis(int bone, const Vec3& direction) const {
    const Vec3 axis = std::ranges::max(bones_[bone].axes, {},
                                       [&](const Vec3& one) { return std::abs(dot(one, direction)); });
    return dot(axis, direction) < 0 ? -axis : axis;
  }

  // Files give a bone no tail. It runs to the child that lies along it, or else into its skin.
  void aim(int index) {
    const Bone& bone = bones_[index];
    Member& member = members_[index];
    const Vec3 inward = normalized(bone.tail ? *bone.tail - bone.head : member.moment);
    const auto fitness = [&](int child) {
      const Vec3 offset = bones_[child].head - bone.head;
      if (bone.tail) return norm(bones_[child].head - *bone.tail) < 0.01 * norm(offset) ? 1.0 : 0.0;
      const Vec3 toward = normalized(offset);
      const bool is_on_axis = dot(nearest_axis(index, toward), toward) > 0.9999;
      return dot(toward, inward) + (is_on_axis || member.weight == 0 ? 0.8 : 0);
    };
    // Of children in a row along the bone, the furthest is at its tail.
    const auto rank = [&](int child) {
      return std::pair(std::round(50 * fitness(child)), norm(bones_[child].head - bone.head));
    };
    if (!member.children.empty()) {
      if (const int child = std::ranges::max(member.children, {}, rank); fitness(child) > 0.7)
        member.heir = child;
    }
    const Vec3 axis = nearest_axis(index, inward);
    member.direction = dot(axis, inward) > 0.9 ? axis : inward;
  }

  void measure_reach() {
    for_each_weight([&](int vertex, int bone, double weight) {
      Member& member = members_[bone];
      if (weight < 0.5 * model_.skin[vertex].weights.front()) return;
      member.reach = max(member.reach, dot(position(vertex) - bones_[bone].head, member.direction));
    });
  }

  Vec3 tail_of(int bone) const {
    const Member& member = members_[bone];
    if (member.heir >= 0 && !bones_[bone].tail) return bones_[member.heir].head;
    // Skin that other bones hold more firmly still shows how long this one is.
    const double length = member.reach > 0 ? member.reach : norm(member.moment) / max(member.weight, 1e-9);
    return bones_[bone].tail.value_or(bones_[bone].head + length * member.direction);
  }

  // Of the skin's wood that runs along a bone: the root mean square over some places. A bone among leaves
  // alone is thinner than its parent.
  double radius_of(const Cylinder& bone) const {
    constexpr int samples = 8;
    const auto runs_along = [&](int cylinder) {
      return std::abs(dot(skin_wood_[cylinder].direction(), bone.direction())) > 0.7;
    };
    double sum = 0;
    int found = 0;
    for (int n = 0; n < samples; ++n) {
      const Vec3 place = bone.start + (n + 0.5) / samples * (bone.end - bone.start);
      const int cylinder = skin_wood_.nearest(place, runs_along, bone.length() / 4).cylinder;
      if (cylinder < 0) continue;
      sum += square(skin_wood_[cylinder].radius);
      ++found;
    }
    if (found > 0) return std::sqrt(sum / found);
    return bone.parent >= 0 ? min(0.7 * structure_.cylinders[bone.parent].radius, bone.length() / 20)
                            : skin_wood_[skin_wood_.nearest(bone.middle()).cylinder].radius;
  }

  void add_bone(int index, int parent_cylinder) {
    const Bone& bone = bones_[index];
    Cylinder cylinder{parent_cylinder, bone.head, tail_of(index)};
    cylinder.radius = bone.radius ? *bone.radius : radius_of(cylinder);
    const int parent = members_[index].kept_parent;
    const bool goes_on = parent >= 0 && members_[parent].heir == index;
    members_[index].cylinder =
        structure_.add_cylinder(cylinder, goes_on ? std::nullopt : std::optional(ElementKind::wood));
    structure_.bone_of_cylinder.push_back(bone.name);
    if (goes_on) return;
    structure_.explain(structure_.part_of_cylinder.back(), -1, KindFrom::rig,
                       parent_cylinder < 0 ? ParentFrom::ground
                       : parent < 0        ? ParentFrom::nearest
                                           : ParentFrom::rig);
  }

  void add_bones_with_placed_parents() {
    for (int bone = 0; bone < size(); ++bone) {
      const Member& member = members_[bone];
      if (!member.is_kept || member.cylinder >= 0 || member.kept_parent < 0) continue;
      if (const int parent = members_[member.kept_parent].cylinder; parent >= 0) add_bone(bone, parent);
    }
  }

  // A chain with no parent is a plant if it starts near the ground, and otherwise a branch.
  void add_cylinders() {
    std::vector<int> roots;
    for (int bone = 0; bone < size(); ++bone) {
      if (members_[bone].is_kept && members_[bone].kept_parent < 0) roots.push_back(bone);
    }
    const auto height = [&](int bone) { return bones_[bone].head.z; };
    const double ground = height(std::ranges::min(roots, {}, height));
    std::erase_if(roots, [&](int root) {
      const double above = height(root) - ground;
      const bool rises = normalized(tail_of(root) - bones_[root].head).z > 0.7;
      if (above > (rises ? uneven_ground : 0.01) * all_.size().z) return false;
      add_bone(root, -1);
      return true;
    });
    add_bones_with_placed_parents();
    if (roots.empty()) return;
    const WoodIndex standing(structure_.cylinders);
    for (const int root : roots) add_bone(root, standing.nearest(bones_[root].head).cylinder);
    add_bones_with_placed_parents();
    structure_.report("loose_bones", static_cast<int>(roots.size()),
                      "hung chains of bones that have no parent from the nearest bone");
  }

  void bind(const WoodIndex& wood) {
    for_each_weight([&](int vertex, int bone, float weight) {
      if (members_[bone].is_kept) structure_.bindings[vertex].add(members_[bone].cylinder, weight);
    });
    int unweighted = 0;
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex) {
      const int part = shapes_.part_of_vertex[vertex];
      if (part < 0 && !shapes_.cylinders.empty()) continue;
      Binding& binding = structure_.bindings[vertex];
      if (binding.empty()) {
        const bool is_leaf = part >= 0 && shapes_.parts[part].element.kind == ElementKind::leaf;
        binding = Binding::to(
            wood.nearest(is_leaf ? shapes_.parts[part].element.pivot : position(vertex)).cylinder);
        ++unweighted;
      }
      binding.normalise();
      structure_.part_of_vertex[vertex] = structure_.part_of_cylinder[binding.carriers.front()];
    }
    structure_.report("unweighted_vertices", unweighted,
                      "gave vertices that no bone moves to the nearest bone");
  }

  // A leaf goes to the bone that holds its vertex nearest the pivot.
  void take_leaves(const WoodIndex& wood) {
    for (const Cylinder& cylinder : shapes_.cylinders) {
      if (cylinder.leaf_area == 0) continue;
      const Vec3 middle = cylinder.middle();
      const auto near = wood.within(middle, wood.nearest(middle).gap + cylinder.radius + cylinder.length());
      const auto off_axis = [&](const WoodIndex::Hit& hit) { return hit.gap + wood[hit.cylinder].radius; };
      structure_.cylinders[std::ranges::min(near, {}, off_axis).cylinder].leaf_area += cylinder.leaf_area;
    }
    std::vector<int> stalk_vertex(shapes_.parts.size(), -1);
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex) {
      const int part = shapes_.part_of_vertex[vertex];
      if (part < 0 ||
          (shapes_.parts[part].leaf_area == 0 && shapes_.parts[part].element.kind != ElementKind::rigid))
        continue;
      const Vec3& pivot = shapes_.parts[part].element.pivot;
      int& stalk = stalk_vertex[part];
      if (stalk < 0 || norm(position(vertex) - pivot) < norm(position(stalk) - pivot)) stalk = vertex;
    }
    std::vector<int> new_part(shapes_.parts.size(), -1);
    for (std::size_t part = 0; part < new_part.size(); ++part) {
      if (stalk_vertex[part] < 0) continue;
      const auto& [leaf, cylinder, area] = shapes_.parts[part];
      const int bearer = structure_.bindings[stalk_vertex[part]].carriers.front();
      new_part[part] = structure_.add_leaf(bearer, leaf.kind, leaf.pivot, leaf.direction, area);
      structure_.explain(new_part[part], leaf.object, leaf.kind_from, ParentFrom::rig);
    }
    for (int vertex = 0; vertex < model_.surface.vertices(); ++vertex) {
      const int part = shapes_.part_of_vertex[vertex];
      if (part >= 0 && new_part[part] >= 0) structure_.part_of_vertex[vertex] = new_part[part];
    }
  }

  void report_dropped() {
    constexpr std::size_t most_named = 4;
    std::vector<std::string> names;
    int dropped = 0;
    for (int bone = 0; bone < size(); ++bone) {
      if (members_[bone].is_kept) continue;
      ++dropped;
      if (names.size() < most_named) names.push_back(in_quotes(bones_[bone].name));
    }
    structure_.report("helper_bones", dropped,
                      fmt::format("left out bones that are helpers or move nothing: {}{}",
                                  fmt::join(names, ", "), dropped > std::ssize(names) ? ", ..." : ""));
  }

  const MeshModel& model_;
  const std::vector<Bone>& bones_;
  const Structure& shapes_;
  WoodIndex skin_wood_;
  Bounds all_;
  std::vector<Member> members_;
  Structure structure_;
};

}  // namespace

std::optional<Structure> structure_from_bones(const MeshModel& model, const Structure& shapes) {
  // A rig has its own parents, and no spines.
  const bool is_overruled = !model.rules.parents.empty() || !model.rules.frond.empty();
  if (model.bones.empty() || (is_overruled && !shapes.cylinders.empty())) return std::nullopt;
  return RigReader(model, shapes).read();
}

}  // namespace bough
