#include "sim/import/mesh/stand_ins.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/mesh/pieces.h"

namespace bough {
namespace {

// As in "Oak_LOD1", "LOD_2" or "oakLod1.001".
std::optional<int> level_named(std::string_view name) {
  const Words words = words_of(name);
  for (std::size_t n = words.size(); n-- > 1;) {
    int level = 0;
    if (words[n - 1] == "lod" &&
        std::from_chars(words[n].data(), words[n].data() + words[n].size(), level).ec == std::errc())
      return level;
  }
  return std::nullopt;
}

// Godot's, which Blender's ".001" may follow.
bool has_suffix(std::string_view name, std::string_view suffixes) {
  const std::string own = lower_case(name.substr(0, name.find_last_not_of("0123456789._ ") + 1));
  const std::size_t mark = own.find_last_of("-_$");
  return mark != std::string::npos && is_among(own.substr(mark + 1), suffixes);
}

bool has_collision_affix(std::string_view name) {
  const std::string own = lower_case(name);
  const std::size_t mark = own.find('_');
  return (mark != std::string::npos && is_among(own.substr(0, mark), "ucx ubx usp ucp mcdcx")) ||
         has_suffix(name, "colonly convcolonly");
}

bool has_collision_word(std::string_view name) { return holds(words_of(name), "collider collision"); }

bool has_any(const Surface& surface, Purpose purpose) {
  for (std::size_t n = 0; n < surface.triangles.size(); ++n) {
    if (surface.purpose_of(n) == purpose) return true;
  }
  return false;
}

// To Godot, "-col" is an object that is drawn and also collides. So it is only a shape if the plant has a
// foot without it.
void find_drawn_collision(Surface& surface) {
  std::vector<MeshObject>& objects = surface.outline.objects;
  std::vector<bool> is_marked(objects.size());
  for (std::size_t n = 0; n < objects.size(); ++n) is_marked[n] = has_suffix(objects[n].name, "col convcol");
  if (std::ranges::count(is_marked, true) == 0) return;
  std::vector<int> marked;
  std::vector<int> others;
  for (int n = 0; n < std::ssize(surface.triangles); ++n) {
    if (surface.purpose_of(n) == Purpose::plant)
      (surface.object_of(n) >= 0 && is_marked[surface.object_of(n)] ? marked : others).push_back(n);
  }
  const Bounds shape = bounds_of(surface, marked);
  const Vec3 margin = 0.5 * Vec3{shape.size().x, shape.size().y, 0};
  const double foot = shape.low.z + 0.2 * shape.size().z;
  const bool has_foot = std::ranges::any_of(others, [&](int n) {
    const Bounds own = bounds_of(surface, {&n, 1});
    const Vec3 middle{own.centre().x, own.centre().y, foot};
    return own.low.z < foot && own.size().z > 0.1 * own.longest_side() &&
           Bounds{shape.low - margin, shape.high + margin}.contains(middle);
  });
  for (std::size_t n = 0; has_foot && n < objects.size(); ++n) {
    if (is_marked[n]) objects[n].purpose = Purpose::collision;
  }
}

// A name that would take the whole plant, as a group "Oak with collision" would, does not count.
void find_collision(Surface& surface) {
  std::vector<MeshObject>& objects = surface.outline.objects;
  for (const auto names_one : {has_collision_affix, has_collision_word}) {
    const std::vector<MeshObject> before = objects;
    for (MeshObject& object : objects) {
      const bool is_within = object.parent >= 0 && objects[object.parent].purpose == Purpose::collision;
      if (is_within || names_one(object.name)) object.purpose = Purpose::collision;
    }
    if (!has_any(surface, Purpose::plant)) objects = before;
  }
  find_drawn_collision(surface);
}

// The finest level is the first that is more than ground, since a file may hold only coarse ones.
void find_levels(Surface& surface) {
  std::vector<MeshObject>& objects = surface.outline.objects;
  for (MeshObject& object : objects) {
    if (!object.level) object.level = level_named(object.name);
    if (!object.level && object.parent >= 0) object.level = objects[object.parent].level;
  }
  if (std::ranges::none_of(objects, [](const MeshObject& object) { return object.level > 0; })) return;
  std::map<int, Bounds> levels;
  Bounds all;
  for (int n = 0; n < std::ssize(surface.triangles); ++n) {
    if (surface.purpose_of(n) != Purpose::plant) continue;
    const Bounds own = bounds_of(surface, {&n, 1});
    levels[surface.object_of(n) < 0 ? 0 : objects[surface.object_of(n)].level.value_or(0)].include(own);
    all.include(own);
  }
  const auto finest = std::ranges::find_if(
      levels, [&](const auto& level) { return level.second.size().z >= 0.15 * all.size().z; });
  for (MeshObject& object : objects) {
    if (finest != levels.end() && object.purpose == Purpose::plant && object.level > finest->first)
      object.purpose = Purpose::lower_level;
  }
}

MeshObject child_for(Purpose purpose, int parent, std::span<const MeshObject> objects) {
  const MeshObject whole = parent < 0 ? MeshObject() : objects[parent];
  const std::string suffix = purpose == Purpose::ground ? "Ground" : "Billboard";
  return {.name = whole.name.empty() ? suffix : whole.name + "_" + suffix,
          .parent = parent,
          .level = whole.level,
          .is_empty = false};
}

// Triangles that are only a part of their object become an object of their own, under it.
void give_purpose(std::span<const int> triangles, Purpose purpose, Surface& surface,
                  std::vector<MeshObject>& objects) {
  if (triangles.empty()) return;
  std::vector<bool> is_given(surface.triangles.size());
  for (const int triangle : triangles) is_given[triangle] = true;
  surface.object_of_triangle.resize(is_given.size(), -1);
  std::vector<bool> keeps_some(objects.size());
  for (std::size_t n = 0; n < is_given.size(); ++n) {
    if (!is_given[n] && surface.object_of(n) >= 0) keeps_some[surface.object_of(n)] = true;
  }
  std::map<int, int> parts;
  for (std::size_t n = 0; n < is_given.size(); ++n) {
    if (!is_given[n]) continue;
    int& object = surface.object_of_triangle[n];
    if (object < 0 || keeps_some[object]) {
      const auto [part, is_new] = parts.try_emplace(object, objects.size());
      if (is_new) objects.push_back(child_for(purpose, object, objects));
      object = part->second;
    }
    objects[object].purpose = purpose;
  }
}

void mark_billboards(std::span<const int> triangles, Surface& surface) {
  give_purpose(triangles, Purpose::billboard, surface, surface.outline.objects);
}

// Of the points in the lowest tenth.
Vec3 foot_of(const Surface& surface, std::span<const int> vertices) {
  const std::vector<Vec3> points = gathered(surface.positions, vertices);
  const Bounds whole = bounds_of(points);
  Bounds foot;
  for (const Vec3& point : points) {
    if (point.z <= whole.low.z + 0.1 * whole.size().z) foot.include(point);
  }
  return {foot.centre().x, foot.centre().y, 0};
}

// Artists set the levels out in a row to compare them, but they can share pivots only in one place.
void stack_levels(MeshModel& model, Surface& lower) {
  const std::vector<MeshObject>& objects = model.surface.outline.objects;
  std::map<std::pair<int, bool>, std::vector<int>> levels;
  for (int n = 0; n < std::ssize(lower.triangles); ++n) {
    const MeshObject& object = objects[lower.object_of(n)];
    if (!stays_still(object.purpose))
      levels[{object.level.value_or(0), object.purpose == Purpose::billboard}].push_back(n);
  }
  const Bounds plant = bounds_of(model.surface.positions);
  int moved = 0;
  for (const auto& [level, triangles] : levels) {
    const Vec3 middle = bounds_of(lower, triangles).centre();
    if (plant.contains({middle.x, middle.y, plant.low.z})) continue;
    const std::vector<int> vertices = vertices_of(lower, triangles);
    const std::vector<int> all =
        vertices_of(model.surface, triangles_where(model.surface, [](int) { return true; }));
    const Vec3 shift = foot_of(model.surface, all) - foot_of(lower, vertices);
    if (norm(shift) < 0.1 * plant.longest_side()) continue;
    for (const int vertex : vertices) lower.positions[vertex] += shift;
    ++moved;
  }
  if (moved > 0)
    model.repairs.push_back(
        {"moved_levels", moved,
         fmt::format(
             "moved levels of detail and billboards that stood beside the plant onto it ({} in the file)",
             moved)});
}

void report_objects(MeshModel& model, std::span<const int> triangles, bool are_billboards) {
  constexpr std::size_t most_named = 4;
  const Surface& surface = model.surface;
  std::set<int> objects;
  for (const int triangle : triangles) {
    if ((surface.purpose_of(triangle) == Purpose::billboard) == are_billboards)
      objects.insert(surface.object_of(triangle));
  }
  if (objects.empty()) return;
  std::vector<std::string> names;
  for (const int object : objects) {
    if (names.size() < most_named) names.push_back(in_quotes(surface.outline.objects[object].name));
  }
  model.repairs.push_back(
      {are_billboards ? "billboards" : "stand_ins", static_cast<int>(objects.size()),
       fmt::format("set {} aside, for a bake to carry along: {}{} ({} in the file)",
                   are_billboards ? "billboards" : "lower levels of detail and collision shapes",
                   fmt::join(names, ", "), objects.size() > most_named ? ", ..." : "", objects.size())});
}

void move_aside(MeshModel& model) {
  Surface& surface = model.surface;
  const std::vector<int> going =
      triangles_where(surface, [&](int n) { return surface.purpose_of(n) != Purpose::plant; });
  if (going.empty()) return;
  report_objects(model, going, false);
  report_objects(model, going, true);
  Aside aside = in_pieces(surface, going);

  const std::vector<int> staying =
      triangles_where(surface, [&](int n) { return surface.purpose_of(n) == Purpose::plant; });
  std::vector<int> kept;
  Surface rest = surface.with_triangles(staying, kept);
  rest.materials = std::move(surface.materials);
  rest.outline = std::move(surface.outline);
  surface = std::move(rest);
  model.tissue_of_triangle = gathered(model.tissue_of_triangle, staying);
  model.node_of_vertex = gathered(model.node_of_vertex, kept);
  model.skin = gathered(model.skin, kept);

  if (!model.states_purposes && !staying.empty()) stack_levels(model, aside.surface);
  append_pieces(aside, model.aside);
}

// The triangles of lower levels whose pieces fill much the same box as a piece of the ground does.
std::vector<int> lower_ground(const Aside& ground, const Aside& aside, std::span<const MeshObject> objects) {
  std::multimap<double, Bounds> boxes;  // by their least x
  for (const std::vector<int>& piece : pieces_of(ground)) {
    const Bounds box = bounds_of(ground.surface, piece);
    boxes.emplace(box.low.x, box);
  }
  std::vector<int> found;
  for (const std::vector<int>& piece : pieces_of(aside)) {
    if (objects[aside.surface.object_of(piece.front())].purpose != Purpose::lower_level) continue;
    const Bounds own = bounds_of(aside.surface, piece);
    const double margin = 0.2 * own.longest_side();
    const auto is_alike = [&](const auto& box) {
      return norm(box.second.low - own.low) < margin && norm(box.second.high - own.high) < margin;
    };
    if (std::any_of(boxes.lower_bound(own.low.x - margin), boxes.upper_bound(own.low.x + margin), is_alike))
      found.insert(found.end(), piece.begin(), piece.end());
  }
  return found;
}

}  // namespace

void set_stand_ins_aside(MeshModel& model) {
  Surface& surface = model.surface;
  if (!model.states_purposes) find_collision(surface);
  const std::vector<int> by_rule = billboards_by_rule(model);
  mark_billboards(by_rule, surface);
  if (!by_rule.empty() && !has_any(surface, Purpose::plant))
    throw InputError("tree.billboard takes the whole mesh, and leaves no plant; name only the billboard");
  if (!model.states_purposes) {
    mark_billboards(billboards_by_name(model), surface);
    find_levels(surface);
  }
  set_billboards_aside_by_shape(model);
}

void set_billboards_aside_by_shape(MeshModel& model) {
  if (!model.states_purposes) mark_billboards(billboards_by_shape(model), model.surface);
  move_aside(model);
}

void keep_ground(MeshModel& model, std::span<const int> part_of_vertex) {
  Surface& surface = model.surface;
  std::vector<MeshObject>& objects = surface.outline.objects;
  const std::vector<int> ground =
      triangles_where(surface, [&](int n) { return part_of_vertex[surface.triangles[n].x] < 0; });
  if (ground.empty()) return;
  give_purpose(ground, Purpose::ground, surface, objects);

  const Aside finest = in_pieces(surface, ground);
  give_purpose(lower_ground(finest, model.aside, objects), Purpose::ground, model.aside.surface, objects);
  append_pieces(finest, model.aside);
}

}  // namespace bough
