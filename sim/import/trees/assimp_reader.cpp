// The only file that sees Assimp.

#include <assimp/DefaultIOSystem.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <assimp/version.h>
#include <fmt/format.h>
#include <assimp/Importer.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "core/table.h"
#include "core/text.h"
#include "sim/import/trees/mesh_scene.h"
#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/tree_format.h"

namespace bough {
namespace {

// Serves the content under a name whose ending picks the importer, and other files from beside it.
class Folder : public Assimp::DefaultIOSystem {
 public:
  Folder(const TreeSource& source, std::string name, std::string_view bytes)
      : source_(source), folder_(source.file().parent_path()), name_(std::move(name)), bytes_(bytes) {}

  bool Exists(const char* file) const override {
    std::error_code ignored;
    return file == name_ || std::filesystem::is_regular_file(folder_ / file, ignored);
  }

  Assimp::IOStream* Open(const char* file, const char* mode) override {
    if (file == name_)
      return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(bytes_.data()), bytes_.size());
    if (!Exists(file)) return nullptr;
    Assimp::IOStream* stream = DefaultIOSystem::Open((folder_ / file).c_str(), mode);
    if (stream != nullptr) source_.note_companion(folder_ / file);
    return stream;
  }

 private:
  const TreeSource& source_;
  std::filesystem::path folder_;
  std::string name_;
  std::string_view bytes_;
};

Vec3 as_vec3(const aiVector3D& vector) { return {vector.x, vector.y, vector.z}; }

Affine as_affine(const aiMatrix4x4& m) {
  return {{{m.a1, m.a2, m.a3}, {m.b1, m.b2, m.b3}, {m.c1, m.c2, m.c3}}, {m.a4, m.b4, m.c4}};
}

TextureMapping mapping_of(const aiMaterial& material, aiTextureType type) {
  int mode = aiTextureMapMode_Wrap;
  material.Get(AI_MATKEY_MAPPINGMODE_U(type, 0), mode);
  aiUVTransform transform;
  material.Get(AI_MATKEY_UVTRANSFORM(type, 0), transform);
  return {.shift = {transform.mTranslation.x, transform.mTranslation.y},
          .scale = {transform.mScaling.x, transform.mScaling.y},
          .is_clamped = mode == aiTextureMapMode_Clamp};
}

Rgba tangent_at(const aiMesh& mesh, unsigned vertex) {
  const aiVector3D& tangent = mesh.mTangents[vertex];
  const double side =
      dot(cross(as_vec3(mesh.mNormals[vertex]), as_vec3(tangent)), as_vec3(mesh.mBitangents[vertex]));
  return {tangent.x, tangent.y, tangent.z, side < 0 ? -1.0F : 1.0F};
}

Surface vertices_of(const aiMesh& mesh) {
  Surface surface;
  surface.positions.resize(mesh.mNumVertices);
  surface.uv_sets.resize(mesh.GetNumUVChannels());
  surface.colour_sets.resize(mesh.GetNumColorChannels());
  if (mesh.HasNormals() && mesh.HasTangentsAndBitangents()) surface.tangents.resize(mesh.mNumVertices);
  surface.pad_attributes();
  for (unsigned n = 0; n < mesh.mNumVertices; ++n) {
    surface.positions[n] = as_vec3(mesh.mVertices[n]);
    if (mesh.HasNormals()) surface.normals[n] = as_vec3(mesh.mNormals[n]).as<float>();
    if (!surface.tangents.empty()) surface.tangents[n] = tangent_at(mesh, n);
    for (unsigned set = 0; mesh.HasTextureCoords(set); ++set)
      surface.uv_sets[set][n] = {mesh.mTextureCoords[set][n].x, 1 - mesh.mTextureCoords[set][n].y};
    for (unsigned set = 0; mesh.HasVertexColors(set); ++set) {
      const aiColor4D& colour = mesh.mColors[set][n];
      surface.colour_sets[set][n] = {colour.r, colour.g, colour.b, colour.a};
    }
  }
  return surface;
}

void add_loose_parts(const aiMesh& mesh, LooseParts& loose) {
  for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
    const std::span corners(face.mIndices, face.mNumIndices);
    if (corners.empty() || corners.size() > 2 || std::ranges::max(corners) >= mesh.mNumVertices) continue;
    for (const unsigned corner : corners)
      (corners.size() == 1 ? loose.points : loose.edges).push_back(as_vec3(mesh.mVertices[corner]));
  }
}

