#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "sim/import/mesh/pieces.h"
#include "sim/import/mesh/rulings.h"
#include "sim/import/mesh/stand_ins.h"

namespace bough {
namespace {

Selector selector_for(std::string_view key, const std::string& text, const MeshModel& model) {
  try {
    return {text, model};
  } catch (const InputError& error) {
    throw InputError(fmt::format("tree.{}: {}", key, error.what()));
  }
}

// The triangles of the piece that has one of them.
std::vector<int> piece_with(int triangle, const Surface& surface) {
  Surface marked = surface;
  // In place of the materials, so that each triangle can be found again.
  marked.material_of_triangle = triangles_where(surface, [](int) { return true; });
  const Aside all = in_pieces(marked, marked.material_of_triangle);
  for (const std::vector<int>& piece : pieces_of(all)) {
    std::vector<int> own = gathered(all.surface.material_of_triangle, piece);
    if (std::ranges::count(own, triangle) > 0) return own;
  }
  return {};
}

void drop_what_rules_claim(const MeshModel& model, std::vector<int>& triangles) {
  const MeshRules& rules = model.rules;
  for (const auto& [key, texts] : {std::pair("wood", &rules.wood), std::pair("frond", &rules.frond),
                                   std::pair("leaf", &rules.leaf), std::pair("rigid", &rules.rigid)}) {
    for (std::size_t n = 0; n < texts->size() && !triangles.empty(); ++n) {
      const Selector selector = selector_for(key, (*texts)[n], model);
      std::erase_if(triangles, [&](int triangle) { return selector.takes(triangle); });
    }
  }
}

// Leaf cards are called billboards too.
bool names_a_billboard(std::string_view name) {
  return holds(words_of(name), "billboard billboards impostor impostors imposter imposters") &&
         tissue_named(name) != Tissue::leaf;
}

bool may_be_a_billboard(Purpose purpose) {
  return purpose == Purpose::plant || purpose == Purpose::lower_level;
}

// The triangles of one object and material that lie in one plane.
struct Pane {
  Vec3 normal, point;
  std::vector<int> triangles;
  double area = 0;
  Bounds bounds;

  double width() const { return std::hypot(bounds.size().x, bounds.size().y); }
  bool is_upright() const { return std::abs(normal.z) < 0.2; }
  bool is_filled() const { return area > 0.3 * width() * (is_upright() ? bounds.size().z : width() / 2); }
};

class PaneFinder {
 public:
  explicit PaneFinder(const MeshModel& model)
      : model_(model),
        surface_(model.surface),
        plant_(triangles_where(surface_, [&](int n) { return surface_.purpose_of(n) == Purpose::plant; })),
        height_(bounds_of(surface_, plant_).size().z) {}

  std::vector<int> find() && {
    if (!(height_ > 0)) return {};
    for (std::vector<int>& group : groups()) add_panes(std::move(group));
    if (panes_.empty() || panes_.size() > most_panes) return {};
    std::vector<bool> is_taken(surface_.triangles.size());
    for (const Pane& pane : panes_) {
      for (const int triangle : pane.triangles) is_taken[triangle] = true;
    }
    std::erase_if(plant_, [&](int triangle) { return is_taken[triangle]; });
    const Bounds rest = bounds_above_ground();
    std::erase_if(panes_, [&](const Pane& pane) { return pane.is_upright() && !pictures(pane, rest); });
    if (!cross_in_their_middles() || !has_wood(rest)) return {};
    std::vector<int> found;
    for (const Pane& pane : panes_) found.insert(found.end(), pane.triangles.begin(), pane.triangles.end());
    drop_what_rules_claim(model_, found);
    return found;
  }

 private:
  static constexpr std::size_t most_panes = 32;
  static constexpr std::size_t most_in_a_group = 512;  // triangles
  static constexpr double least_height = 0.7;          // of the plant's

