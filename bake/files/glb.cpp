// The only file that sees tinygltf.

#include "bake/files/glb.h"

#include <fmt/core.h>
#include <tiny_gltf.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "bake/float_texture.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/version.h"

namespace bough {
namespace {

std::vector<double> doubles_of(const Vec3& v) { return {v.x, v.y, v.z}; }

template <class T>
int append(std::vector<T>& list, T item) {
  list.push_back(std::move(item));
  return static_cast<int>(list.size()) - 1;
}

std::string as_uri(std::string_view name) {
  std::string uri;
  for (const unsigned char letter : name)
    uri += std::isalnum(letter) != 0 || letter == '.' || letter == '_'
               ? std::string(1, static_cast<char>(letter))
               : fmt::format("%{:02X}", letter);
  return uri;
}

class Writer {
 public:
  Writer(const std::string& name, const Surface& surface, const std::optional<Armature>& armature) {
    model_.asset.version = "2.0";
    model_.asset.generator = fmt::format("Bough {}", version());
    model_.buffers.emplace_back();
    model_.meshes.emplace_back().name = name;
    tinygltf::Node node;
    node.name = name;
    node.mesh = 0;
    if (armature) node.skin = add_skin(*armature, name);
    model_.scenes.emplace_back().nodes = {append(model_.nodes, node)};
    if (armature) model_.scenes.front().nodes.push_back(0);
    model_.defaultScene = 0;

    // Each has vertices of its own, since importers copy all that a primitive can reach.
    std::map<int, std::vector<Index3>> primitives;
    for (std::size_t n = 0; n < surface.triangles.size(); ++n)
      primitives[surface.material_of_triangle[n]].push_back(surface.triangles[n]);
    for (auto& [material, triangles] : primitives) {
      add_primitive(surface, triangles, armature);
      model_.meshes.front().primitives.back().material = static_cast<int>(used_.size());
      used_.push_back(material);
    }
  }

  std::string finish(std::span<const Material> materials) {
    for (const int material : used_) add_material(materials[material]);
    tinygltf::TinyGLTF library;
    library.SetImageWriter(nullptr, nullptr);
    std::ostringstream bytes;
    if (!library.WriteGltfSceneToStream(&model_, bytes, false, true))
      throw RunError("the GLB could not be made");
    return std::move(bytes).str();
  }

 private:
  template <class T>
  int add_view(const std::vector<T>& values, int target = 0) {
    std::vector<unsigned char>& data = model_.buffers.front().data;
    data.resize((data.size() + 3) / 4 * 4);
    tinygltf::BufferView view;
    view.buffer = 0;
    view.byteOffset = data.size();
    view.byteLength = values.size() * sizeof(T);
    view.target = target;
    const auto* first = reinterpret_cast<const unsigned char*>(values.data());
    data.insert(data.end(), first, first + view.byteLength);
    return append(model_.bufferViews, view);
  }

  template <class T>
  int add(const std::vector<T>& values, int type, int target = 0,
          int component = TINYGLTF_COMPONENT_TYPE_FLOAT) {
    tinygltf::Accessor accessor;
    accessor.bufferView = add_view(values, target);
    accessor.componentType = component;
    accessor.type = type;
    accessor.count = values.size();
    return append(model_.accessors, accessor);
  }

  void add_places(const Surface& surface, std::map<std::string, int>& attributes) {
    std::vector<Vec3f> positions;
    std::vector<Vec3f> normals;
    Bounds bounds;
    for (int n = 0; n < surface.vertices(); ++n) {
      bounds.include(positions.emplace_back(to_y_up(surface.positions[n]).as<float>()).as<double>());
      const Vec3 normal = normalized(to_y_up(surface.normals[n].as<double>()));
      normals.push_back(norm(normal) > 0.5 ? normal.as<float>() : Vec3f{0, 1, 0});
    }
    attributes["POSITION"] = add(positions, TINYGLTF_TYPE_VEC3, TINYGLTF_TARGET_ARRAY_BUFFER);
    model_.accessors.back().minValues = doubles_of(bounds.low);
    model_.accessors.back().maxValues = doubles_of(bounds.high);
    attributes["NORMAL"] = add(normals, TINYGLTF_TYPE_VEC3, TINYGLTF_TARGET_ARRAY_BUFFER);
  }

  void add_weights(const std::vector<Binding>& bindings, std::map<std::string, int>& attributes) {
    std::vector<std::array<std::uint16_t, Binding::most>> joints(bindings.size());
    std::vector<Rgba> weights;
    for (const Binding& binding : bindings) {
      std::ranges::copy(binding.carriers, joints[weights.size()].begin());
      weights.push_back(binding.weights);
    }
    attributes["JOINTS_0"] =
        add(joints, TINYGLTF_TYPE_VEC4, TINYGLTF_TARGET_ARRAY_BUFFER, TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT);
    attributes["WEIGHTS_0"] = add(weights, TINYGLTF_TYPE_VEC4, TINYGLTF_TARGET_ARRAY_BUFFER);
  }