// Exporters write takes in which every key is the same.
bool moves(const aiAnimation* animation) {
  const auto varies = [](const auto* keys, unsigned count) {
    return std::ranges::any_of(std::span(keys, count), [&](const auto& key) {
      const auto& [own, first] = std::pair(key.mValue, keys->mValue);
      return !is_same_key(own.x, first.x) || !is_same_key(own.y, first.y) || !is_same_key(own.z, first.z);
    });
  };
  return std::ranges::any_of(std::span(animation->mChannels, animation->mNumChannels),
                             [&](const aiNodeAnim* own) {
                               return varies(own->mPositionKeys, own->mNumPositionKeys) ||
                                      varies(own->mRotationKeys, own->mNumRotationKeys) ||
                                      varies(own->mScalingKeys, own->mNumScalingKeys);
                             });
}

// `unit` is the file's, in m.
nlohmann::json camera_in_gltf(const aiCamera& camera, double unit) {
  const double aspect = camera.mAspect > 0 ? camera.mAspect : 1;
  const double near = max(unit * camera.mClipPlaneNear, 1e-3);
  // From 5.3 on, Assimp gives half of the angle.
  const bool is_half = std::pair(aiGetVersionMajor(), aiGetVersionMinor()) >= std::pair(5U, 3U);
  const double across = clamp(std::abs(camera.mHorizontalFOV) * (is_half ? 1 : 0.5), 1e-3, 1.5);
  return {{"type", "perspective"},
          {"perspective",
           {{"aspectRatio", aspect},
            {"yfov", 2 * std::atan(std::tan(across) / aspect)},
            {"znear", near},
            {"zfar", max(unit * camera.mClipPlaneFar, 2 * near)}}}};
}

// glTF has no area lights, so those become points.
nlohmann::json light_in_gltf(const aiLight& light) {
  const aiColor3D& colour = light.mColorDiffuse;
  const float intensity = std::max({colour.r, colour.g, colour.b, 1e-6F});
  const auto share = [&](float part) { return max(part / intensity, 0.0F); };
  nlohmann::json json{{"type", light.mType == aiLightSource_DIRECTIONAL ? "directional" : "point"},
                      {"color", {share(colour.r), share(colour.g), share(colour.b)}},
                      {"intensity", intensity}};
  if (light.mType != aiLightSource_SPOT) return json;
  const double outer = clamp(light.mAngleOuterCone / 2.0, 1e-3, pi / 2);
  json.update({{"type", "spot"},
               {"spot",
                {{"innerConeAngle", clamp(light.mAngleInnerCone / 2.0, 0.0, 0.999 * outer)},
                 {"outerConeAngle", outer}}}});
  return json;
}

// Of two types with one role, the first wins.
constexpr auto texture_roles =
    std::to_array<std::pair<aiTextureType, std::string_view>>({{aiTextureType_BASE_COLOR, "base_colour"},
                                                               {aiTextureType_DIFFUSE, "base_colour"},
                                                               {aiTextureType_OPACITY, "opacity"},
                                                               {aiTextureType_NORMALS, "normal"},
                                                               {aiTextureType_HEIGHT, "height"},
                                                               {aiTextureType_DIFFUSE_ROUGHNESS, "roughness"},
                                                               {aiTextureType_METALNESS, "metallic"},
                                                               {aiTextureType_SPECULAR, "specular"},
                                                               {aiTextureType_SHININESS, "gloss"},
                                                               {aiTextureType_AMBIENT_OCCLUSION, "occlusion"},
                                                               {aiTextureType_LIGHTMAP, "occlusion"},
                                                               {aiTextureType_EMISSIVE, "emissive"}});

class Converter {
 public:
  Converter(const TreeSource& source, const aiScene& scene) : source_(source), scene_(scene) {}

  MeshModel convert() && {
    read_axes();
    for (const aiMaterial* material : std::span(scene_.mMaterials, scene_.mNumMaterials))
      add_material(*material);
    list_nodes();
    for (const aiMesh* mesh : std::span(scene_.mMeshes, scene_.mNumMeshes)) add_mesh(*mesh);
    add_devices();
    MeshOutline& outline = read_.outline;
    note_count(outline.cannot_be_kept,
               std::ranges::count_if(std::span(scene_.mAnimations, scene_.mNumAnimations), moves),
               "an animation", "animations");
    note_count(outline.cannot_be_kept, blend_shapes_, "a blend shape", "blend shapes");
    MeshModel model = flattened(source_, std::move(read_));
    model.unit = unit_.value_or(1);
    model.up = up_;
    return model;
  }

 private:
  template <class Value>
  std::optional<Value> stated(const char* key) const {
    Value value{};
    return scene_.mMetaData != nullptr && scene_.mMetaData->Get(key, value) ? std::optional(value)
                                                                            : std::nullopt;
  }

