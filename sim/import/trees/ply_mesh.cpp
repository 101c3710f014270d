// A surface in a PLY file, as scanning tools and Blender write it. Assimp's floats could not hold the map
// coordinates that many have.

#include <fmt/core.h>

#include <algorithm>

#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/ply_file.h"

namespace bough {
namespace {

void read_vertices(const TreeSource& source, const PlyElement& vertices, Surface& surface) {
  const auto* x = vertices.scalar({"x"});
  const auto* y = vertices.scalar({"y"});
  const auto* z = vertices.scalar({"z"});
  if (x == nullptr || y == nullptr || z == nullptr)
    source.refuse("its vertices need the properties x, y and z");
  for (std::size_t n = 0; n < vertices.count; ++n)
    surface.positions.push_back({x->values[n], y->values[n], z->values[n]});
}

float finite_float(double value) { return std::abs(value) < 1e30 ? static_cast<float>(value) : 0; }

void read_attributes(const PlyElement& vertices, Surface& surface) {
  const std::array normal{vertices.scalar({"nx"}), vertices.scalar({"ny"}), vertices.scalar({"nz"})};
  const std::array uv{vertices.scalar({"s", "u", "texture_u"}), vertices.scalar({"t", "v", "texture_v"})};
  const std::array colour{vertices.scalar({"red"}), vertices.scalar({"green"}), vertices.scalar({"blue"})};
  const auto has = [](const auto& parts) { return std::ranges::count(parts, nullptr) == 0; };
  surface.uv_sets.resize(has(uv) ? 1 : 0);
  surface.colour_sets.resize(has(colour) ? 1 : 0);
  for (std::size_t n = 0; n < vertices.count; ++n) {
    const auto value = [&](const PlyProperty* part) { return finite_float(part->values[n]); };
    const auto shade = [&](const PlyProperty* part) {
      return value(part) / finite_float(part->full_scale());
    };
    if (has(normal))
      surface.normals.push_back(
          normalized(Vec3{value(normal[0]), value(normal[1]), value(normal[2])}).as<float>());
    if (has(uv)) surface.uv_sets.front().push_back({value(uv[0]), 1 - value(uv[1])});
    if (has(colour))
      surface.colour_sets.front().push_back({shade(colour[0]), shade(colour[1]), shade(colour[2]), 1});
  }
}

// Each face becomes a fan of triangles.
void read_faces(const TreeSource& source, const PlyElement& faces, MeshModel& model) {
  const PlyProperty* corners = faces.find({"vertex_indices", "vertex_index"});
  if (corners == nullptr || !corners->count_type) source.refuse("its faces need a list vertex_indices");
  const int vertices = model.surface.vertices();
  std::size_t begin = 0;
  for (std::size_t face = 0; face < faces.count; begin = corners->list_ends[face++]) {
    const auto corner = [&](std::size_t at) {
      const double index = corners->values[at];
      if (index >= 0 && index < vertices && index == std::floor(index)) return static_cast<int>(index);
      source.refuse(fmt::format("face {}: it names vertex {:g}, but they are 0 to {}; export the mesh again",
                                face, index, vertices - 1));
    };
    for (std::size_t at = begin + 2; at < corners->list_ends[face]; ++at)
      model.add_triangle({corner(begin), corner(at - 1), corner(at)}, 0, Tissue::unknown);
    require_mesh_within_limits(source, static_cast<double>(model.surface.triangles.size()), 0);
  }
}

MeshModel read_model(TreeSource& source) {
  PlyFile file(source);
  const PlyElement* vertices = file.element("vertex");
  const PlyElement* faces = file.element("face");
  if (vertices == nullptr || faces == nullptr) source.refuse("it has no vertices; export the mesh again");
  require_mesh_within_limits(source, static_cast<double>(faces->count), static_cast<double>(vertices->count));
  file.read_values();

  MeshModel model;
  model.add_object({.is_empty = false});
  model.surface.materials.emplace_back();
  read_vertices(source, *vertices, model.surface);
  read_attributes(*vertices, model.surface);
  model.assign_new_vertices(0);
  read_faces(source, *faces, model);
  model.up = resting_axis(model.surface, UpAxis::z);
  model.up_is_guessed = true;
  if (const PlyProperty* x = vertices->scalar({"x"}); x != nullptr && x->is_single_precision()) {
    const Bounds bounds = bounds_of(model.surface.positions);
    warn_of_coarse_floats(model, norm(bounds.centre()));
  }
  return model;
}

double resemblance(TreeSource& source) {
  if (!PlyFile::is_one(source)) return 0;
  const PlyFile file(source);
  const auto has_radii = [](const PlyElement* element) {
    return element != nullptr && element->scalar({"radius", "scalar_radius"}) != nullptr;
  };
  const PlyElement* vertices = file.element("vertex");
  const bool has_links = file.element("edge") != nullptr ||
                         (vertices != nullptr && vertices->scalar({"parent", "parent_id"}) != nullptr);
  const bool is_a_skeleton = has_links && (has_radii(vertices) || has_radii(file.element("edge")));
  return file.element("face") != nullptr && !is_a_skeleton ? 1 : 0;
}

}  // namespace

extern constinit const TreeFormat ply_mesh_format{.name = "PLY mesh",
                                                  .hallmark = "vertices and faces",
                                                  .resemblance = resemblance,
                                                  .read_mesh = read_model};

}  // namespace bough
