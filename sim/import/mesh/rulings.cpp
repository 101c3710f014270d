#include "sim/import/mesh/rulings.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "sim/tree/nearest.h"

namespace bough {

namespace {

bool matches(std::string_view pattern, const std::string& name) {
  const std::string wanted = lower_case(pattern);
  const std::string own = lower_case(name);
  return !own.empty() && (wanted == own || fnmatch(wanted.c_str(), own.c_str(), 0) == 0);
}

Vec3 colour_in(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('#') ? 1 : 0);
  unsigned bits = 0;
  if (digits.size() != 6 || std::from_chars(digits.begin(), digits.end(), bits, 16).ptr != digits.end())
    throw InputError(fmt::format("{} is no colour. Write it as colour:#ff0000", in_quotes(text)));
  return Vector3<unsigned>{bits >> 16U, bits >> 8U & 255U, bits & 255U}.as<double>() / 255;
}

Vec3 place_in(std::string_view text) {
  Vec3 place;
  std::istringstream numbers{std::string(text)};
  if (!(numbers >> place.x >> place.y >> place.z) || !(numbers >> std::ws).eof())
    throw InputError(fmt::format("{} is no place. Write it as \"at:0.5 0 2\"", in_quotes(text)));
  return place;
}

// A glTF's and an OBJ's colours are held linear, and other formats' as they were painted.
bool looks_like(const Rgba& held, const Vec3& painted) {
  constexpr double tolerance = 0.12;
  return std::ranges::any_of(std::array{1.0, 1 / 2.2}, [&](double power) {
    const auto channel = [&](int n) { return std::pow(max<double>(held[n], 0), power); };
    return norm(Vec3{channel(0), channel(1), channel(2)} - painted) < tolerance;
  });
}

}  // namespace

Selector::Selector(std::string_view text, const MeshModel& model)
    : model_(model), takes_node_(model.nodes.size()), takes_material_(model.surface.materials.size()) {
  const std::string prefix = lower_case(text.substr(0, text.find(':') + 1));
  const bool is_object = prefix == "object:";
  const bool is_material = prefix == "material:";
  const std::string_view rest = trimmed(text.substr(prefix.size()));
  if (prefix == "colour:" || prefix == "color:") colour_ = colour_in(rest);
  if (prefix == "at:") place_ = place_in(rest);
  if (colour_ || place_) return;
  // Maya's own names have colons.
  const std::string_view name = is_object || is_material ? rest : trimmed(text);
  for (std::size_t n = 0; !is_material && n < takes_node_.size(); ++n) {
    const MeshNode& node = model.nodes[n];
    takes_node_[n] = matches(name, node.name);
  }
  std::vector<bool> is_filled(model.nodes.size());
  for (const int node : model.node_of_vertex) is_filled[node] = true;
  // A group stands for its members. An object with triangles stands for itself, since its children are often
  // its branches.
  for (std::size_t n = 0; n < takes_node_.size(); ++n) {
    const int parent = model.nodes[n].parent;
    if (parent >= 0 && takes_node_[parent] && !is_filled[parent]) takes_node_[n] = true;
  }
  for (std::size_t n = 0; !is_object && n < takes_material_.size(); ++n)
    takes_material_[n] = matches(name, model.surface.materials[n].name);
}

bool Selector::takes(int triangle) const {
  const Surface& surface = model_.surface;
  const auto [a, b, c] = surface.triangles[triangle];
  if (!colour_)
    return takes_node_[model_.node_of_vertex[a]] || takes_material_[surface.material_of_triangle[triangle]];
  return std::ranges::any_of(surface.colour_sets, [&](const std::vector<Rgba>& set) {
    const auto is_painted = [&](int vertex) { return looks_like(set[vertex], *colour_); };
    return std::ranges::count_if(std::array{a, b, c}, is_painted) > 1;
  });
}

std::optional<int> Selector::triangle_at_place(bool however_far) const {
  const Surface& surface = model_.surface;
  SurfacePoint best;
  for (int triangle = 0; place_ && triangle < std::ssize(surface.triangles); ++triangle) {
    if (const SurfacePoint own = nearest_on_triangle(surface, triangle, *place_);
        own.distance < best.distance)
      best = own;
  }
  if (best.triangle < 0) return std::nullopt;
  const bool is_there = however_far || best.distance < 0.05 * bounds_of(surface.positions).longest_side();
  return is_there ? std::optional(best.triangle) : std::nullopt;
}

namespace {

int rank_of(std::string_view selector) {
  const std::string text = lower_case(selector);
  if (text.starts_with("at:")) return 3;
  if (text.starts_with("colour:") || text.starts_with("color:")) return 2;
  return text.find_first_of("*?") == std::string::npos ? 1 : 0;
}

template <class Named>
std::string listed_names(const std::vector<Named>& all) {
  constexpr std::size_t most = 12;
  std::set<std::string> names;
  for (const Named& one : all) {
    if (!one.name.empty() && names.size() < most) names.insert(in_quotes(one.name));
  }
  return names.empty() ? "unnamed"
                       : fmt::format("{}{}", fmt::join(names, ", "), names.size() == most ? ", ..." : "");
}

class Judge {
 public:
  Judge(const MeshModel& model, std::span<const Piece> pieces)
      : model_(model), pieces_(pieces), rulings_(pieces.size()) {}

