#pragma once

#include "render/draw/detail.h"
#include "render/draw/staging.h"

namespace bough::render {

// A terrain's surface on the stage.
struct LandMesh {
  struct Vertex {
    Vec3f place, normal;
    float is_solid = 0;
  };

  std::vector<Vertex> vertices;
  std::vector<Index3> triangles;
};

// The ground is finest round the trees, and reaches to the horizon. The site must have a terrain.
LandMesh land_mesh(const Site& site, const Staging& staging, const Detail& detail);

}  // namespace bough::render
