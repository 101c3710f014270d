#include "render/draw/picking.h"

#include <map>

#include "bake/files/texture_file.h"
#include "core/error.h"
#include "sim/dynamics/pose.h"

namespace bough::render {
namespace {

// A tree's vertices on the stage, as pose.glsl puts them but for the leaves' flutter.
class StagedMesh {
 public:
  StagedMesh(const Frame& frame, const ViewSection& view, const Staging& staging, MeshId id, Body body)
      : stand_((*frame.stands)[id.stand]),
        is_still_(id.is_still),
        footing_(staging.footing_at(stand_.base(), body)),
        magnify_(view.magnify) {
    const StandFrame& own = frame.trees[id.stand];
    const bool has_pose =
        body == Body::physics ? !own.posture.joint_angles.empty() : !own.model_poses.empty();
    motions_ = has_pose ? segment_motions(stand_.tree.skeleton, own.pose(stand_.tree, 0, body))
                        : std::vector<RigidMotion>(stand_.tree.skeleton.size());
  }

  Vec3 operator[](int vertex) const {
    const TreeMesh& mesh = *stand_.whole().mesh;
    if (is_still_)
      return footing_(
          stand_.copies.front().placed(mesh.from_file(mesh.origin.still->surface.positions[vertex])));
    const Vec3& rest = mesh.surface.positions[vertex];
    const auto& [carriers, weights] = mesh.bindings[vertex];
    Vec3 offset;
    for (int n = 0; n < Binding::most && weights[n] > 0; ++n) {
      const RigidMotion& motion = motions_[stand_.carrier_of(carriers[n])];
      offset += weights[n] * (motion.turn * rest + motion.shift - rest);
    }
    return footing_(stand_.copies.front().placed(rest + magnify_ * offset));
  }

 private:
  const Stand& stand_;
  bool is_still_;
  Footing footing_;
  double magnify_;
  std::vector<RigidMotion> motions_;
};

struct Crossing {
  double distance = 0;
  MeshId mesh;
  int triangle = 0;
  Vec3 shares;  // of its corners
};

// By the volumes that the ray makes with the triangle's sides.
void add_crossings(const TreeMesh& mesh, const StagedMesh& staged, const Vec3& eye, const Vec3& ray,
                   MeshId id, std::vector<Crossing>& crossings) {
  std::vector<Vec3> arms(mesh.surface.positions.size());
  for (int n = 0; n < mesh.surface.vertices(); ++n) arms[n] = staged[n] - eye;
  for (int triangle = 0; triangle < std::ssize(mesh.surface.triangles); ++triangle) {
    const auto [a, b, c] = mesh.surface.triangles[triangle];
    const Vec3 volumes{dot(ray, cross(arms[b], arms[c])), dot(ray, cross(arms[c], arms[a])),
                       dot(ray, cross(arms[a], arms[b]))};
    const Vec3 shares = volumes / (volumes.x + volumes.y + volumes.z);
    if (std::min({shares.x, shares.y, shares.z}) < 0) continue;
    const double distance = dot(ray, shares.x * arms[a] + shares.y * arms[b] + shares.z * arms[c]);
    if (distance > 0) crossings.push_back({distance, id, triangle, shares});
  }
}

// As cut_out.glsl makes them. Each image is read once.
class Holes {
 public:
  bool are_at(const Surface& surface, const Crossing& crossing, bool is_leaf) {
    const Material& material = surface.materials[surface.material_of_triangle[crossing.triangle]];
    const bool has_alpha = is_leaf || material.is_blended || material.alpha_cutoff > 0;
    return std::ranges::any_of(material.textures, [&](const Texture& texture) {
      const bool is_opacity = texture.role == "opacity";
      if (!is_opacity && !(has_alpha && texture.role == "base_colour")) return false;
      const Pixel pixel = pixel_at(surface, crossing, texture);
      return (is_opacity && pixel[3] == 255 ? pixel[1] : pixel[3]) < 90;
    });
  }

 private:
  Pixel pixel_at(const Surface& surface, const Crossing& crossing, const Texture& texture) {
    constexpr Pixel white{255, 255, 255, 255};
    if (texture.uv_set < 0 || texture.uv_set >= std::ssize(surface.uv_sets)) return white;
    const auto [kept, is_new] = images_.try_emplace(&texture);
    Image& image = kept->second;
    try {
      if (is_new) image = image_of(texture);
    } catch (const InputError&) {
      image = {1, 1, {white}};  // as it is drawn
    }
    const auto along = [&](int axis, int side) {
      double share = 0;
      for (int n = 0; n < 3; ++n)
        share += crossing.shares[n] *
                 surface.uv_sets[texture.uv_set][surface.triangles[crossing.triangle][n]][axis];
      return std::isfinite(share) ? min(static_cast<int>(side * (share - std::floor(share))), side - 1) : 0;
    };
    return image.at(along(0, image.width), along(1, image.height));
  }

