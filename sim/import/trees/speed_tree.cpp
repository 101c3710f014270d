// SpeedTree's raw XML: a hierarchy of objects, leaves as references to a few meshes, and bones with radii.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <utility>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

using Numbers = std::vector<double>;
using Xml = pugi::xml_node;

constexpr auto texture_roles = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"color", "base_colour"}, {"diffuse", "base_colour"}, {"ao", "occlusion"}});

double resemblance(TreeSource& source) {
  const std::string_view start = trimmed(source.text().substr(0, 4096));
  return start.starts_with('<') && start.find("<SpeedTreeRaw") != std::string_view::npos ? 1 : 0;
}

class Reader {
 public:
  explicit Reader(TreeSource& source) : source_(source), text_(source.text()) {
    const pugi::xml_parse_result result =
        document_.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    if (result) return;
    if (text_.find("</SpeedTreeRaw>") == std::string_view::npos)
      source.refuse("the file is cut short: <SpeedTreeRaw> never closes; copy or export it again");
    refuse_at(result.offset, fmt::format("this is not sound XML ({})", result.description()));
  }

  MeshModel read() && {
    const Xml root = document_.child("SpeedTreeRaw");
    model_.surface.uv_sets.resize(1);
    for (const Xml& material : root.child("Materials").children("Material")) add_material(material);
    for (const Xml& mesh : root.child("Meshes").children("Mesh")) meshes_[whole(mesh, "ID")] = mesh;
    add_bones(root.child("Bones"));
    for (const auto& [object, parent] : parents_first(root.child("Objects"), "Object")) {
      MeshObject own{printable(object.attribute("Name").value()), parent};
      own.is_empty = object.child("Points").empty() && object.child("LeafReferences").empty();
      own.origin = point(object, "Abs", 0);
      model_.add_object(std::move(own));
      objects_.push_back(object);
    }
    for (int node = 0; node < std::ssize(objects_); ++node) {
      if (!objects_[node].child("Points").empty()) add_object(objects_[node], node);
      for (const Xml& leaves : objects_[node].children("LeafReferences")) add_leaves(leaves, node);
    }
    note_unused_meshes();
    model_.up = likely_up();
    return std::move(model_);
  }

