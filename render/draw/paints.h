#pragma once

#include <map>

#include "bake/asset.h"
#include "render/draw/tree_geometry.h"
#include "render/gl/program.h"

namespace bough::render {

// What a part of a tree looks like.
struct Paint {
  Vec3 colour;             // linear
  double variety = 0;      // of that, from leaf to leaf
  bool is_grained = true;  // as bark or a leaf is; a user's mesh has UVs of any size
  // Both or neither.
  const gl::Texture *colours = nullptr, *opacity = nullptr;
  double alpha_cutoff = 0;
  bool is_crown = false;  // as in Part

  bool is_textured() const { return colours != nullptr; }
  void give_to(const gl::Program& program) const;
};

// Reads each of the meshes' images once, and keeps it.
class Paints {
 public:
  Paints();

  std::vector<Paint> of(const Tree& tree, std::span<const Part> parts);
  Paint of(const Asset& asset, const Part& part);
  // Of images that could not be read, since the last call.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

 private:
  Paint over(Paint paint, const std::string& owner, const Material& material, bool is_leaf);
  const gl::Texture* texture(const std::string& owner, const Material& material, std::string_view role);

  gl::Texture white_;
  std::map<std::string, std::optional<gl::Texture>> textures_;
  std::vector<std::string> warnings_;
};

// A noise that tiles, for bark and grass: broad in red, and fine in green.
Image grain_image();

}  // namespace bough::render
