#include "sim/import/mesh/mesh_model.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace bough {
// "Branch" and "twig" are left out, since cards with pictures of sprays are often called so.
Tissue tissue_named(std::string_view material) {
  const Words words = words_of(material);
  const bool is_wood = holds(words, "bark trunk wood stump");
  const bool is_leaf = holds(words, "leaf leafs leaves foliage frond fronds needle needles canopy crown");
  if (is_wood == is_leaf) return Tissue::unknown;
  return is_wood ? Tissue::wood : Tissue::leaf;
}

int MeshModel::add_object(MeshObject object) {
  std::vector<MeshObject>& objects = surface.outline.objects;
  nodes.push_back({.parent = object.parent, .name = object.name, .object = static_cast<int>(objects.size())});
  if (object.parent >= 0) object.parent = nodes[object.parent].object;
  objects.push_back(std::move(object));
  return static_cast<int>(nodes.size()) - 1;
}

void MeshModel::add_triangle(const Index3& vertices, int material, Tissue tissue) {
  surface.object_of_triangle.push_back(nodes[node_of_vertex[vertices.x]].object);
  surface.triangles.push_back(vertices);
  surface.material_of_triangle.push_back(material);
  tissue_of_triangle.push_back(tissue);
}

void MeshModel::assign_new_vertices(int node) {
  surface.pad_attributes();
  node_of_vertex.resize(surface.positions.size(), node);
  skin.resize(surface.positions.size());
}

void MeshModel::convert(const ImportOptions& options) {
  const double radius_unit = options.radius_unit(unit);
  rules = options.rules;
  unit = options.length_unit(unit);
  up = options.up(up);
  up_is_guessed = up_is_guessed && options.up_axis == UpAxis::from_file;
  const auto converted = [&](const Vec3& point) { return unit * to_z_up(point, up); };
  const auto convert_point = [&](Vec3& point) { point = converted(point); };
  for (Surface* own : {&surface, &aside.surface}) {
    std::ranges::for_each(own->positions, convert_point);
    for (Vec3f& normal : own->normals) normal = to_z_up(normal.as<double>(), up).as<float>();
    turn_tangents(own->tangents, [&](const Vec3& tangent) { return to_z_up(tangent, up); });
  }
  surface.outline.move(converted, converted);
  for (MeshNode& node : nodes) {
    if (node.leaf_pivot) convert_point(*node.leaf_pivot);
  }
  for (Bone& bone : bones) {
    convert_point(bone.head);
    for (Vec3& axis : bone.axes) axis = to_z_up(axis, up);
    if (bone.tail) convert_point(bone.tail.value());
    if (bone.radius) bone.radius.value() *= radius_unit;
  }
}

void MeshModel::take_other_axis_up() {
  const double own_unit = std::exchange(unit, 1);
  const bool was_y = up == UpAxis::y;
  up = was_y ? UpAxis::minus_y : UpAxis::y;  // the first undoes the turn from y
  convert({.rules = rules});
  unit = own_unit;
  up = was_y ? UpAxis::z : UpAxis::y;
}

}  // namespace bough