 private:
  [[noreturn]] void refuse_at(std::ptrdiff_t offset, std::string_view cause) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, offset), '\n');
    source_.refuse(fmt::format("line {}: {}; export it again from SpeedTree", line, cause));
  }

  [[noreturn]] void refuse(const Xml& at, std::string_view cause) const {
    refuse_at(at.offset_debug(), fmt::format("<{}> {}", at.name(), cause));
  }

  // SpeedTree writes decimal commas under some languages of Windows.
  double parse(const Xml& at, std::string_view word) const {
    const std::optional<double> value = parse_number(word);
    if (!value || !std::isfinite(*value))
      refuse(at, fmt::format("has {}, which is not a number", in_quotes(word)));
    return *value;
  }

  double number(const Xml& at, const std::string& name, std::optional<double> otherwise = {}) const {
    if (const pugi::xml_attribute given = at.attribute(name.c_str()); !given.empty())
      return parse(at, trimmed(given.value()));
    if (!otherwise) refuse(at, "has no " + name);
    return *otherwise;
  }

  int as_whole(const Xml& at, double value) const {
    if (std::abs(value) > 2e9 || value != std::floor(value))
      refuse(at, fmt::format("has {} where a whole number belongs", value));
    return static_cast<int>(value);
  }

  int whole(const Xml& at, const std::string& name, std::optional<double> otherwise = {}) const {
    return as_whole(at, number(at, name, otherwise));
  }

  Vec3 point(const Xml& at, const std::string& name, std::optional<double> otherwise = {}) const {
    return {number(at, name + "X", otherwise), number(at, name + "Y", otherwise),
            number(at, name + "Z", otherwise)};
  }

  Numbers list(const Xml& at) const {
    constexpr std::string_view blanks = " \t\n";
    Numbers numbers;
    const std::string_view text = at.child_value();
    for (std::size_t start = text.find_first_not_of(blanks); start != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(blanks, start);
      numbers.push_back(parse(at, text.substr(start, end - start)));
      start = text.find_first_not_of(blanks, end);
    }
    return numbers;
  }

  // The child that has a number for each of its parent's Count.
  Numbers column(const Xml& table, const std::string& name, std::optional<double> otherwise = {}) const {
    const int count = std::max(whole(table, "Count"), 0);
    require_mesh_within_limits(source_, 0, count);
    const Xml child = table.child(name.c_str());
    if (child.empty() && !otherwise) refuse(table, fmt::format("has no <{}>", name));
    Numbers numbers = child.empty() ? Numbers(count, otherwise.value()) : list(child);
    if (std::ssize(numbers) != count)
      refuse(child, fmt::format("has {} numbers, but the Count is {}", numbers.size(), count));
    return numbers;
  }

  std::vector<Vec3> points(const Xml& table, const std::string& name,
                           std::optional<double> otherwise = {}) const {
    std::vector<Vec3> result;
    for (int axis = 0; axis < 3; ++axis) {
      const Numbers numbers = column(table, name + "XYZ"[axis], otherwise);
      result.resize(numbers.size());
      for (std::size_t n = 0; n < numbers.size(); ++n) result[n][axis] = numbers[n];
    }
    return result;
  }

  // As the corners of triangles.
  std::vector<int> indices(const Xml& at, std::size_t limit, std::size_t sides) const {
    const Numbers numbers = list(at);
    if (numbers.size() % sides != 0) refuse(at, "stops within a face");
    std::vector<int> corners;
    for (std::size_t face = 0; face < numbers.size(); face += sides) {
      for (std::size_t fan = 2; fan < sides; ++fan) {
        for (const std::size_t corner : {face, face + fan - 1, face + fan})
          corners.push_back(as_whole(at, numbers[corner]));
      }
    }
    for (const int corner : corners) {
      if (corner < 0 || std::cmp_greater_equal(corner, limit))
        refuse(at, fmt::format("names number {} of only {}", corner, limit));
    }
    return corners;
  }

  // Each with the place of its parent in the result, by ID and ParentID.
  std::vector<std::pair<Xml, int>> parents_first(const Xml& group, const char* name) const {
    std::map<int, Xml> by_id;
    for (const Xml& item : group.children(name)) {
      if (!by_id.emplace(whole(item, "ID"), item).second) refuse(item, "has the ID of an earlier one");
    }
    if (const int count = whole(group, "Count", 0); count > std::ssize(by_id))
      refuse(group, fmt::format("holds {}, but the Count is {}", by_id.size(), count));
    std::multimap<int, int> children;
    std::map<int, int> ready;  // an ID, and the place of its parent; so a sound order is kept
    for (const auto& [id, item] : by_id) {
      const int parent = whole(item, "ParentID", -1);
      if (parent >= 0 && !by_id.contains(parent))
        refuse(item, fmt::format("has the ParentID {}, which is not in the file", parent));
      if (parent < 0) ready.emplace(id, -1);
      if (parent >= 0) children.emplace(parent, id);
    }
    std::vector<std::pair<Xml, int>> order;
    while (!ready.empty()) {
      const auto [id, parent] = *ready.begin();
      ready.erase(id);
      for (auto [child, last] = children.equal_range(id); child != last; ++child)
        ready.emplace(child->second, order.size());
      children.erase(id);
      order.emplace_back(by_id.at(id), parent);
    }
    if (!children.empty()) refuse(by_id.at(children.begin()->second), "has parents that run in a cycle");
    return order;
  }

  void add_material(const Xml& given) {
    material_of_id_[whole(given, "ID")] = static_cast<int>(model_.surface.materials.size());
    Material& material =
        model_.surface.materials.emplace_back(Material{printable(given.attribute("Name").value())});
    material.is_two_sided = given.attribute("TwoSided").as_bool();
    for (const Xml& map : given.children("Map")) {
      std::string role = lower_case(printable(map.attribute("Name").value()));
      for (const auto& [theirs, ours] : texture_roles) {
        if (role == theirs) role = ours;
      }
      for (int channel = 0; channel < 3 && role == "base_colour"; ++channel)
        material.colour[channel] = static_cast<float>(number(map, std::string("Color") + "RGB"[channel], 1));
      const std::string_view file = map.attribute("File").as_string(map.attribute("Source").value());
      if (!file.empty()) material.textures.push_back({role, 0, texture_path(source_, file)});
    }
  }

  int material_of(const Xml& at) {
    std::vector<Material>& materials = model_.surface.materials;
    const auto [found, is_new] = material_of_id_.try_emplace(whole(at, "Material", -1), materials.size());
    if (is_new) materials.emplace_back();
    return found->second;
  }

  void add_bones(const Xml& bones) {
    for (const auto& [bone, parent] : parents_first(bones, "Bone")) {
      const int id = whole(bone, "ID");
      bone_of_id_[id] = static_cast<int>(model_.bones.size());
      if (number(bone, "Radius") < 0) refuse(bone, "has a negative Radius");
      model_.bones.push_back({.name = fmt::format("bone_{:03}", id),
                              .parent = parent,
                              .head = point(bone, "Start"),
                              .tail = point(bone, "End"),
                              .radius = number(bone, "Radius")});
    }
  }

  Binding skin_on(const Xml& at, double bone_id) const {
    const auto found = bone_of_id_.find(as_whole(at, bone_id));
    return found == bone_of_id_.end() ? Binding() : Binding::to(found->second);
  }

  // All but the positions.
  Surface attributes_of(const Xml& vertices) const {
    Surface surface;
    for (const Vec3& normal : points(vertices, "Normal", 0)) surface.normals.push_back(normal.as<float>());
    const std::size_t count = surface.normals.size();
    surface.positions.resize(count);
    for (const std::string set : {"Texcoord", "Lightmap"}) {
      if (set == "Lightmap" && vertices.child("LightmapU").empty()) continue;
      const Numbers u = column(vertices, set + "U", 0);
      const Numbers v = column(vertices, set + "V", 0);
      std::vector<Uv>& uvs = surface.uv_sets.emplace_back();
      for (std::size_t n = 0; n < count; ++n)
        uvs.push_back({static_cast<float>(u[n]), static_cast<float>(1 - v[n])});
    }
    std::vector<Rgba>& colours = surface.colour_sets.emplace_back(count);
    for (int channel = 0; channel < 4; ++channel) {
      const Numbers values = column(vertices, std::string("VertexColor") + "RGBA"[channel], 1);
      for (std::size_t n = 0; n < count; ++n) colours[n][channel] = static_cast<float>(values[n]);
    }
    return surface;
  }

  // Returns the index of its first vertex.
  int append_vertices(const Surface& part, int node) {
    Surface& all = model_.surface;
    const int first = all.vertices();
    require_mesh_within_limits(source_, static_cast<double>(all.triangles.size() + part.triangles.size()),
                               first + part.vertices());
    all.positions.insert(all.positions.end(), part.positions.begin(), part.positions.end());
    all.uv_sets.resize(std::max(all.uv_sets.size(), part.uv_sets.size()));
    all.colour_sets.resize(1);
    model_.assign_new_vertices(node);
    std::ranges::copy(part.normals, all.normals.begin() + first);
    std::ranges::copy(part.colour_sets.front(), all.colour_sets.front().begin() + first);
    for (std::size_t set = 0; set < part.uv_sets.size(); ++set)
      std::ranges::copy(part.uv_sets[set], all.uv_sets[set].begin() + first);
    return first;
  }

  // A corner names a point for its position and a vertex for the rest.
  void add_object(const Xml& object, int node) {
    const std::vector<Vec3> places = points(object.child("Points"), "");
    const Xml vertices = object.child("Vertices");
    if (vertices.empty()) refuse(object, "has <Points> but no <Vertices>");
    const Surface attributes = attributes_of(vertices);
    const Numbers bones = column(vertices, "BoneID", -1);
    const Numbers types = column(vertices, "GeometryType", -1);
    const Vec3 origin = point(object, "Abs", 0);
    for (const auto& [name, sides] : {std::pair("Triangles", 3), std::pair("Quads", 4)}) {
      for (const Xml& faces : object.children(name)) {
        const std::vector<int> at_point = indices(faces.child("PointIndices"), places.size(), sides);
        const std::vector<int> at_vertex = indices(faces.child("VertexIndices"), bones.size(), sides);
        if (at_point.size() != at_vertex.size() ||
            std::ssize(at_point) != 3L * (sides - 2) * whole(faces, "Count"))
          refuse(faces, "has more or fewer indices than its Count needs");
        Surface corners = attributes.with_vertices(at_vertex);
        for (std::size_t n = 0; n < at_point.size(); ++n) corners.positions[n] = origin + places[at_point[n]];
        const int first = append_vertices(corners, node);
        const int material = material_of(faces);
        const Tissue named = tissue_named(model_.surface.materials[material].name);
        for (int n = 0; n < corners.vertices(); ++n) {
          model_.skin[first + n] = skin_on(vertices, bones[at_vertex[n]]);
          const bool is_branch = types[at_vertex[n]] == 0;
          if (n % 3 == 0)
            model_.add_triangle({first + n, first + n + 1, first + n + 2}, material,
                                is_branch ? Tissue::wood : named);
        }
      }
    }
  }

  const Surface& leaf_mesh(const Xml& leaves, int id, int level) {
    if (const auto known = leaf_meshes_.find({id, level}); known != leaf_meshes_.end()) return known->second;
    const auto mesh = meshes_.find(id);
    if (mesh == meshes_.end()) refuse(leaves, fmt::format("names mesh {}, which is not in the file", id));
    Xml detail = mesh->second.find_child_by_attribute("LOD", "Level", std::to_string(level).c_str());
    if (detail.child("Vertices").empty()) detail = mesh->second.child("LOD");
    if (detail.empty()) detail = mesh->second;
    if (detail.child("Vertices").empty()) refuse(mesh->second, "has no <Vertices>");
    used_details_.insert(detail);
    Surface surface = attributes_of(detail.child("Vertices"));
    surface.positions = points(detail.child("Vertices"), "");
    const double scale = number(detail, "OriginalScale", 1);
    for (Vec3& position : surface.positions) position = scale * position;
    // Where there are both, they are the same faces.
    const bool has_triangles = !detail.child("TriangleIndices").empty();
    const std::vector<int> corners = indices(detail.child(has_triangles ? "TriangleIndices" : "QuadIndices"),
                                             surface.positions.size(), has_triangles ? 3 : 4);
    for (std::size_t n = 0; n < corners.size(); n += 3)
      surface.triangles.push_back({corners[n], corners[n + 1], corners[n + 2]});
    return leaf_meshes_[{id, level}] = std::move(surface);
  }

  void add_leaves(const Xml& leaves, int parent) {
    const std::vector<Vec3> places = points(leaves, "");
    const std::vector<Vec3> axes = points(leaves, "RotAxis", 0);
    const Numbers angles = column(leaves, "RotAngle", 0);
    const Numbers scales = column(leaves, "Scale", 1);
    const Numbers meshes = column(leaves, "MeshID");
    const Numbers levels = column(leaves, "MeshLOD", 0);
    const Numbers bones = column(leaves, "BoneID", -1);
    const int material = material_of(leaves);
    for (std::size_t n = 0; n < places.size(); ++n) {
      const Vec3 pivot = point(objects_[parent], "Abs", 0) + places[n];
      const auto turn = [&](const Vec3& vector) {
        return rotated(vector, normalized(axes[n]), radians(angles[n]));
      };
      Surface leaf = leaf_mesh(leaves, as_whole(leaves, meshes[n]), as_whole(leaves, levels[n]));
      for (Vec3& position : leaf.positions) position = pivot + scales[n] * turn(position);
      for (Vec3f& normal : leaf.normals) normal = turn(normal.as<double>()).as<float>();
      model_.nodes.push_back({parent, pivot, model_.nodes[parent].name, model_.nodes[parent].object});
      const int first = append_vertices(leaf, static_cast<int>(model_.nodes.size()) - 1);
      std::fill(model_.skin.begin() + first, model_.skin.end(), skin_on(leaves, bones[n]));
      for (const Index3& triangle : leaf.triangles)
        model_.add_triangle(triangle + Index3{first, first, first}, material, Tissue::leaf);
    }
  }

  // Nothing says where those would stand.
  void note_unused_meshes() {
    std::vector<std::string> meshes;
    std::size_t levels = 0;
    for (const auto& [id, mesh] : meshes_) {
      const pugi::xpath_node_set details = mesh.select_nodes("descendant-or-self::*[Vertices]");
      const auto unused = static_cast<std::size_t>(std::ranges::count_if(
          details, [&](const pugi::xpath_node& own) { return !used_details_.contains(own.node()); }));
      if (unused < details.size()) levels += unused;
      if (unused == details.size() && unused > 0) meshes.emplace_back(mesh.attribute("Name").value());
    }
    std::vector<std::string>& unkept = model_.surface.outline.cannot_be_kept;
    note_names(unkept, meshes, "a mesh that no leaf uses", "meshes that no leaf uses");
    note_count(unkept, levels, "a leaf mesh's level that no leaf uses",
               "leaf meshes' levels that no leaf uses");
  }

  // The file names neither unit nor axis. The modeller's own is z, but a preset may turn it to y.
  UpAxis likely_up() const {
    if (model_.bones.empty()) return resting_axis(model_.surface, UpAxis::z);
    const Bone& root = model_.bones.front();
    return normalized(root.tail.value() - root.head).y > 0.8 ? UpAxis::y : UpAxis::z;
  }

  TreeSource& source_;
  std::string_view text_;
  pugi::xml_document document_;
  MeshModel model_;
  std::vector<Xml> objects_;  // for each node that is one
  std::map<int, int> material_of_id_, bone_of_id_;
  std::map<int, Xml> meshes_;
  std::set<Xml> used_details_;
  std::map<std::pair<int, int>, Surface> leaf_meshes_;  // by ID and level of detail
};

MeshModel read_speed_tree(TreeSource& source) { return Reader(source).read(); }

}  // namespace

extern constinit const TreeFormat speed_tree_format{.name = "SpeedTree XML",
                                                    .hallmark = "<SpeedTreeRaw> at its top",
                                                    .resemblance = resemblance,
                                                    .read_mesh = read_speed_tree};

}  // namespace bough
