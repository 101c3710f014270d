#pragma once

// Many copies of a plant, drawn from one geometry for each level of detail.

#include <functional>

#include "render/draw/paints.h"
#include "render/draw/shot.h"

namespace bough::render {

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
  float chance = 0, number = 0, unused = 0;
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
    std::size_t triangles;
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