  std::vector<Ruling> rule() && {
    const MeshRules& rules = model_.rules;
    std::vector<std::pair<std::string, ElementKind>> kinds;
    for (const auto& [kind, selectors] :
         {std::pair(ElementKind::leaf, &rules.leaf), std::pair(ElementKind::frond, &rules.frond),
          std::pair(ElementKind::wood, &rules.wood), std::pair(ElementKind::rigid, &rules.rigid)}) {
      for (const std::string& selector : *selectors) kinds.emplace_back(selector, kind);
    }
    const auto rank = [](const auto& rule) { return rank_of(rule.first); };
    std::ranges::stable_sort(kinds, {}, rank);
    for (const auto& [selector, kind] : kinds) give_kind(selector, kind);

    std::vector<std::pair<std::string, std::string>> parents(rules.parents.begin(), rules.parents.end());
    std::ranges::stable_sort(parents, {}, rank);
    for (int group = 0; group < std::ssize(parents); ++group)
      give_parent(parents[group].first, parents[group].second, group);
    return std::move(rulings_);
  }

 private:
  [[noreturn]] void refuse(std::string_view key, std::string_view selector) const {
    throw InputError(fmt::format(
        "tree.{} has {}, which is no part of the plant. Its objects are {}, and its materials {}", key,
        in_quotes(selector), listed_names(model_.nodes), listed_names(model_.surface.materials)));
  }

  // For each vertex.
  std::vector<bool> taken_by(std::string_view key, std::string_view text) const {
    const Selector selector(text, model_);
    std::vector<bool> is_taken(model_.surface.positions.size());
    for (int triangle = 0; triangle < std::ssize(model_.surface.triangles); ++triangle) {
      const auto [a, b, c] = model_.surface.triangles[triangle];
      if (selector.takes(triangle)) is_taken[a] = is_taken[b] = is_taken[c] = true;
    }
    // Until the up axis is settled, a place means nothing.
    if (const std::optional<int> triangle = selector.triangle_at_place(model_.up_is_guessed)) {
      for (const Piece& piece : pieces_) {
        if (std::ranges::count(std::views::keys(piece.vertices), model_.surface.triangles[*triangle].x) == 0)
          continue;
        for (const auto& [vertex, point] : piece.vertices) is_taken[vertex] = true;
      }
    }
    if (std::ranges::count(is_taken, true) == 0) refuse(key, text);
    return is_taken;
  }

  double share_of(int piece, const std::vector<bool>& is_taken) const {
    const auto& vertices = pieces_[piece].vertices;
    return static_cast<double>(
               std::ranges::count_if(vertices, [&](const auto& own) { return is_taken[own.first]; })) /
           static_cast<double>(vertices.size());
  }

  void paint(int index, const std::vector<bool>& is_taken, Tissue tissue) {
    const Piece& piece = pieces_[index];
    std::vector<bool> is_painted(piece.points.size());
    for (const auto& [vertex, point] : piece.vertices)
      is_painted[point] = is_painted[point] || is_taken[vertex];
    std::vector<Tissue>& tissues = rulings_[index].tissues;
    if (tissues.empty()) tissues = piece.tissue_of_triangle;
    for (std::size_t n = 0; n < tissues.size(); ++n) {
      const auto [a, b, c] = piece.triangles[n];
      if (is_painted[a] && is_painted[b] && is_painted[c]) tissues[n] = tissue;
    }
  }

  void give_kind(const std::string& selector, ElementKind kind) {
    constexpr double nearly_all = 0.95;
    const std::vector<bool> is_taken = taken_by(name_of(kind), selector);
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      const double share = share_of(piece, is_taken);
      const bool is_tissue = kind == ElementKind::wood || kind == ElementKind::leaf;
      if (share > (is_tissue ? nearly_all : 0.5)) rulings_[piece].kind = kind;
      if (is_tissue && share > 0)
        paint(piece, is_taken, kind == ElementKind::wood ? Tissue::wood : Tissue::leaf);
    }
  }

  void give_parent(const std::string& child, const std::string& parent, int group) {
    const bool is_ground = lower_case(parent) == "ground";
    const std::vector<bool> is_child = taken_by("parents", child);
    const std::vector<bool> is_parent =
        is_ground ? std::vector<bool>(is_child.size()) : taken_by("parents", parent);
    bool has_child = false;
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      if (share_of(piece, is_parent) > 0) {
        rulings_[piece].groups.push_back(group);
      } else if (share_of(piece, is_child) > 0) {
        rulings_[piece].parent = is_ground ? Ruling::ground : group;
        has_child = true;
      }
    }
    if (has_child) return;
    throw InputError(
        fmt::format("tree.parents hangs {} from {}, which is the same piece. Part them in the mesh",
                    in_quotes(child), in_quotes(parent)));
  }

  const MeshModel& model_;
  std::span<const Piece> pieces_;
  std::vector<Ruling> rulings_;
};

}  // namespace

bool names_a_place(const MeshRules& rules) {
  const auto is_place = [](const std::string& selector) { return lower_case(selector).starts_with("at:"); };
  return std::ranges::any_of(std::array{&rules.wood, &rules.frond, &rules.leaf, &rules.rigid},
                             [&](const auto* list) { return std::ranges::any_of(*list, is_place); }) ||
         std::ranges::any_of(rules.parents,
                             [&](const auto& rule) { return is_place(rule.first) || is_place(rule.second); });
}

std::vector<Ruling> rulings_on(const MeshModel& model, std::span<const Piece> pieces) {
  return Judge(model, pieces).rule();
}

}  // namespace bough
