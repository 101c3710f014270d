// pose_bake FOLDER [EVERY] poses a bake as `bough view` does, for other engines to be held to. Each line of
// its input is a frame: a step and the mean wind; for the runtime, the turbulence, and a blast's place,
// radius and speed; and for modal's probes, a gust. It prints the mesh as JSON, with its pose in the last
// frame and in those that are EVERY frames apart up to it. Units are SI, with z up.

#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>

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
  Vec3 gust;
};

std::vector<GameFrame> read_frames() {
  std::vector<GameFrame> frames;
  for (GameFrame own; std::cin >> own.dt >> own.wind.x >> own.wind.y >> own.wind.z >> own.turbulence >>
                      own.blast.x >> own.blast.y >> own.blast.z >> own.blast_radius >> own.blast_speed >>
                      own.gust.x >> own.gust.y >> own.gust.z;)
    frames.push_back(own);
  return frames;
}

// A game's copy of a bake.
class Game {
 public:
  Game(const std::shared_ptr<const Asset>& asset, const Vec3& first_wind) : asset_(asset), motion_(asset) {
    if (!asset->has_runtime()) return;
    set_in_runtime(wind_.velocity, first_wind);
    bough_settle(stand_.emplace(words_in(asset->files.at(asset->runtime_file()))).get(), &wind_);
  }

  void advance(const GameFrame& frame) {
    const std::vector<Vec3f> winds(motion_.probes().size(), (frame.wind + frame.gust).as<float>());
    time_ += frame.dt;
    motion_.advance({.time = time_, .dt = frame.dt, .wind = winds, .weather = frame.wind.as<float>()});
    if (!stand_) return;
    set_in_runtime(wind_.velocity, frame.wind);
    wind_.turbulence = frame.turbulence;
    BoughPush blast{.kind = BOUGH_BLAST, .radius = frame.blast_radius, .strength = frame.blast_speed};
    set_in_runtime(blast.start, frame.blast);
    bough_step(stand_->get(), frame.dt, &wind_, &blast, 1);
  }

  BakeFrame frame() {
    BakeFrame now{asset_, motion_.uniforms(), motion_.joints(), motion_.bends()};
    if (!stand_) return now;
    const auto z_up = [](const float* v) { return to_z_up({v[0], v[1], v[2]}, UpAxis::y); };
    for (std::size_t n = 0; const BoughTransform& bone : stand_->pose()) {
      const Quaternion turn{z_up(bone.rotation), bone.rotation[3]};
      now.joints[2 * n] = texel_of(turn.v.as<float>(), bone.rotation[3]);
      now.joints[2 * n + 1] =
          texel_of((z_up(bone.position) - turn(asset_->armature.value().joints[n].pivot)).as<float>());
      now.bends[n++] = {bone.bend[0], bone.bend[1], bone.bend[2], 0};
    }
    return now;
  }

 private:
  std::shared_ptr<const Asset> asset_;
  BakedMotion motion_;
  double time_ = 0;
  // It is moved by the header's own wind. The viewer would give it the wind of the physics.
  std::optional<RuntimeStand> stand_;
  BoughWind wind_{};
};

nlohmann::json vertices_in(const BakeFrame& frame, PosedBake& posed) {
  posed.pose(frame, {}, {.blend_time = 1});
  gl::finish();
  const std::vector<PosedVertex> vertices = posed.read();
  nlohmann::json json;
  for (const PosedVertex& vertex : std::span(vertices).first(frame.asset->surface.positions.size()))
    json["moved"].push_back({vertex.place.x, vertex.place.y, vertex.place.z});
  for (const auto& [name, values] : frame.uniforms) json["uniforms"][name] = values;
  return json;
}

nlohmann::json played(const std::shared_ptr<const Asset>& asset, std::span<const GameFrame> frames,
                      std::size_t every) {
  const gl::HeadlessContext context;
  const gl::Target target{1, 1, 1};
  PosedBake posed(*asset, {});
  Game game(asset, frames.front().wind);
  nlohmann::json json;
  for (const Vec3& rest : asset->surface.positions) json["rest"].push_back({rest.x, rest.y, rest.z});
  for (const auto& [a, b, c] : asset->surface.triangles) json["triangles"].push_back({a, b, c});
  for (std::size_t n = 0; n < frames.size(); ++n) {
    game.advance(frames[n]);
    if ((frames.size() - 1 - n) % every == 0) json["poses"].push_back(vertices_in(game.frame(), posed));
  }
  return json;
}

}  // namespace
}  // namespace bough::render

int main(int count, char** words) try {
  using namespace bough::render;
  const std::vector<GameFrame> frames = read_frames();
  const std::size_t every = count == 3 ? std::stoul(words[2]) : frames.size();
  if (count < 2 || count > 3 || frames.empty() || every == 0)
    throw std::invalid_argument("usage: pose_bake FOLDER [EVERY] <FRAMES");
  std::cout << played(std::make_shared<const bough::Asset>(bough::read_bake(words[1])), frames, every)
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