  void add_primitive(const Surface& whole, const std::vector<Index3>& triangles,
                     const std::optional<Armature>& armature) {
    std::vector<int> chosen;
    std::vector<int> indices;
    std::vector<int> place(whole.positions.size(), -1);
    for (const Index3& triangle : triangles) {
      for (const int vertex : {triangle.x, triangle.y, triangle.z}) {
        if (place[vertex] < 0) place[vertex] = append(chosen, vertex);
        indices.push_back(place[vertex]);
      }
    }
    const Surface surface = whole.with_vertices(chosen);
    tinygltf::Primitive primitive;
    primitive.mode = TINYGLTF_MODE_TRIANGLES;
    primitive.indices = add(indices, TINYGLTF_TYPE_SCALAR, TINYGLTF_TARGET_ELEMENT_ARRAY_BUFFER,
                            TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT);
    std::map<std::string, int>& attributes = primitive.attributes;
    add_places(surface, attributes);
    for (std::size_t n = 0; n < surface.uv_sets.size(); ++n)
      attributes[fmt::format("TEXCOORD_{}", n)] =
          add(surface.uv_sets[n], TINYGLTF_TYPE_VEC2, TINYGLTF_TARGET_ARRAY_BUFFER);
    for (std::size_t n = 0; n < surface.colour_sets.size(); ++n)
      attributes[fmt::format("COLOR_{}", n)] =
          add(surface.colour_sets[n], TINYGLTF_TYPE_VEC4, TINYGLTF_TARGET_ARRAY_BUFFER);
    if (armature) add_weights(gathered(armature->bindings, chosen), attributes);
    model_.meshes.front().primitives.push_back(std::move(primitive));
  }

  template <class Info>
  void add_texture(const Texture& given, Info& info) {
    const auto [known, is_new] =
        textures_.try_emplace({given.embedded.get(), given.path}, model_.textures.size());
    info.index = known->second;
    info.texCoord = given.uv_set;
    if (!is_new) return;
    tinygltf::Image image;
    image.name = std::filesystem::path(given.path).stem().string();
    if (given.embedded) {
      image.bufferView = add_view(*given.embedded);
      image.mimeType = given.embedded->front() == 0x89 ? "image/png" : "image/jpeg";
    } else {
      image.uri = as_uri(given.path);
    }
    model_.textures.emplace_back().source = append(model_.images, image);
  }

  void add_material(const Material& given) {
    tinygltf::Material material;
    material.name = given.name.empty() ? fmt::format("material{}", model_.materials.size()) : given.name;
    tinygltf::PbrMetallicRoughness& surface = material.pbrMetallicRoughness;
    const auto share = [](float value) { return value > 0 ? min<double>(value, 1) : 0; };
    std::ranges::transform(given.colour, surface.baseColorFactor.begin(), share);
    surface.roughnessFactor = share(given.roughness);
    surface.metallicFactor = share(given.metallic);
    material.doubleSided = given.is_two_sided;
    if (given.is_blended) material.alphaMode = "BLEND";
    if (given.alpha_cutoff > 0) {
      material.alphaMode = "MASK";
      material.alphaCutoff = given.alpha_cutoff;
    }
    for (const Texture& texture : given.textures) {
      if (texture.role == "base_colour") add_texture(texture, surface.baseColorTexture);
      if (texture.role == "roughness") add_texture(texture, surface.metallicRoughnessTexture);
      if (texture.role == "normal") add_texture(texture, material.normalTexture);
      if (texture.role == "occlusion") add_texture(texture, material.occlusionTexture);
      if (texture.role != "emissive") continue;
      add_texture(texture, material.emissiveTexture);
      material.emissiveFactor = {1, 1, 1};
    }
    model_.materials.push_back(std::move(material));
  }

  // The joints are the first nodes, and at rest none is turned.
  int add_skin(const Armature& armature, const std::string& name) {
    tinygltf::Skin skin;
    std::vector<std::array<float, 16>> inverse_binds;
    for (const auto& [own_name, parent, pivot, direction] : armature.joints) {
      tinygltf::Node node;
      node.name = own_name;
      node.translation = doubles_of(to_y_up(parent < 0 ? pivot : pivot - armature.joints[parent].pivot));
      skin.joints.push_back(append(model_.nodes, node));
      if (parent >= 0) model_.nodes[parent].children.push_back(skin.joints.back());
      const auto [x, y, z] = to_y_up(-pivot).as<float>();
      inverse_binds.push_back({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1});
    }
    skin.name = name + "_skeleton";
    skin.skeleton = 0;
    skin.inverseBindMatrices = add(inverse_binds, TINYGLTF_TYPE_MAT4);
    add_loop(armature, name);
    return append(model_.skins, skin);
  }

