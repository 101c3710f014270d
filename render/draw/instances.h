#pragma once

#include <functional>

#include "render/draw/paints.h"
#include "render/draw/shot.h"
#include "render/draw/tree_geometry.h"
#include "render/gl/program.h"

namespace bough::render {

// What the shaders that include rest.glsl need.

// `vertices` holds RestVertex.
void read_rest_vertices(const gl::VertexArray& array, const gl::Buffer& vertices);

class FlutterNoise {
 public:
  FlutterNoise();
  void give_to(const gl::Program& program) const;

 private:
  gl::Texture texture_;
};

void give_scalar_weights(const gl::Program& program, ColourBy colour);

// What tree.glsl needs.

// tree.glsl or shadow.glsl, given its paint. The options are those of posed.glsl.
const gl::Program& use_with(const Shot& shot, std::string_view shader, const Paint& paint,
                            std::vector<std::string> options = {});

struct Shading {
  enum class Colouring : std::uint8_t { natural, by_scalar, by_level, by_element, as_ghost };

  Colouring colouring = Colouring::natural;
  Ramp ramp{};
  double scale_top = 1;

  // It sets OpenGL's state too.
  void give_to(const gl::Program& program, const Part& part) const;
};

Shading shading_of(const Shot& shot, ColourBy colour);
inline constexpr Shading ghost_shading{Shading::Colouring::as_ghost, {model_colour}};

// Many copies of a plant, drawn from one geometry for each level of detail.

template <class T>
std::array<Rgba, 3> rows_of(const Matrix3<T>& turn, const Vector3<T>& shift) {
  return {texel_of(turn.x.template as<float>(), static_cast<float>(shift.x)),
          texel_of(turn.y.template as<float>(), static_cast<float>(shift.y)),
          texel_of(turn.z.template as<float>(), static_cast<float>(shift.z))};
}

// One copy, as posed.glsl reads it.
struct Instance {
  struct Motion {
    Vec3f bend;                // on the stage: a tree's top's offset in m, or a tuft's bend in rad
    float first_segment = -1;  // negative if it has no pose
  };

  std::array<Rgba, 3> onto_stage;  // of the physical tree
  Motion physics, model;
  float flutter = 0;  // rad, if its segments have none of their own
  float chance = 0, number = 0;
  float swelling = 0;  // its girth, less one
};

// `axes` are from the plant's to the world's.
Instance instance_of(const Footing& footing, const Mat3& axes, std::size_t number);

class InstancedMesh {
 public:
  struct Level {
    Level(const TreeGeometry& geometry, std::vector<Paint> own_paints);

    gl::Buffer vertices, indices;
    gl::VertexArray array;
    std::vector<Part> parts;
    std::vector<Paint> paints;
    std::size_t triangles;            // less the half of a crown that faces away
    std::vector<Instance> instances;  // of this picture
  };

  // A level is made when it is first asked for.
  explicit InstancedMesh(std::function<std::unique_ptr<Level>(int)> make_level)
      : make_level_(std::move(make_level)) {}

  Level& level(int index);
  void clear();
  // Once the levels have their placements.
  void upload();
  // `prepare` sets a program up for a part, or gives null to leave it out.
  void draw(const std::function<const gl::Program*(const Part&, const Paint&)>& prepare) const;

 private:
  std::function<std::unique_ptr<Level>(int)> make_level_;
  std::map<int, std::unique_ptr<Level>> levels_;
  gl::Table instances_;
};

}  // namespace bough::render
