#include "render/draw/posed_bake.h"

#include <algorithm>
#include <numeric>

#include "bake/files/texture_file.h"
#include "bake/tree_surface.h"
#include "render/draw/tree_geometry.h"
#include "sim/tree/nearest.h"

namespace bough::render {
namespace {

struct BakedVertex {
  Vec3f position, normal;
  Uv uv{}, lookup{}, leaf{};
  float moves = 1;
  Rgba colour_and_openness{1, 1, 1, 1};
  Binding binding;
};

std::vector<BakedVertex> vertices_of(const Asset& asset, const Surface& surface, Stands stands) {
  const std::optional<Openness> openness =
      stands.size() == 1 ? std::optional(Openness(stands.front().tree)) : std::nullopt;
  std::vector<BakedVertex> vertices(surface.positions.size());
  for (std::size_t n = 0; n < vertices.size(); ++n) {
    BakedVertex& vertex = vertices[n] = {surface.positions[n].as<float>(), surface.normals[n]};
    if (!surface.uv_sets.empty()) vertex.uv = surface.uv_sets.front()[n];
    if (!asset.baked_uv_sets.empty()) vertex.lookup = surface.uv_sets[asset.baked_uv_sets.back()][n];
    if (asset.leaf_uv_set) vertex.leaf = surface.uv_sets[*asset.leaf_uv_set][n];
    if (n >= asset.surface.positions.size()) vertex.moves = 0;
    // An engine keeps 8 bits.
    if (!surface.colour_sets.empty())
      std::ranges::transform(surface.colour_sets.front()[n], vertex.colour_and_openness.begin(), as_byte);
    vertex.colour_and_openness[3] =
        openness ? openness->at(asset.origin + surface.positions[n] - stands.front().base()) : 1;
    if (asset.armature && vertex.moves > 0) vertex.binding = asset.armature->bindings[n];
  }
  return vertices;
}

// A bake's files do not say which triangles are of leaves, but the trees that it was made of have the same
// ones.
class FoliageFinder {
 public:
  FoliageFinder(Stands stands, const Vec3& origin) {
    for (const Stand& stand : stands) {
      if (!stand.tree.mesh) continue;
      const Surface& own = stand.tree.mesh->surface;
      const std::vector<bool> foliage = foliage_of(stand.tree, *stand.tree.mesh);
      const int first = all_.vertices();
      for (const Vec3& place : own.positions) all_.positions.push_back(stand.base() - origin + place);
      for (const Index3& triangle : own.triangles) {
        all_.triangles.push_back(triangle + Index3{first, first, first});
        is_leaf_.push_back(foliage[triangle.x] || foliage[triangle.y] || foliage[triangle.z]);
      }
    }
    std::vector<int> numbers(all_.triangles.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    index_.emplace(all_, std::move(numbers));
  }

  bool is_at(const Vec3& place) const {
    const int nearest = index_.value().nearest(place).triangle;
    return nearest >= 0 && is_leaf_[nearest];
  }

 private:
  Surface all_;
  std::vector<bool> is_leaf_;
  std::optional<TriangleIndex> index_;
};

DrawnParts parts_of(const Asset& asset, const Surface& surface, Stands stands) {
  std::optional<FoliageFinder> finder;
  const auto is_foliage = [&](const Index3& triangle) {
    if (triangle.x >= asset.surface.vertices()) return false;
    if (!finder) finder.emplace(stands, asset.origin);
    const std::vector<Vec3>& places = surface.positions;
    return finder->is_at((places[triangle.x] + places[triangle.y] + places[triangle.z]) / 3.0);
  };
  return parts_to_draw(asset, surface, [](std::size_t /*triangle*/) { return true; }, is_foliage);
}

gl::Program program_for(const Asset& asset) {
  std::vector<std::string> options;
  if (asset.armature) options.emplace_back("SKINNED");
  if (asset.has_runtime()) options.emplace_back("WITH_TWIGS");
  if (asset.leaf_uv_set) options.emplace_back("WITH_LEAVES");
  if (asset.has_fronds()) options.emplace_back("WITH_FRONDS");
  const auto shader = asset.files.find(asset.shader_file());
  return {"pose_bake", options, PosedVertex::outputs, shader == asset.files.end() ? "" : shader->second};
}

}  // namespace

PosedBake::PosedBake(const Asset& asset, Stands stands) : program_(program_for(asset)) {
  Surface surface = asset.surface;
  if (asset.surface.still) surface.append(*asset.surface.still);
  vertex_count_ = surface.positions.size();
  std::vector<Index3> triangles;
  for (const auto& [key, own] : parts_of(asset, surface, stands)) {
    parts_.push_back({3 * triangles.size(), 3 * own.size(), key.second, key.first});
    triangles.insert(triangles.end(), own.begin(), own.end());
  }
  for (const auto& [file, texture] : asset.textures)
    textures_.emplace_back(texture.name, gl::Texture::of(texture));

  rest_.fill<BakedVertex>(vertices_of(asset, surface, stands), gl::Use::once);
  indices_.fill<Index3>(triangles, gl::Use::once);
  constexpr std::size_t stride = sizeof(BakedVertex);
  rest_array_.read(0, rest_, 3, stride, offsetof(BakedVertex, position));
  rest_array_.read(1, rest_, 3, stride, offsetof(BakedVertex, normal));
  rest_array_.read(2, rest_, 4, stride, offsetof(BakedVertex, uv));
  rest_array_.read(3, rest_, 4, stride, offsetof(BakedVertex, colour_and_openness));
  rest_array_.read(4, rest_, 4, stride, offsetof(BakedVertex, binding.carriers), gl::VertexArray::Type::ints);
  rest_array_.read(5, rest_, 4, stride, offsetof(BakedVertex, binding.weights));
  rest_array_.read(6, rest_, 3, stride, offsetof(BakedVertex, leaf));

  posed_.fill(nullptr, vertex_count_ * sizeof(PosedVertex), gl::Use::by_the_gpu);
  for (int slot = 0; slot < std::ssize(PosedVertex::outputs); ++slot)
    posed_array_.read(slot, posed_, 4, sizeof(PosedVertex), slot * sizeof(Rgba));
  posed_array_.index_by(indices_);
}

void PosedBake::pose(const BakeFrame& frame, const Footing& footing, const ViewSection& view) {
  joints_.fill(frame.joints, gl::Use::every_frame);
  for (auto& [name, texture] : textures_) {
    if (name == "bend_texture" && !frame.bends.empty()) texture = gl::Texture::of(in_rows(name, frame.bends));
  }
  program_.use();
  for (const auto& [name, texture] : textures_) program_.set(name, texture);
  for (const auto& [name, values] : frame.uniforms) program_.set(name, values);
  program_.set("joints", joints_.texture());
  program_.set("stage_yaw", footing.yaw);
  program_.set("stage_shift", footing.shift);
  program_.set("magnify", view.magnify);
  program_.set("blend_time", view.blend_time);
  rest_array_.feed_back(vertex_count_, 1, posed_, 0, vertex_count_ * sizeof(PosedVertex));
}

std::vector<PosedVertex> PosedBake::read() const {
  std::vector<PosedVertex> vertices(vertex_count_);
  posed_.read(std::as_writable_bytes(std::span(vertices)));
  return vertices;
}

}  // namespace bough::render
