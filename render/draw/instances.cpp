#include "render/draw/instances.h"

#include "core/random.h"
#include "render/draw/scales.h"
#include "render/gl/objects.h"

namespace bough::render {
namespace {

// One period of two independent noises.
const FloatTexture& two_noises() {
  static const FloatTexture noise = [] {
    FloatTexture texture{.width = 8 * noise_period, .height = 1, .is_filtered = true};
    for (int n = 0; n < texture.width; ++n) {
      const double phase = (n + 0.5) / 8;
      texture.texels.push_back(
          {static_cast<float>(smooth_noise(0, phase)), static_cast<float>(smooth_noise(1, phase + 0.5))});
    }
    return texture;
  }();
  return noise;
}

}  // namespace

void read_rest_vertices(const gl::VertexArray& array, const gl::Buffer& vertices) {
  constexpr std::size_t stride = sizeof(RestVertex);
  array.read(0, vertices, 4, stride, offsetof(RestVertex, position));
  array.read(1, vertices, 3, stride, offsetof(RestVertex, normal));
  array.read(2, vertices, 4, stride, offsetof(RestVertex, uv));
  array.read(3, vertices, 4, stride, offsetof(RestVertex, binding.carriers), gl::VertexArray::Type::ints);
  array.read(4, vertices, 4, stride, offsetof(RestVertex, binding.weights));
  array.read(5, vertices, 4, stride, offsetof(RestVertex, pivot));
  array.read(6, vertices, 4, stride, offsetof(RestVertex, midrib));
}

FlutterNoise::FlutterNoise() : texture_(gl::Texture::of(two_noises())) {}

void FlutterNoise::give_to(const gl::Program& program) const {
  program.set("flutter_noise", texture_);
  program.set("noise_period", noise_period);
}

void give_scalar_weights(const gl::Program& program, ColourBy colour) {
  const auto one_if = [&](ColourBy wanted) { return colour == wanted ? 1.0F : 0.0F; };
  program.set("scalar_weights",
              std::array{one_if(ColourBy::stress), one_if(ColourBy::level),
                         one_if(ColourBy::element) + one_if(ColourBy::pivot), one_if(ColourBy::sway)});
  program.set("error_weight", one_if(ColourBy::error));
}

const gl::Program& use_with(const Shot& shot, std::string_view shader, const Paint& paint,
                            std::vector<std::string> options) {
  if (paint.is_textured()) options.emplace_back("TEXTURED");
  if (paint.is_crown) options.emplace_back("CROWN");
  const gl::Program& program = shot.use(shader, options);
  paint.give_to(program);
  return program;
}

void Shading::give_to(const gl::Program& program, const Part& part) const {
  const bool is_faint = colouring == Colouring::as_ghost;
  give_ramp(program, ramp);
  program.set("scale_top", scale_top);
  program.set("colouring", static_cast<int>(colouring));
  program.set("is_leaf", part.is_leaf ? 1 : 0);
  program.set("opacity", part.is_leaf ? 0.3 : 0.7);
  // A user's mesh may face either way.
  gl::set_state(is_faint ? gl::Depth::tested : gl::Depth::written,
                is_faint ? gl::Blend::over : gl::Blend::opaque,
                (part.is_leaf && !part.is_crown) || part.material >= 0 ? gl::Faces::both : gl::Faces::front);
}

Shading shading_of(const Shot& shot, ColourBy colour) {
  using enum Shading::Colouring;
  if (colour == ColourBy::level) return {by_level, level_colours};
  if (colour == ColourBy::element || colour == ColourBy::pivot) return {by_element};
  const std::optional<Scale> scale = tree_scale(shot.frame, shot.view, shot.staging);
  if (colour == ColourBy::natural || !scale) return {};
  return {by_scalar, scale->ramp, scale->top};
}

Instance instance_of(const Footing& footing, const Mat3& axes, std::size_t number) {
  const Mat3 columns = transpose(axes);
  const Mat3 turned = transpose(Mat3{footing.yaw(columns.x), footing.yaw(columns.y), footing.yaw(columns.z)});
  return {.onto_stage = rows_of(turned, footing.shift),
          .chance = static_cast<float>(Random(number).uniform()),
          .number = static_cast<float>(number)};
}

InstancedMesh::Level::Level(const TreeGeometry& geometry, std::vector<Paint> own_paints)
    : parts(geometry.parts), paints(std::move(own_paints)), triangles(geometry.triangles.size()) {
  for (const Part& part : parts) triangles -= part.is_crown ? part.count / 6 : 0;
  vertices.fill(std::span(geometry.vertices), gl::Use::once);
  indices.fill(std::span(geometry.triangles), gl::Use::once);
  read_rest_vertices(array, vertices);
  array.index_by(indices);
}

InstancedMesh::Level& InstancedMesh::level(int index) {
  std::unique_ptr<Level>& own = levels_[index];
  if (!own) own = make_level_(index);
  return *own;
}

void InstancedMesh::clear() {
  for (auto& [index, own] : levels_) own->instances.clear();
}

void InstancedMesh::upload() {
  std::vector<Instance> all;
  for (const auto& [index, own] : levels_)
    all.insert(all.end(), own->instances.begin(), own->instances.end());
  instances_.fill(all, gl::Use::every_frame);
}

void InstancedMesh::draw(const std::function<const gl::Program*(const Part&, const Paint&)>& prepare) const {
  std::size_t first = 0;
  for (const auto& [index, own] : levels_) {
    for (std::size_t n = 0; n < own->parts.size() && !own->instances.empty(); ++n) {
      const gl::Program* program = prepare(own->parts[n], own->paints[n]);
      if (program == nullptr) continue;
      program->set("instances", instances_.texture());
      program->set("first_instance", static_cast<double>(first));
      own->array.draw_indexed(own->parts[n].first, own->parts[n].count, own->instances.size());
    }
    first += own->instances.size();
  }
}

}  // namespace bough::render
