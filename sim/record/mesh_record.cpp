#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/config/named_files.h"
#include "sim/record/layout.h"
#include "sim/record/tree_description.h"

namespace bough {
namespace {

template <class T, std::size_t Width>
void write_rows(hdf5::File& file, const std::string& path, const std::vector<std::array<T, Width>>& rows) {
  std::vector<T> flat;
  flat.reserve(Width * rows.size());
  for (const auto& row : rows) flat.insert(flat.end(), row.begin(), row.end());
  file.write(path, flat, {rows.size(), Width}, "1");
}

template <class T, std::size_t Width>
std::vector<std::array<T, Width>> read_rows(const hdf5::File& file, const std::string& path,
                                            std::size_t count) {
  const std::vector<T> flat = file.read<T>(path, 0, count, {Width});
  std::vector<std::array<T, Width>> rows(count);
  for (std::size_t row = 0; row < count; ++row) std::copy_n(&flat[row * Width], Width, rows[row].begin());
  return rows;
}

std::string numbered(const std::string& path, std::string_view name, std::size_t number) {
  return fmt::format("{}/{}{}", path, name, number);
}

void write_material(hdf5::File& file, const std::string& path, const Material& material) {
  file.write(path + "/colour", std::vector(material.colour.begin(), material.colour.end()), "1");
  file.set_text(path, "name", material.name);
  file.set_number(path, "roughness", material.roughness);
  file.set_number(path, "metallic", material.metallic);
  file.set_number(path, "alpha_cutoff", material.alpha_cutoff);
  file.set_flag(path, "two_sided", material.is_two_sided);
  file.set_flag(path, "blended", material.is_blended);
  for (std::size_t n = 0; n < material.textures.size(); ++n) {
    const Texture& texture = material.textures[n];
    const std::string at = numbered(path, "texture", n);
    file.write(at, texture.embedded ? *texture.embedded : std::vector<std::uint8_t>(), "1");
    file.set_text(at, "role", texture.role);
    // A path that is not absolute is an embedded image's name, or one on another machine.
    const std::filesystem::path image = texture.path;
    file.set_text(at, "path", image.is_absolute() ? stored_path(image, folder_of(file)) : image.filename());
    file.set_integer(at, "uv_set", texture.uv_set);
  }
}

Material read_material(const hdf5::File& file, const std::string& path) {
  const auto number = [&](const char* name) { return static_cast<float>(file.number(path, name)); };
  Material material{.name = file.text(path, "name"),
                    .roughness = number("roughness"),
                    .metallic = number("metallic"),
                    .is_two_sided = number("two_sided") != 0,
                    .is_blended = number("blended") != 0,
                    .alpha_cutoff = number("alpha_cutoff")};
  std::ranges::copy(file.read<float>(path + "/colour", 0, 4), material.colour.begin());
  for (std::string at; file.has(at = numbered(path, "texture", material.textures.size()));) {
    Texture& texture = material.textures.emplace_back(
        Texture{file.text(at, "role"), static_cast<int>(file.number(at, "uv_set")), file.text(at, "path")});
    if (const std::size_t bytes = file.shape(at).front(); bytes > 0) {
      texture.embedded =
          std::make_shared<const std::vector<std::uint8_t>>(file.read<std::uint8_t>(at, 0, bytes));
    } else {
      texture.path = full_path(folder_of(file) / with_home(texture.path));
    }
  }
  return material;
}

Surface read_surface(const hdf5::File& file, const std::string& path, const Vec3& base) {
  const std::size_t vertices = file.shape(path + "/position").front();
  const std::size_t triangles = file.shape(path + "/triangles").front();
  Surface surface{.positions = file.read<Vec3>(path + "/position", 0, vertices),
                  .normals = file.read<Vec3f>(path + "/normal", 0, vertices),
                  .triangles = file.read<Index3>(path + "/triangles", 0, triangles),
                  .material_of_triangle = file.read<int>(path + "/material", 0, triangles)};
  for (Vec3& position : surface.positions) position -= base;
  for (std::string at; file.has(at = numbered(path, "uv", surface.uv_sets.size()));)
    surface.uv_sets.push_back(read_rows<float, 2>(file, at, vertices));
  for (std::string at; file.has(at = numbered(path, "colour", surface.colour_sets.size()));)
    surface.colour_sets.push_back(read_rows<float, 4>(file, at, vertices));
  for (std::string at; file.has(at = numbered(path, "material", surface.materials.size()));)
    surface.materials.push_back(read_material(file, at));
  return surface;
}

std::vector<MeshElement> read_elements(const hdf5::File& file, const std::string& path, const Vec3& base) {
  const std::size_t count = file.shape(path + "/parent").front();
  const auto parents = file.read<int>(path + "/parent", 0, count);
  const auto levels = file.read<int>(path + "/level", 0, count);
  const auto kinds = file.read<int>(path + "/kind", 0, count);
  const auto pivots = file.read<Vec3>(path + "/pivot", 0, count);
  const auto directions = file.read<Vec3>(path + "/direction", 0, count);
  const auto extents = file.read<double>(path + "/extent", 0, count);
  std::vector<MeshElement> elements;
  elements.reserve(count);
  for (std::size_t n = 0; n < count; ++n)
    elements.push_back({parents[n], levels[n], static_cast<ElementKind>(kinds[n]), pivots[n] - base,
                        directions[n], extents[n]});
  return elements;
}

bool has_sound_indices(const TreeMesh& mesh, std::size_t segments) {
  const auto are_below = [](const auto& indices, std::size_t limit) {
    return std::ranges::all_of(indices, [&](int index) { return index >= 0 && std::cmp_less(index, limit); });
  };
  for (int n = 0; n < std::ssize(mesh.elements); ++n) {
    const int parent = mesh.elements[n].parent;
    if (parent >= n || mesh.elements[n].level != (parent < 0 ? 0 : mesh.elements[parent].level + 1))
      return false;
  }
  const Surface& surface = mesh.surface;
  return are_below(mesh.element_of_vertex, mesh.elements.size()) &&
         are_below(surface.material_of_triangle, surface.materials.size()) &&
         std::ranges::all_of(mesh.bindings,
                             [&](const Binding& one) { return are_below(one.carriers, segments); }) &&
         std::ranges::all_of(surface.triangles, [&](const Index3& one) {
           return are_below(std::array{one.x, one.y, one.z}, surface.positions.size());
         });
}

}  // namespace

void write_mesh(hdf5::File& file, const std::string& tree, const TreeMesh& mesh, const Vec3& base) {
  const std::string path = tree + "/mesh";
  const Surface& surface = mesh.surface;
  file.write(path + "/position",
             column_of(surface.positions, [&](const Vec3& point) { return base + point; }), "m");
  file.write(path + "/normal", surface.normals, "1");
  for (std::size_t n = 0; n < surface.uv_sets.size(); ++n)
    write_rows(file, numbered(path, "uv", n), surface.uv_sets[n]);
  for (std::size_t n = 0; n < surface.colour_sets.size(); ++n)
    write_rows(file, numbered(path, "colour", n), surface.colour_sets[n]);
  write_rows(file, path + "/segments", column_of(mesh.bindings, &Binding::carriers));
  write_rows(file, path + "/weights", column_of(mesh.bindings, &Binding::weights));
  file.write(path + "/element", mesh.element_of_vertex, "1");
  file.write(path + "/triangles", surface.triangles, "1");
  file.write(path + "/material", surface.material_of_triangle, "1");
  for (std::size_t n = 0; n < surface.materials.size(); ++n)
    write_material(file, numbered(path, "material", n), surface.materials[n]);

  const Columns elements(file, path + "/elements", mesh.elements, base);
  elements.write("parent", &MeshElement::parent);
  elements.write("level", &MeshElement::level);
  elements.write("kind", [](const MeshElement& element) { return static_cast<int>(element.kind); });
  elements.write_positions("pivot", &MeshElement::pivot);
  elements.write("direction", &MeshElement::direction);
  elements.write("extent", &MeshElement::extent, "m");
}

std::vector<std::filesystem::path> texture_files(const hdf5::File& file, const std::string& tree) {
  std::vector<std::filesystem::path> files;
  std::string at;
  for (std::size_t n = 0; file.has(at = numbered(tree + "/mesh", "material", n)); ++n) {
    for (const Texture& texture : read_material(file, at).textures) {
      if (!texture.embedded) files.emplace_back(texture.path);
    }
  }
  return files;
}

std::optional<TreeMesh> read_mesh(const hdf5::File& file, const std::string& tree) {
  const std::string path = tree + "/mesh";
  if (!file.has(path)) return std::nullopt;
  const std::string starts = tree + "/rest/start";
  const Vec3 base = file.read<Vec3>(starts, 0, 1).front();
  TreeMesh mesh{read_surface(file, path, base), read_elements(file, path + "/elements", base)};
  const std::size_t vertices = mesh.surface.positions.size();
  mesh.element_of_vertex = file.read<int>(path + "/element", 0, vertices);
  const auto segments = read_rows<int, Binding::most>(file, path + "/segments", vertices);
  const auto weights = read_rows<float, Binding::most>(file, path + "/weights", vertices);
  for (std::size_t vertex = 0; vertex < vertices; ++vertex)
    mesh.bindings.push_back({segments[vertex], weights[vertex]});
  if (!has_sound_indices(mesh, file.shape(starts).front()))
    file.refuse(path, "is damaged: an index is out of range");
  return mesh;
}

}  // namespace bough