  std::vector<std::vector<int>> groups() const {
    std::map<std::pair<int, int>, std::size_t> places;
    std::vector<std::vector<int>> found;
    for (int n = 0; n < std::ssize(surface_.triangles); ++n) {
      if (!may_be_a_billboard(surface_.purpose_of(n))) continue;
      const auto [place, is_new] =
          places.try_emplace({surface_.object_of(n), surface_.material_of_triangle[n]}, found.size());
      (is_new ? found.emplace_back() : found[place->second]).push_back(n);
    }
    return found;
  }

  Vec3 area_of(int triangle) const { return area_vector(surface_.positions, surface_.triangles[triangle]); }

  std::vector<Pane> panes_of(std::span<const int> group) const {
    std::vector<Pane> panes;
    for (const int triangle : group) {
      const Vec3 normal = normalized(area_of(triangle));
      const Vec3& point = surface_.positions[surface_.triangles[triangle].x];
      const auto found = std::ranges::find_if(panes, [&](const Pane& pane) {
        return std::abs(dot(pane.normal, normal)) > 0.999 &&
               std::abs(dot(pane.normal, point - pane.point)) < 2e-3 * height_;
      });
      Pane& pane = found == panes.end() ? panes.emplace_back(Pane{normal, point}) : *found;
      pane.triangles.push_back(triangle);
      pane.area += norm(area_of(triangle));
      pane.bounds.include(bounds_of(surface_, {&triangle, 1}));
    }
    return panes;
  }

  // A card may be cut to the plant's outline, unless it shares its object and material with much else. One
  // that lies level through the crown, to be seen from above, goes with the upright ones.
  void add_panes(std::vector<int> group) {
    if (group.size() > most_in_a_group)
      std::erase_if(group, [&](int triangle) { return norm(area_of(triangle)) < 0.02 * square(height_); });
    const Bounds bounds = bounds_of(surface_, group);
    if (group.size() > most_in_a_group || panes_.size() > most_panes ||
        !(bounds.size().z > least_height * height_))
      return;
    const std::vector<Pane> panes = panes_of(group);
    double widest = 0;
    for (const Pane& pane : panes) {
      if (!pane.is_upright() || !pane.is_filled() || pane.bounds.size().z < least_height * height_ ||
          pane.width() < 0.15 * height_)
        continue;
      panes_.push_back(pane);
      widest = max(widest, pane.width());
    }
    std::ranges::copy_if(panes, std::back_inserter(panes_), [&](const Pane& pane) {
      return widest > 0 && std::abs(pane.normal.z) > 0.98 && pane.is_filled() &&
             pane.width() > 0.7 * widest && pane.point.z > bounds.low.z + 0.2 * height_;
    });
  }

  // Its height is the whole one, but its width is not that of any ground.
  Bounds bounds_above_ground() const {
    const Bounds whole = bounds_of(surface_, plant_);
    Bounds above;
    for (const int vertex : vertices_of(surface_, plant_)) {
      if (surface_.positions[vertex].z > whole.low.z + 0.1 * whole.size().z)
        above.include(surface_.positions[vertex]);
    }
    above.low.z = whole.low.z;
    return above;
  }

  // A picture has a margin, and may be square.
  static bool pictures(const Pane& pane, const Bounds& plant) {
    const Vec3 size = plant.size();
    return !plant.empty() && pane.bounds.low.z < plant.low.z + 0.1 * size.z &&
           pane.bounds.high.z > plant.high.z - 0.2 * size.z && size.z > 0.6 * pane.bounds.size().z &&
           pane.width() > 0.5 * min(size.x, size.y) && max(size.x, size.y) > 0.25 * pane.width();
  }

  // Unlike the sides of a hedge or of a square stem.
  bool cross_in_their_middles() const {
    std::map<int, Bounds> of_object;
    for (const Pane& pane : panes_)
      of_object[surface_.object_of(pane.triangles.front())].include(pane.bounds);
    return std::ranges::any_of(panes_, &Pane::is_upright) &&
           std::ranges::all_of(panes_, [&](const Pane& pane) {
             const Vec3 middle = of_object[surface_.object_of(pane.triangles.front())].centre();
             return !pane.is_upright() ||
                    std::abs(dot(pane.normal, middle - pane.point)) < 0.25 * pane.width();
           });
  }

