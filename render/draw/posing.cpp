#include "render/draw/posing.h"

#include "core/noise.h"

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

}  // namespace bough::render
