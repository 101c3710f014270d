// pose_bake FOLDER poses a bake as `bough view` does, for other engines to be held to. Each line of its input
// is a frame: a step and the mean wind; and for the runtime, the turbulence, and a blast's place, radius and
// speed. It prints the last frame as JSON. Units are SI, with z up.

#include <iostream>
#include <nlohmann/json.hpp>

#include "bake/files/bake_folder.h"
#include "bake/motion/baked_motion.h"
#include "core/units.h"
#include "render/draw/posed_bake.h"
#include "render/gl/context.h"
#include "render/gl/objects.h"
#include "sim/models/runtime.h"

namespace bough::render {
namespace {

struct GameFrame {
  float dt = 0;
  Vec3 wind;
  float turbulence = 0;
  Vec3 blast;
  float blast_radius = 0, blast_speed = 0;
};

std::vector<GameFrame> read_frames() {
  std::vector<GameFrame> frames;
  for (GameFrame own; std::cin >> own.dt >> own.wind.x >> own.wind.y >> own.wind.z >> own.turbulence >>
                      own.blast.x >> own.blast.y >> own.blast.z >> own.blast_radius >> own.blast_speed;)
    frames.push_back(own);
  return frames;
}

// By the header's own wind, as in a game. The viewer would give it the wind of the physics.
void move_by_runtime(std::span<const GameFrame> frames, BakeFrame& last) {
  const Asset& asset = *last.asset;
  RuntimeStand stand(words_in(asset.files.at(asset.runtime_file())));
  BoughWind wind{};
  set_in_runtime(wind.velocity, frames.front().wind);
  bough_settle(stand.get(), &wind);
  for (const GameFrame& frame : frames) {
    set_in_runtime(wind.velocity, frame.wind);
    wind.turbulence = frame.turbulence;
    BoughPush blast{.kind = BOUGH_BLAST, .radius = frame.blast_radius, .strength = frame.blast_speed};
    set_in_runtime(blast.start, frame.blast);
    bough_step(stand.get(), frame.dt, &wind, &blast, 1);
  }
  const auto z_up = [](const float* v) { return to_z_up({v[0], v[1], v[2]}, UpAxis::y); };
  for (std::size_t n = 0; const BoughTransform& bone : stand.pose()) {
    const Quaternion turn{z_up(bone.rotation), bone.rotation[3]};
    last.joints[2 * n] = texel_of(turn.v.as<float>(), bone.rotation[3]);
    last.joints[2 * n + 1] =
        texel_of((z_up(bone.position) - turn(asset.armature.value().joints[n].pivot)).as<float>());
    last.bends[n++] = {bone.bend[0], bone.bend[1], bone.bend[2], 0};
  }
}

BakeFrame last_of(std::span<const GameFrame> frames, const std::shared_ptr<const Asset>& asset) {
  BakedMotion motion(asset);
  double time = 0;
  for (const GameFrame& frame : frames) {
    const std::vector<Vec3f> winds(motion.probes().size(), frame.wind.as<float>());
    time += frame.dt;
    motion.advance({.time = time, .dt = frame.dt, .wind = winds, .weather = frame.wind.as<float>()});
  }
  BakeFrame last{asset, motion.uniforms(), motion.joints(), motion.bends()};
  if (asset->has_runtime()) move_by_runtime(frames, last);
  return last;
}

nlohmann::json vertices_in(const BakeFrame& frame) {
  const gl::HeadlessContext context;
  const gl::Target target{1, 1, 1};
  PosedBake posed(*frame.asset, {});
  posed.pose(frame, {}, {.blend_time = 1});
  gl::finish();
  const std::vector<PosedVertex> vertices = posed.read();
  nlohmann::json json;
  for (std::size_t n = 0; const Vec3& rest : frame.asset->surface.positions) {
    const Vec3f& moved = vertices[n++].place;
    json["rest"].push_back({rest.x, rest.y, rest.z});
    json["moved"].push_back({moved.x, moved.y, moved.z});
  }
  for (const auto& [name, values] : frame.uniforms) json["uniforms"][name] = values;
  return json;
}

}  // namespace
}  // namespace bough::render

int main(int count, char** words) try {
  using namespace bough::render;
  const std::vector<GameFrame> frames = read_frames();
  if (count != 2 || frames.empty()) throw std::invalid_argument("usage: pose_bake FOLDER <FRAMES");
  std::cout << vertices_in(last_of(frames, std::make_shared<const bough::Asset>(bough::read_bake(words[1]))))
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