  // The first frame comes again at the end, where a player loops.
  void add_loop(const Armature& armature, const std::string& name) {
    const std::size_t frames = armature.turns.size();
    std::vector<float> times;
    for (std::size_t n = 0; n <= frames; ++n)
      times.push_back(static_cast<float>(static_cast<double>(n) / armature.rate));
    tinygltf::AnimationSampler sampler;
    sampler.input = add(times, TINYGLTF_TYPE_SCALAR);
    model_.accessors.back().minValues = {0};
    model_.accessors.back().maxValues = {times.back()};

    tinygltf::Animation& animation = model_.animations.emplace_back();
    animation.name = name + "_wind";
    for (int joint = 0; joint < std::ssize(armature.joints); ++joint) {
      const int parent = armature.joints[joint].parent;
      std::vector<Rgba> keys;
      for (std::size_t n = 0; n <= frames; ++n) {
        const std::vector<Quaternion>& turns = armature.turns[n < frames ? n : 0];
        const auto [v, w] = (parent < 0 ? turns[joint] : turns[parent].inverse() * turns[joint]).unit();
        keys.push_back(texel_of(to_y_up(v).as<float>(), static_cast<float>(w)));
      }
      sampler.output = add(keys, TINYGLTF_TYPE_VEC4);
      tinygltf::AnimationChannel& channel = animation.channels.emplace_back();
      channel.sampler = append(animation.samplers, sampler);
      channel.target_node = joint;
      channel.target_path = "rotation";
    }
  }

  tinygltf::Model model_;
  std::vector<int> used_;  // the surface's materials, in the file's order
  std::map<std::pair<const void*, std::string>, int> textures_;
};

// Throws std::out_of_range unless the accessor is of packed floats, and lies within its buffer.
template <class T>
std::vector<T> floats_at(const tinygltf::Model& model, int index) {
  const tinygltf::Accessor& accessor = model.accessors.at(index);
  const tinygltf::BufferView& view = model.bufferViews.at(accessor.bufferView);
  const std::vector<unsigned char>& data = model.buffers.at(view.buffer).data;
  const std::size_t first =
      min(min(view.byteOffset, data.size()) + min(accessor.byteOffset, data.size()), data.size());
  if (accessor.componentType != TINYGLTF_COMPONENT_TYPE_FLOAT || accessor.ByteStride(view) != sizeof(T) ||
      accessor.count < 2 || accessor.count > (data.size() - first) / sizeof(T))
    throw std::out_of_range("accessor");
  std::vector<T> values(accessor.count);
  std::memcpy(values.data(), &data[first], values.size() * sizeof(T));
  return values;
}

void take_loop(const tinygltf::Model& model, Armature& armature) {
  const tinygltf::Animation& animation = model.animations.at(0);
  std::map<std::string, int> keys_by_name;
  for (const tinygltf::AnimationChannel& channel : animation.channels) {
    if (channel.target_path == "rotation")
      keys_by_name[model.nodes.at(channel.target_node).name] = animation.samplers.at(channel.sampler).output;
  }
  const auto times = floats_at<float>(model, animation.samplers.at(0).input);
  if (!(times.back() > 0)) throw std::out_of_range("times");
  armature.rate = static_cast<double>(times.size() - 1) / times.back();
  armature.turns.assign(times.size() - 1, {});
  for (const auto& [name, parent, pivot, direction] : armature.joints) {
    const auto keys = floats_at<Rgba>(model, keys_by_name.at(name));
    for (std::size_t n = 0; n < armature.turns.size(); ++n) {
      std::vector<Quaternion>& turns = armature.turns[n];
      const Quaternion own{to_z_up(rgb_of(keys.at(n)), UpAxis::y), keys[n][3]};
      turns.push_back((parent < 0 ? own : turns[parent] * own).unit());
    }
  }
}

}  // namespace

std::string as_glb(const std::string& name, const Surface& surface, std::span<const Material> materials,
                   const std::optional<Armature>& armature) {
  return Writer(name, surface, armature).finish(materials);
}

void read_loop(const std::filesystem::path& file, Armature& armature) {
  const std::string bytes = read_bytes(file, std::size_t{1} << 30U);
  tinygltf::TinyGLTF library;
  library.SetImageLoader([](auto... /*unused*/) { return true; }, nullptr);
  tinygltf::Model model;
  std::string fault;
  std::string warning;
  library.LoadBinaryFromMemory(&model, &fault, &warning, reinterpret_cast<const unsigned char*>(bytes.data()),
                               static_cast<unsigned>(bytes.size()));
  try {
    take_loop(model, armature);
  } catch (const std::out_of_range&) {
    throw InputError(file.string() + ": it lacks the animation that was baked into it. Bake it again");
  }
}

}  // namespace bough