  // Only FBX has these. It counts its unit in centimetres.
  void read_axes() {
    const std::optional<double> scale = stated<float>("UnitScaleFactor");
    if (const double unit = scale.value_or(stated<double>("UnitScaleFactor").value_or(0)); unit > 0) {
      unit_ = unit / 100;
    }
    if (const int axis = stated<int>("UpAxis").value_or(-1); axis >= 0 && axis < 3) {
      const auto first = stated<int>("UpAxisSign") == -1 ? UpAxis::minus_x : UpAxis::x;
      up_ = static_cast<UpAxis>(static_cast<int>(first) + axis);
    }
  }

  Texture texture_at(const aiString& path) {
    const auto [image, index] = scene_.GetEmbeddedTextureAndIndex(path.C_Str());
    // An image with a height is raw texels, which none of our formats holds.
    if (image == nullptr || image->mHeight > 0) return {.path = texture_path(source_, path.C_Str())};
    auto& bytes = images_[index];
    const auto* first = reinterpret_cast<const std::uint8_t*>(image->pcData);
    if (!bytes) bytes = std::make_shared<const std::vector<std::uint8_t>>(first, first + image->mWidth);
    return {.path = fmt::format("image{}.{}", index, printable(image->achFormatHint)), .embedded = bytes};
  }

  void add_material(const aiMaterial& given) {
    Material& material = read_.materials.emplace_back(Material{printable(given.GetName().C_Str())});
    aiColor4D colour(1, 1, 1, 1);
    if (given.Get(AI_MATKEY_BASE_COLOR, colour) != AI_SUCCESS) given.Get(AI_MATKEY_COLOR_DIFFUSE, colour);
    material.colour = {colour.r, colour.g, colour.b, colour.a};
    given.Get(AI_MATKEY_OPACITY, material.colour[3]);
    given.Get(AI_MATKEY_ROUGHNESS_FACTOR, material.roughness);
    given.Get(AI_MATKEY_METALLIC_FACTOR, material.metallic);
    int two_sided = 0;
    given.Get(AI_MATKEY_TWOSIDED, two_sided);
    material.is_two_sided = two_sided != 0;
    if (aiColor3D glow; given.Get(AI_MATKEY_COLOR_EMISSIVE, glow) == AI_SUCCESS && !glow.IsBlack()) {
      const auto share = [](float value) { return value > 0 ? min(value, 1.0F) : 0; };
      material.gltf =
          nlohmann::json{{"emissiveFactor", {share(glow.r), share(glow.g), share(glow.b)}}}.dump();
    }
    for (const auto& [type, role] : texture_roles) {
      aiString path;
      unsigned uv_set = 0;
      if (std::ranges::count(material.textures, role, &Texture::role) > 0 ||
          given.GetTexture(type, 0, &path, nullptr, &uv_set) != AI_SUCCESS)
        continue;
      Texture& texture = material.textures.emplace_back(texture_at(path));
      texture.role = role;
      texture.uv_set = static_cast<int>(uv_set);
      texture.gltf = mapping_of(given, type).in_gltf();
    }
  }

  void list_nodes() {
    struct Visit {
      const aiNode* node;
      int parent;
      Affine world;
    };
    // Later versions of Assimp put an FBX file's unit and axes into its root, which has no transform of its
    // own.
    std::vector<Visit> pending{
        {scene_.mRootNode, -1, unit_ ? Affine() : as_affine(scene_.mRootNode->mTransformation)}};
    while (!pending.empty()) {
      auto [node, parent, world] = pending.back();
      pending.pop_back();
      const std::string_view name = node->mName.C_Str();
      // Assimp spells out an FBX object's pivots as nodes of their own.
      if (name.find("$AssimpFbx$") == std::string_view::npos || node->mNumMeshes > 0 || parent < 0) {
        MeshScene::Node& added = read_.nodes.emplace_back(MeshScene::Node{{printable(name), parent}, world});
        parent = static_cast<int>(read_.nodes.size()) - 1;
        if (node->mNumMeshes == 0) empty_nodes_.emplace(name, parent);
        // Each mesh has a skin of its own.
        LooseParts loose;
        for (const unsigned mesh : std::span(node->mMeshes, node->mNumMeshes)) {
          if ((scene_.mMeshes[mesh]->mPrimitiveTypes & ~(aiPrimitiveType_POINT | aiPrimitiveType_LINE)) != 0)
            added.uses.push_back({static_cast<int>(mesh), static_cast<int>(mesh)});
          add_loose_parts(*scene_.mMeshes[mesh], loose);
        }
        added.loose = std::make_shared<const LooseParts>(std::move(loose));
      }
      for (unsigned child = node->mNumChildren; child-- > 0;) {
        const aiNode* next = node->mChildren[child];
        pending.push_back({next, parent, world * as_affine(next->mTransformation)});
      }
    }
  }

