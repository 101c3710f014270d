// The only file that sees Assimp.

#include "sim/import/trees/assimp_reader.h"

#include <assimp/DefaultIOSystem.h>
#include <assimp/GltfMaterial.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <map>
#include <set>

#include "core/mat3.h"
#include "core/text.h"
#include "core/words.h"
#include "sim/import/trees/mesh_trees.h"
#include "sim/import/trees/tree_format.h"

namespace bough {
namespace {

using Matrix = aiMatrix4x4t<double>;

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
Mat3 linear_part(const Matrix& m) { return {{m.a1, m.a2, m.a3}, {m.b1, m.b2, m.b3}, {m.c1, m.c2, m.c3}}; }
Vec3 origin_of(const Matrix& m) { return {m.a4, m.b4, m.c4}; }
double determinant(const Mat3& m) { return dot(m.x, cross(m.y, m.z)); }

// By the inverse transpose, less its scale.
Vec3 turned_normal(const Mat3& m, const Vec3& normal) {
  const Mat3 cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  return normalized(determinant(m) * (cofactors * normal));
}

// Game assets carry coarser copies and collision hulls in the same file.
bool is_stand_in(std::string_view node) {
  const std::string name = lower_case(node);
  for (const std::string_view prefix : {"ucx_", "ubx_", "usp_", "ucp_"}) {
    if (name.starts_with(prefix)) return true;
  }
  const std::size_t last = name.find_last_not_of("0123456789");
  if (last == std::string::npos || name.find_first_not_of('0', last + 1) == std::string::npos) return false;
  Words words = words_of(node);
  std::erase_if(words, [](const std::string& word) { return word.front() <= '9'; });
  return !words.empty() && words.back() == "lod";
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
    list_bones();
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      for (const aiMesh* mesh : nodes_[node].meshes) add_mesh(*mesh, node);
    }
    doubt_precision();
    return std::move(model_);
  }

