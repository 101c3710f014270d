// The only file that sees Draco.

#include <draco/compression/decode.h>
#include <fmt/core.h>

#include <numeric>

#include "core/text.h"
#include "sim/import/trees/gltf_file.h"
#include "sim/import/trees/mesh_trees.h"

namespace bough {
namespace {

using Json = nlohmann::json;

constexpr std::size_t point_list = 0;
constexpr std::size_t line_list = 1;
constexpr std::size_t line_loop = 2;
constexpr std::size_t triangle_list = 4;
constexpr std::size_t triangle_strip = 5;
constexpr std::size_t triangle_fan = 6;

struct Arrays {
  std::map<std::string, GltfValues> attributes;
  std::optional<std::vector<float>> indices;
};

GltfValues draco_values(GltfFile& file, const draco::Mesh& mesh, const Json& id, const Json& accessor) {
  const draco::PointAttribute* given =
      mesh.GetAttributeByUniqueId(static_cast<std::uint32_t>(file.whole(id)));
  if (given == nullptr || given->num_components() < 1 || given->num_components() > 4)
    file.refuse("its Draco compression lacks an attribute");
  GltfValues values{
      static_cast<std::size_t>(given->num_components()), {}, given->data_type() == draco::DT_FLOAT32};
  file.spend(static_cast<double>(sizeof(float) * values.width * mesh.num_points()));
  values.numbers.resize(values.width * mesh.num_points());
  for (std::uint32_t point = 0; point < mesh.num_points(); ++point)
    given->ConvertValue(given->mapped_index(draco::PointIndex(point)), &values.numbers[point * values.width]);
  if (accessor.value("normalized", false) && !given->normalized() && !values.were_floats)
    normalise_components(file.whole(accessor.at("componentType")), values.numbers);
  return values;
}

Arrays from_draco(GltfFile& file, const Json& packing, const Json& accessors) {
  const std::string_view bytes = file.view(member(packing, "bufferView"));
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  draco::Mesh mesh;
  if (const draco::Status status = draco::Decoder().DecodeBufferToGeometry(&buffer, &mesh); !status.ok())
    file.refuse("its Draco compression is damaged: " + status.error_msg_string());
  require_mesh_within_limits(file.source(), mesh.num_faces(), mesh.num_points());
  Arrays arrays;
  for (const auto& [name, id] : packing.at("attributes").items())
    arrays.attributes[name] = draco_values(file, mesh, id, file.item("accessors", accessors.at(name)));
  std::vector<float>& indices = arrays.indices.emplace();
  indices.reserve(std::size_t{3} * mesh.num_faces());
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh.face(face))
      indices.push_back(static_cast<float>(corner.value()));
  }
  return arrays;
}

Arrays arrays_of(GltfFile& file, const Json& primitive) {
  constexpr std::size_t most_attributes = 32;
  const Json& accessors = primitive.at("attributes");
  if (accessors.size() > most_attributes)
    file.refuse(fmt::format("a vertex has more than the limit of {} attributes", most_attributes));
  const Json& packing = member(member(primitive, "extensions"), draco_extension);
  Arrays arrays = packing.is_null() ? Arrays() : from_draco(file, packing, accessors);
  for (const auto& [name, accessor] : accessors.items()) {
    if (!arrays.attributes.contains(name)) arrays.attributes[name] = file.accessor(accessor);
  }
  if (!arrays.indices && primitive.contains("indices"))
    arrays.indices = file.accessor(primitive["indices"]).numbers;
  return arrays;
}

std::vector<int> corners_of(GltfFile& file, const Arrays& arrays, std::size_t vertices) {
  std::vector<int> corners(arrays.indices ? arrays.indices->size() : vertices);
  std::iota(corners.begin(), corners.end(), 0);
  if (arrays.indices) {
    std::ranges::transform(*arrays.indices, corners.begin(), [&](float index) {
      if (!is_index(index, vertices)) file.refuse("a face names a vertex that the mesh does not have");
      return static_cast<int>(index);
    });
  }
  return corners;
}

std::vector<Index3> triangles_of(std::span<const int> corners, std::size_t mode) {
  const std::size_t step = mode == triangle_list ? 3 : 1;
  std::vector<Index3> triangles;
  triangles.reserve(corners.size() / step);
  for (std::size_t n = 0; n + 2 < corners.size(); n += step) {
    triangles.push_back({corners[mode == triangle_fan ? 0 : n], corners[n + 1], corners[n + 2]});
    if (mode == triangle_strip && n % 2 == 1) std::swap(triangles.back().y, triangles.back().z);
  }
  return triangles;
}