  // A device of glTF faces along its -z.
  void add_device(const aiString& name, const char* kind, const nlohmann::json& device, const Vec3& ahead) {
    const auto found = empty_nodes_.find(name.C_Str());
    if (found == empty_nodes_.end()) return;
    MeshScene::Node& node = read_.nodes[found->second];
    node.object.gltf = nlohmann::json{{kind, device}}.dump();
    const Vec3 up = std::abs(ahead.y) < 0.5 ? Vec3{0, 1, 0} : Vec3{0, 0, -1};
    node.world.linear = node.world.linear * transpose(Mat3{cross(ahead, up), up, -ahead});
  }

  // In FBX, cameras face along +x and lights along -y.
  void add_devices() {
    std::size_t unknown = 0;
    for (const aiCamera* camera : std::span(scene_.mCameras, scene_.mNumCameras)) {
      // Assimp's default, where the file gives only a lens.
      if (camera->mHorizontalFOV < radians(1.01)) {
        ++unknown;
      } else {
        add_device(camera->mName, "camera", camera_in_gltf(*camera, unit_.value_or(1)), {1, 0, 0});
      }
    }
    note_count(read_.outline.cannot_be_kept, unknown, "a camera that states no field of view",
               "cameras that state no field of view");
    for (const aiLight* light : std::span(scene_.mLights, scene_.mNumLights))
      add_device(light->mName, "light", light_in_gltf(*light), {0, -1, 0});
  }

  // Assimp knows bones by name.
  void add_skin(const aiMesh& mesh, std::vector<Binding>& bindings) {
    std::vector<MeshScene::Joint>& joints = read_.skins.emplace_back();
    if (mesh.HasBones()) bindings.resize(mesh.mNumVertices);
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
      const std::string name = bone->mName.C_Str();
      const auto found = empty_nodes_.find(name);
      if (found == empty_nodes_.end()) continue;
      if (empty_nodes_.count(name) > 1)
        source_.refuse(
            fmt::format("two bones are called {}; give each its own name", in_quotes(printable(name))));
      for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
        if (weight.mVertexId < mesh.mNumVertices && std::isfinite(weight.mWeight))
          bindings[weight.mVertexId].add(static_cast<int>(joints.size()), weight.mWeight);
      }
      joints.push_back({found->second, as_affine(bone->mOffsetMatrix)});
    }
  }

  void add_mesh(const aiMesh& mesh) {
    auto& [surface, material, skin] = read_.primitives.emplace_back(MeshScene::Primitive{vertices_of(mesh)});
    const Material& given = read_.materials.at(mesh.mMaterialIndex);
    if (given.name != AI_DEFAULT_MATERIAL_NAME || !given.textures.empty())
      material = static_cast<int>(mesh.mMaterialIndex);
    add_skin(mesh, skin);
    blend_shapes_ += mesh.mNumAnimMeshes;
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      const Vector3<unsigned> corners{face.mIndices[0], face.mIndices[1], face.mIndices[2]};
      if (std::max({corners.x, corners.y, corners.z}) >= mesh.mNumVertices)
        source_.refuse("a face names a vertex that the mesh does not have; export it again");
      surface.triangles.push_back(corners.as<int>());
    }
  }

  const TreeSource& source_;
  const aiScene& scene_;
  MeshScene read_;
  std::optional<double> unit_;  // m, if the file states it
  UpAxis up_ = UpAxis::y;
  std::size_t blend_shapes_ = 0;
  std::multimap<std::string, int> empty_nodes_;
  std::map<int, std::shared_ptr<const std::vector<std::uint8_t>>> images_;
};

MeshModel read_here(const TreeSource& source, std::string_view bytes, std::string_view ending) {
  std::string name = fmt::format("{}.{}", source.file().stem().string(), ending);
  std::ranges::replace(name, '\\', '_');
  Assimp::Importer importer;
  importer.SetIOHandler(new Folder(source, name, bytes));  // which then owns it
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene = importer.ReadFile(name, aiProcess_Triangulate);
  if (scene == nullptr || scene->mRootNode == nullptr) {
    source.refuse(
        fmt::format("the mesh cannot be read ({}); export it again, and keep it with the files that it names",
                    printable(std::string_view(importer.GetErrorString()).substr(0, 300))));
  }
  return Converter(source, *scene).convert();
}

}  // namespace

// Assimp recurses on a file's nesting and trusts some of its counts, so a damaged file can bring it down.
MeshModel read_with_assimp(const TreeSource& source, std::string_view bytes, std::string_view ending) {
  require_survivable(source, [&] { read_here(source, bytes, ending); });
  return read_here(source, bytes, ending);
}

}  // namespace bough
