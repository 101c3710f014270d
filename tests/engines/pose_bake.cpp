// pose_bake FOLDER poses a bake as `bough view` does, for other engines to be held to. Each line of its input
// is a frame: a step (s), and a wind with no gusts (m/s). It prints the last frame as JSON, in m with z up.

#include <iostream>
#include <nlohmann/json.hpp>

#include "bake/files/bake_folder.h"
#include "bake/motion/baked_motion.h"
#include "render/draw/posed_bake.h"
#include "render/gl/context.h"
#include "render/gl/objects.h"

namespace bough::render {
namespace {

nlohmann::json last_frame_of(const char* folder) {
  const auto asset = std::make_shared<const Asset>(read_bake(folder));
  BakedMotion motion(asset);
  double time = 0;
  double dt = 0;
  for (Vec3f wind; std::cin >> dt >> wind.x >> wind.y >> wind.z;) {
    const std::vector<Vec3f> winds(motion.probes().size(), wind);
    time += dt;
    motion.advance({.time = time, .dt = dt, .wind = winds, .weather = wind});
  }

  const gl::HeadlessContext context;
  const gl::Target target{1, 1, 1};
  PosedBake posed(*asset, {});
  posed.pose({asset, motion.uniforms(), motion.joints()}, {}, {.blend_time = 1});
  gl::finish();
  const std::vector<PosedVertex> vertices = posed.read();
  nlohmann::json json;
  for (std::size_t n = 0; n < asset->surface.positions.size(); ++n) {
    const Vec3& rest = asset->surface.positions[n];
    json["rest"].push_back({rest.x, rest.y, rest.z});
    json["moved"].push_back({vertices[n].place.x, vertices[n].place.y, vertices[n].place.z});
  }
  for (const auto& [name, values] : motion.uniforms()) json["uniforms"][name] = values;
  return json;
}

}  // namespace
}  // namespace bough::render

int main(int count, char** words) try {
  if (count != 2) throw std::invalid_argument("usage: pose_bake FOLDER <FRAMES");
  std::cout << bough::render::last_frame_of(words[1]) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