template <std::size_t Width>
std::vector<std::array<float, Width>> rows_of(const GltfValues& values, std::array<float, Width> rest = {}) {
  std::vector<std::array<float, Width>> rows(values.count());
  for (std::size_t n = 0; n < rows.size(); ++n) rows[n] = values.row(n, rest);
  return rows;
}

Vec3f vector_at(const GltfValues& values, std::size_t index) {
  const auto [x, y, z] = values.row<3>(index);
  return {x, y, z};
}

LooseParts loose_parts_of(const GltfValues& positions, std::span<const int> corners, std::size_t mode) {
  const auto at = [&](std::size_t n) {
    return vector_at(positions, corners[n % corners.size()]).as<double>();
  };
  LooseParts loose;
  for (std::size_t n = 0; n < corners.size(); n += mode == line_list ? 2 : 1) {
    if (mode == point_list) {
      loose.points.push_back(at(n));
    } else if (n + 1 < corners.size() || mode == line_loop) {
      loose.edges.insert(loose.edges.end(), {at(n), at(n + 1)});
    }
  }
  return loose;
}

// Takes those named PREFIX_0, PREFIX_1 and so on out of the list. A gap among them is left empty.
std::vector<GltfValues> take_sets(std::map<std::string, GltfValues>& attributes, std::string_view prefix) {
  constexpr std::size_t most_sets = 16;
  std::vector<GltfValues> sets;
  for (std::size_t n = 0; n < most_sets; ++n) {
    auto found = attributes.extract(fmt::format("{}_{}", prefix, n));
    if (found.empty()) continue;
    sets.resize(n);
    sets.push_back(std::move(found.mapped()));
  }
  return sets;
}

std::vector<Binding> take_skin(std::map<std::string, GltfValues>& attributes, std::size_t vertices) {
  const std::vector<GltfValues> joints = take_sets(attributes, "JOINTS");
  const std::vector<GltfValues> weights = take_sets(attributes, "WEIGHTS");
  std::vector<Binding> skin(joints.empty() ? 0 : vertices);
  for (std::size_t set = 0; set < min(joints.size(), weights.size()); ++set) {
    for (std::size_t vertex = 0; vertex < min(joints[set].count(), weights[set].count()); ++vertex) {
      const Rgba own = joints[set].row<4>(vertex);
      const Rgba shares = weights[set].row<4>(vertex);
      for (std::size_t n = 0; n < own.size(); ++n) {
        if (is_index(own[n], most_vertices) && std::isfinite(shares[n]))
          skin[vertex].add(static_cast<int>(own[n]), shares[n]);
      }
    }
  }
  return skin;
}

}  // namespace

GltfPrimitive read_primitive(GltfFile& file, const Json& primitive) {
  const std::size_t mode = primitive.contains("mode") ? file.whole(primitive["mode"]) : triangle_list;
  if (mode > triangle_fan || !primitive.at("attributes").contains("POSITION")) return {};
  Arrays arrays = arrays_of(file, primitive);
  std::map<std::string, GltfValues>& attributes = arrays.attributes;
  const std::size_t vertices = attributes["POSITION"].count();
  for (const auto& [name, values] : attributes) {
    if (values.count() != vertices || values.width > 4)
      file.refuse(
          fmt::format("{} is not one scalar or vector for each of {} vertices", in_quotes(name), vertices));
  }

  const std::vector<int> corners = corners_of(file, arrays, vertices);
  if (mode < triangle_list) return {.loose = loose_parts_of(attributes["POSITION"], corners, mode)};
  GltfPrimitive read{{.skin = take_skin(attributes, vertices)}};
  Surface& surface = read.primitive.surface;
  surface.triangles = triangles_of(corners, mode);
  for (const GltfValues& set : take_sets(attributes, "TEXCOORD")) {
    surface.uv_sets.push_back(rows_of<2>(set));
    read.are_uvs_quantised.push_back(!set.were_floats);
  }
  for (const GltfValues& set : take_sets(attributes, "COLOR"))
    surface.colour_sets.push_back(rows_of<4>(set, {1, 1, 1, 1}));
  surface.positions.resize(vertices);
  surface.pad_attributes();
  for (const auto& [name, values] : attributes) {
    if (name == "POSITION") {
      for (std::size_t n = 0; n < vertices; ++n) surface.positions[n] = vector_at(values, n).as<double>();
    } else if (name == "NORMAL") {
      for (std::size_t n = 0; n < vertices; ++n) surface.normals[n] = vector_at(values, n);
    } else if (name == "TANGENT") {
      surface.tangents = rows_of<4>(values);
    } else {
      surface.attributes.push_back({name, static_cast<int>(values.width), rows_of<4>(values)});
    }
  }
  return read;
}

}  // namespace bough