 private:
  struct Node {
    std::string name;
    Matrix world;
    std::vector<const aiMesh*> meshes;
    int bone = -1;
  };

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
      model_.unit = unit / 100;
      states_axes_ = true;
    }
    if (const int axis = stated<int>("UpAxis").value_or(-1); axis >= 0 && axis < 3) {
      const auto first = stated<int>("UpAxisSign") == -1 ? UpAxis::minus_x : UpAxis::x;
      model_.up = static_cast<UpAxis>(static_cast<int>(first) + axis);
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
    Material& material = model_.surface.materials.emplace_back(Material{printable(given.GetName().C_Str())});
    aiColor4D colour(1, 1, 1, 1);
    if (given.Get(AI_MATKEY_BASE_COLOR, colour) != AI_SUCCESS) given.Get(AI_MATKEY_COLOR_DIFFUSE, colour);
    material.colour = {colour.r, colour.g, colour.b, colour.a};
    given.Get(AI_MATKEY_OPACITY, material.colour[3]);
    given.Get(AI_MATKEY_ROUGHNESS_FACTOR, material.roughness);
    given.Get(AI_MATKEY_METALLIC_FACTOR, material.metallic);
    int two_sided = 0;
    given.Get(AI_MATKEY_TWOSIDED, two_sided);
    material.is_two_sided = two_sided != 0;
    aiString alpha_mode;
    given.Get(AI_MATKEY_GLTF_ALPHAMODE, alpha_mode);
    material.is_blended = alpha_mode == aiString("BLEND");
    if (alpha_mode == aiString("MASK")) given.Get(AI_MATKEY_GLTF_ALPHACUTOFF, material.alpha_cutoff);
    for (const auto& [type, role] : texture_roles) {
      aiString path;
      unsigned uv_set = 0;
      if (std::ranges::count(material.textures, role, &Texture::role) > 0 ||
          given.GetTexture(type, 0, &path, nullptr, &uv_set) != AI_SUCCESS)
        continue;
      Texture& texture = material.textures.emplace_back(texture_at(path));
      texture.role = role;
      texture.uv_set = static_cast<int>(uv_set);
    }
  }

  void list_nodes() {
    struct Visit {
      const aiNode* node;
      int parent;
      Matrix world;
    };
    // Later versions of Assimp put an FBX file's unit and axes into its root, which has no transform of its
    // own.
    std::vector<Visit> pending{
        {scene_.mRootNode, -1,
         states_axes_ ? Matrix() : static_cast<Matrix>(scene_.mRootNode->mTransformation)}};
    while (!pending.empty()) {
      auto [node, parent, world] = pending.back();
      pending.pop_back();
      const std::string_view name = node->mName.C_Str();
      // Assimp spells out an FBX object's pivots as nodes of their own.
      if (name.find("$AssimpFbx$") == std::string_view::npos || node->mNumMeshes > 0) {
        model_.nodes.push_back({.parent = parent, .name = printable(name)});
        parent = static_cast<int>(nodes_.size());
        Node& added = nodes_.emplace_back(Node{std::string(name), world});
        for (const unsigned mesh : std::span(node->mMeshes, node->mNumMeshes))
          added.meshes.push_back(scene_.mMeshes[mesh]);
      }
      for (unsigned child = node->mNumChildren; child-- > 0;) {
        const aiNode* next = node->mChildren[child];
        pending.push_back({next, parent, world * static_cast<Matrix>(next->mTransformation)});
      }
    }
    drop_stand_ins();
    check_size();
  }

  // A file that holds nothing else is a coarse copy on purpose.
  void drop_stand_ins() {
    std::vector<bool> is_dropped;
    int dropped = 0;
    bool leaves_any = false;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      const int parent = model_.nodes[node].parent;
      is_dropped.push_back(is_stand_in(nodes_[node].name) || (parent >= 0 && is_dropped[parent]));
      if (nodes_[node].meshes.empty()) continue;
      if (is_dropped.back()) ++dropped;
      leaves_any = leaves_any || !is_dropped.back();
    }
    if (dropped == 0 || !leaves_any) return;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (is_dropped[node]) nodes_[node].meshes.clear();
    }
    model_.repairs.push_back(
        {"stand_ins", dropped,
         fmt::format("left out lower levels of detail and collision shapes ({} in the file)", dropped)});
  }

  void check_size() const {
    double triangles = 0;
    double vertices = 0;
    for (const Node& node : nodes_) {
      for (const aiMesh* mesh : node.meshes) {
        triangles += mesh->mNumFaces;
        vertices += mesh->mNumVertices;
      }
    }
    require_mesh_within_limits(source_, triangles, vertices);
  }

  // Assimp knows bones by name. Every empty node under one is a bone too, though it may have no skin.
  void list_bones() {
    std::set<std::string, std::less<>> names;
    for (const Node& node : nodes_) {
      for (const aiMesh* mesh : node.meshes) {
        for (const aiBone* bone : std::span(mesh->mBones, mesh->mNumBones))
          names.emplace(bone->mName.C_Str());
      }
    }
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      Node& node = nodes_[index];
      const int above = model_.nodes[index].parent;
      const int parent = above < 0 ? -1 : nodes_[above].bone;
      const bool is_named = names.contains(node.name);
      if (!node.meshes.empty() || (!is_named && parent < 0)) continue;
      if (is_named && !node_of_bone_.emplace(node.name, index).second) {
        source_.refuse(
            fmt::format("two bones are called {}; give each its own name", in_quotes(printable(node.name))));
      }
      node.bone = static_cast<int>(model_.bones.size());
      const auto [x, y, z] = transpose(linear_part(node.world));
      model_.bones.push_back({printable(node.name),
                              parent,
                              origin_of(node.world),
                              {normalized(x), normalized(y), normalized(z)}});
    }
  }

  // Returns where the bones put the mesh, by their index; the one under -1 is for vertices with no weights.
  std::map<int, Matrix> add_skin(const aiMesh& mesh, int node, int first_vertex) {
    std::map<int, Matrix> transforms;
    for (const aiBone* bone : std::span(mesh.mBones, mesh.mNumBones)) {
      const auto found = node_of_bone_.find(bone->mName.C_Str());
      if (found == node_of_bone_.end()) continue;
      const Node& joint = nodes_[found->second];
      transforms[joint.bone] = joint.world * static_cast<Matrix>(bone->mOffsetMatrix);
      transforms.try_emplace(-1, transforms[joint.bone]);
      for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
        if (weight.mVertexId < mesh.mNumVertices && std::isfinite(weight.mWeight))
          model_.skin[first_vertex + weight.mVertexId].add(joint.bone, weight.mWeight);
      }
    }
    transforms.try_emplace(-1, nodes_[node].world);
    return transforms;
  }

  void place_vertex(const aiMesh& mesh, unsigned index, int vertex, const std::map<int, Matrix>& transforms) {
    model_.skin[vertex].normalise();
    const auto [bones, weights] = model_.skin[vertex].empty() ? Binding::to(-1) : model_.skin[vertex];
    Mat3 turn;
    Vec3 shift;
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
      turn = turn + weights[n] * linear_part(transforms.at(bones[n]));
      shift += weights[n] * origin_of(transforms.at(bones[n]));
    }
    const Vec3 offset = turn * as_vec3(mesh.mVertices[index]);
    furthest_vertex_ = max(furthest_vertex_, norm(offset));
    model_.surface.positions[vertex] = offset + shift;
    if (mesh.HasNormals())
      model_.surface.normals[vertex] = turned_normal(turn, as_vec3(mesh.mNormals[index])).as<float>();
  }

  void add_mesh(const aiMesh& mesh, int node) {
    Surface& surface = model_.surface;
    const int first = surface.vertices();
    surface.positions.resize(first + mesh.mNumVertices);
    surface.uv_sets.resize(std::max<std::size_t>(surface.uv_sets.size(), mesh.GetNumUVChannels()));
    surface.colour_sets.resize(std::max<std::size_t>(surface.colour_sets.size(), mesh.GetNumColorChannels()));
    model_.assign_new_vertices(node);
    const std::map<int, Matrix> transforms = add_skin(mesh, node, first);
    for (unsigned index = 0; index < mesh.mNumVertices; ++index) {
      const int vertex = first + static_cast<int>(index);
      place_vertex(mesh, index, vertex, transforms);
      for (unsigned set = 0; mesh.HasTextureCoords(set); ++set)
        surface.uv_sets[set][vertex] = {mesh.mTextureCoords[set][index].x,
                                        1 - mesh.mTextureCoords[set][index].y};
      for (unsigned set = 0; mesh.HasVertexColors(set); ++set) {
        const aiColor4D& colour = mesh.mColors[set][index];
        surface.colour_sets[set][vertex] = {colour.r, colour.g, colour.b, colour.a};
      }
    }
    const bool is_mirrored = determinant(linear_part(transforms.at(-1))) < 0;
    const auto material = static_cast<int>(mesh.mMaterialIndex);
    const Tissue tissue = tissue_named(surface.materials.at(material).name);
    for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      const Vector3<unsigned> corners{face.mIndices[0], face.mIndices[is_mirrored ? 2 : 1],
                                      face.mIndices[is_mirrored ? 1 : 2]};
      if (std::max({corners.x, corners.y, corners.z}) >= mesh.mNumVertices)
        source_.refuse("a face names a vertex that the mesh does not have; export it again");
      model_.add_triangle(corners.as<int>() + Index3{first, first, first}, material, tissue);
    }
  }

  // One object far from its parent moves as a whole, but two are rounded apart.
  void doubt_precision() {
    std::vector<double> shifts{0, 0};
    for (std::size_t node = 1; node < nodes_.size(); ++node) {
      const int parent = std::max(model_.nodes[node].parent, 0);
      shifts.push_back(norm(origin_of(nodes_[node].world) - origin_of(nodes_[parent].world)));
    }
    std::ranges::nth_element(shifts, shifts.begin() + 1, std::greater());
    warn_of_coarse_floats(model_, max(furthest_vertex_, shifts[1]));
  }

  const TreeSource& source_;
  const aiScene& scene_;
  MeshModel model_;
  bool states_axes_ = false;
  double furthest_vertex_ = 0;  // from its object's origin
  std::vector<Node> nodes_;
  std::map<std::string, int, std::less<>> node_of_bone_;
  std::map<int, std::shared_ptr<const std::vector<std::uint8_t>>> images_;
};

MeshModel read_here(const TreeSource& source, std::string_view bytes, std::string_view ending) {
  std::string name = fmt::format("{}.{}", source.file().stem().string(), ending);
  std::ranges::replace(name, '\\', '_');
  Assimp::Importer importer;
  importer.SetIOHandler(new Folder(source, name, bytes));  // which then owns it
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, false);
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
