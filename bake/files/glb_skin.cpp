// Writes an armature into a GLB, and reads its loop back.

#include "bake/files/glb_skin.h"

#include "bake/files/glb.h"
#include "bake/float_texture.h"
#include "core/error.h"
#include "sim/import/trees/gltf_file.h"

namespace bough {
namespace {

constexpr Vec3 along_a_bone{1, 0, 0};

// Unreal's Dynamic Wind takes a bone's +X for its branch. Its importer swaps y and z, and so leaves +X alone.
// Each bone has its parent's roll.
std::vector<Quaternion> rest_turns(const Armature& armature) {
  std::vector<Quaternion> turns;
  turns.reserve(armature.joints.size());
  for (const Armature::Joint& joint : armature.joints) {
    const Quaternion above = joint.parent < 0 ? Quaternion() : turns[joint.parent];
    turns.push_back((Quaternion::between(above(along_a_bone), normalized(joint.direction)) * above).unit());
  }
  return turns;
}

Rgba as_key(const Quaternion& turn) {
  return texel_of(to_y_up(turn.v).as<float>(), static_cast<float>(turn.w));
}
Quaternion from_key(const Rgba& key) { return Quaternion{to_z_up(rgb_of(key), UpAxis::y), key[3]}.unit(); }

std::array<float, 16> inverse_bind(const Quaternion& rest, const Vec3& pivot) {
  const Quaternion back{to_y_up(-rest.v), rest.w};
  const auto [a, b, c] = back({1, 0, 0}).as<float>();
  const auto [d, e, f] = back({0, 1, 0}).as<float>();
  const auto [g, h, i] = back({0, 0, 1}).as<float>();
  const auto [x, y, z] = back(to_y_up(-pivot)).as<float>();
  return {a, b, c, 0, d, e, f, 0, g, h, i, 0, x, y, z, 1};
}

// The first frame comes again at the end, where a player loops.
void add_loop(const Armature& armature, std::span<const Quaternion> rest, const std::string& name,
              GlbDocument& document) {
  const std::size_t frames = armature.turns.size();
  std::vector<float> times(frames + 1);
  for (std::size_t n = 0; n <= frames; ++n)
    times[n] = static_cast<float>(static_cast<double>(n) / armature.rate);
  const int input = document.add_accessor(times, 1);
  document.json["accessors"].back().update({{"min", {0}}, {"max", {times.back()}}});

  nlohmann::json animation{{"name", name + "_wind"}};
  std::vector<Rgba> keys(frames + 1);
  for (int joint = 0; joint < std::ssize(armature.joints); ++joint) {
    const int parent = armature.joints[joint].parent;
    const Quaternion into_parent = parent < 0 ? Quaternion() : rest[parent].inverse();
    const Quaternion own_rest = (into_parent * rest[joint]).unit();
    for (std::size_t n = 0; n <= frames; ++n) {
      const std::vector<Quaternion>& turns = armature.turns[n < frames ? n : 0];
      const Quaternion bend = parent < 0 ? turns[joint] : turns[parent].inverse() * turns[joint];
      // The sign is settled on the small turn, so that no key is the negative of its neighbour.
      keys[n] = as_key(own_rest * (rest[joint].inverse() * bend * rest[joint]).unit());
    }
    animation["samplers"].push_back(
        {{"input", input}, {"output", document.add_accessor(keys, 4)}, {"interpolation", "LINEAR"}});
    animation["channels"].push_back(
        {{"sampler", joint}, {"target", {{"node", joint}, {"path", "rotation"}}}});
  }
  document.add("animations", std::move(animation));
}

// Throws std::out_of_range, or what the JSON library does, if it is not there.
void take_loop(GltfFile& file, Armature& armature) {
  const nlohmann::json& animation = file.json().at("animations").at(0);
  std::map<std::string, std::pair<Rgba, nlohmann::json>>
      tracks;  // a bone's rest, and the accessor of its keys
  for (const nlohmann::json& channel : animation.at("channels")) {
    if (channel.at("target").at("path") != "rotation") continue;
    const nlohmann::json& node = file.item("nodes", channel.at("target").at("node"));
    tracks[node.at("name")] = {node.value("rotation", Rgba{0, 0, 0, 1}),
                               animation.at("samplers").at(file.whole(channel.at("sampler"))).at("output")};
  }
  const std::vector<float> times = file.accessor(animation.at("samplers").at(0).at("input")).numbers;
  if (times.size() < 2 || !(times.back() > 0)) throw std::out_of_range("times");
  armature.rate = static_cast<double>(times.size() - 1) / times.back();
  armature.turns.assign(times.size() - 1, {});
  std::vector<Quaternion> rest;
  rest.reserve(armature.joints.size());
  for (auto& [name, parent, pivot, direction] : armature.joints) {
    const auto& [own_rest, accessor] = tracks.at(name);
    const Quaternion above = parent < 0 ? Quaternion() : rest[parent];
    direction = rest.emplace_back(above * from_key(own_rest))(along_a_bone);
    const GltfValues keys = file.accessor(accessor);
    if (keys.width != 4 || keys.count() < times.size()) throw std::out_of_range("keys");
    for (std::size_t n = 0; n < armature.turns.size(); ++n) {
      std::vector<Quaternion>& turns = armature.turns[n];
      const Quaternion bend = above * from_key(keys.row<4>(n)) * rest.back().inverse();
      turns.push_back((parent < 0 ? bend : turns[parent] * bend).unit());
    }
  }
}

}  // namespace

std::vector<int> add_skin(const Armature& armature, const std::string& name, GlbDocument& document) {
  const std::vector<Quaternion> rest = rest_turns(armature);
  nlohmann::json skin{{"name", name + "_skeleton"}};
  std::vector<int> roots;
  std::vector<std::array<float, 16>> inverse_binds;
  inverse_binds.reserve(rest.size());
  for (const auto& [own_name, parent, pivot, direction] : armature.joints) {
    const Quaternion& own = rest[inverse_binds.size()];
    const Quaternion into_parent = parent < 0 ? Quaternion() : rest[parent].inverse();
    const Vec3 offset = parent < 0 ? pivot : pivot - armature.joints[parent].pivot;
    const int node = document.add("nodes", {{"name", own_name},
                                            {"translation", gltf_vector(to_y_up(into_parent(offset)))},
                                            {"rotation", as_key((into_parent * own).unit())}});
    skin["joints"].push_back(node);
    if (parent >= 0) document.json["nodes"][parent]["children"].push_back(node);
    if (parent < 0) roots.push_back(node);
    inverse_binds.push_back(inverse_bind(own, pivot));
  }
  if (roots.size() == 1) skin["skeleton"] = roots.front();
  skin["inverseBindMatrices"] = document.add_accessor(inverse_binds, 16);
  document.add("skins", std::move(skin));
  add_loop(armature, rest, name, document);
  return roots;
}

void read_loop(const std::filesystem::path& file, Armature& armature) {
  const auto fault = [&] {
    return InputError(file.string() + ": it lacks the animation that was baked into it. Bake it again");
  };
  TreeSource source(file, {});
  GltfFile gltf(source);
  try {
    take_loop(gltf, armature);
  } catch (const std::out_of_range&) {
    throw fault();
  } catch (const nlohmann::json::exception&) {
    throw fault();
  }
}

}  // namespace bough