  // A tube or a solid, whose sides face every way, that starts near the ground and rises.
  bool has_wood(const Bounds& plant) const {
    const Aside rest = in_pieces(surface_, plant_);
    return std::ranges::any_of(pieces_of(rest), [&](const std::vector<int>& piece) {
      const Bounds bounds = bounds_of(rest.surface, piece);
      if (bounds.low.z > plant.low.z + 0.25 * plant.size().z || bounds.size().z < 0.1 * plant.size().z)
        return false;
      const auto area_at = [&](int n) {
        return area_vector(rest.surface.positions, rest.surface.triangles[n]);
      };
      const Vec3 facing = normalized(area_at(piece.front()));
      Vec3 sum;
      double area = 0;
      double aligned = 0;  // which is all of it for a card with a back
      for (const int triangle : piece) {
        sum += area_at(triangle);
        area += norm(area_at(triangle));
        aligned += std::abs(dot(area_at(triangle), facing));
      }
      return norm(sum) < 0.3 * area && aligned < 0.9 * area;
    });
  }

  const MeshModel& model_;
  const Surface& surface_;
  std::vector<int> plant_;  // its finest level's triangles
  double height_;
  std::vector<Pane> panes_;
};

}  // namespace

std::vector<int> billboards_by_rule(const MeshModel& model) {
  std::vector<int> found;
  for (const std::string& text : model.rules.billboard) {
    const Selector selector = selector_for("billboard", text, model);
    const std::optional<int> there = selector.triangle_at_place();
    const std::vector<int> own =
        there ? piece_with(*there, model.surface)
              : triangles_where(model.surface, [&](int n) { return selector.takes(n); });
    if (own.empty())
      throw InputError(fmt::format("tree.billboard: {} matches no object, material or colour of the mesh",
                                   in_quotes(text)));
    found.insert(found.end(), own.begin(), own.end());
  }
  return found;
}

std::vector<int> billboards_by_name(const MeshModel& model) {
  const Surface& surface = model.surface;
  std::vector<bool> is_object_named;
  is_object_named.reserve(surface.outline.objects.size());
  for (const MeshObject& object : surface.outline.objects) {
    const bool is_in_group = object.parent >= 0 && surface.outline.objects[object.parent].is_empty &&
                             is_object_named[object.parent];
    is_object_named.push_back(is_in_group || names_a_billboard(object.name));
  }
  std::vector<bool> is_material_named(surface.materials.size());
  for (std::size_t n = 0; n < surface.materials.size(); ++n)
    is_material_named[n] = names_a_billboard(surface.materials[n].name);

  std::map<int, std::vector<int>> named;  // by material
  std::vector<int> others;
  for (int n = 0; n < std::ssize(surface.triangles); ++n) {
    if (!may_be_a_billboard(surface.purpose_of(n))) continue;
    const int material = surface.material_of_triangle[n];
    const bool is_named =
        is_material_named[material] || (surface.object_of(n) >= 0 && is_object_named[surface.object_of(n)]);
    (is_named ? named[material] : others).push_back(n);
  }
  if (named.empty() || others.empty()) return {};
  // It must stand for something, and be no swarm of small cards.
  constexpr std::size_t few = 16;
  const Bounds plant = bounds_of(surface, others);
  const auto is_large = [&](int n) {
    return bounds_of(surface, {&n, 1}).longest_side() > 0.25 * plant.size().z;
  };
  std::vector<int> found;
  for (const auto& [material, own] : named) {
    if (plant.size().z > 0.3 * bounds_of(surface, own).size().z &&
        (own.size() <= few || std::ranges::any_of(own, is_large)))
      found.insert(found.end(), own.begin(), own.end());
  }
  drop_what_rules_claim(model, found);
  return found;
}

std::vector<int> billboards_by_shape(const MeshModel& model) { return PaneFinder(model).find(); }

}  // namespace bough