  std::map<const Texture*, Image> images_;
};

// A bake's vertices are not the tree's.
std::vector<Body> bodies_with_pieces(const Frame& frame, const Staging& staging) {
  std::vector<Body> bodies = staging.bodies();
  if (frame.bake) std::erase(bodies, Body::model);
  return bodies;
}

std::vector<int> triangles_where(const TreeMesh& mesh, const std::function<bool(int)>& is_wanted) {
  constexpr std::size_t most = 4000;  // beyond which a scattering of them shows as much
  std::vector<int> all;
  for (int triangle = 0; triangle < std::ssize(mesh.surface.triangles); ++triangle) {
    if (is_wanted(triangle)) all.push_back(triangle);
  }
  for (std::size_t n = 0; n < most && all.size() > most; ++n) all[n] = all[n * all.size() / most];
  all.resize(min(all.size(), most));
  return all;
}

}  // namespace

std::optional<MeshPoint> point_under(const Frame& frame, const ViewSection& view, const Staging& staging,
                                     const Camera& camera, Spot spot) {
  const Vec3 ray = camera.forward() + (2 * spot.x / camera.size().width - 1) * camera.to_right_edge() +
                   (1 - 2 * spot.y / camera.size().height) * camera.to_top_edge();
  std::vector<Crossing> crossings;
  for (const MeshId id : meshes_in(frame)) {
    for (const Body body : bodies_with_pieces(frame, staging))
      add_crossings(mesh_in(frame, id), {frame, view, staging, id, body}, camera.eye(), ray, id, crossings);
  }
  std::ranges::sort(crossings, {}, &Crossing::distance);
  Holes holes;
  for (const Crossing& crossing : crossings) {
    const TreeMesh& mesh = mesh_in(frame, crossing.mesh);
    const bool is_leaf = !crossing.mesh.is_still &&
                         mesh.elements[element_of(mesh, crossing.triangle)].kind != ElementKind::wood;
    if ((is_leaf && !view.leaves) || holes.are_at(mesh.surface, crossing, is_leaf)) continue;
    // A little way in from the edge, which may be another piece's too.
    Vec3 point;
    for (int n = 0; n < 3; ++n)
      point += (0.91 * crossing.shares[n] + 0.03) *
               mesh.surface.positions[mesh.surface.triangles[crossing.triangle][n]];
    return MeshPoint{crossing.mesh, crossing.triangle, mesh.in_file(point)};
  }
  return std::nullopt;
}

Highlight::Highlight(const Frame& frame, const Selection& selection) {
  const TreeMesh& mesh = mesh_in(frame, selection.point.mesh);
  const int parent = mesh.elements[element_of(mesh, selection.point.triangle)].parent;
  if (selection.scope == Scope::piece) {
    groups_.push_back({selection.point.mesh, parent_colour, triangles_where(mesh, [&](int triangle) {
                         return element_of(mesh, triangle) == parent;
                       })});
  }
  for (const MeshId id : meshes_in(frame)) {
    groups_.push_back({id, own_colour, triangles_where(mesh_in(frame, id), [&](int triangle) {
                         return covers(frame, selection, id, triangle);
                       })});
  }
  std::erase_if(groups_, [](const Triangles& group) { return group.numbers.empty(); });
}

std::vector<Stroke> Highlight::strokes(const Frame& frame, const ViewSection& view,
                                       const Staging& staging) const {
  std::vector<Stroke> edges;
  for (const Body body : bodies_with_pieces(frame, staging)) {
    for (const auto& [id, colour, numbers] : groups_) {
      if (is_ghost(body, view)) continue;
      const StagedMesh staged(frame, view, staging, id, body);
      const float width = colour == own_colour ? 1.1F : 0.6F;
      for (const int number : numbers) {
        const Index3& corners = mesh_in(frame, id).surface.triangles[number];
        for (int n = 0; n < 3; ++n)
          edges.push_back(solid_stroke(staged[corners[n]], staged[corners[(n + 1) % 3]], width, colour));
      }
    }
  }
  return edges;
}

}  // namespace bough::render
