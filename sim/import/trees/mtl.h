#pragma once

#include <map>

#include "sim/import/trees/mesh_scene.h"

namespace bough {

// The materials of an OBJ, from its MTL files.
class MaterialLibrary {
 public:
  explicit MaterialLibrary(const TreeSource& source) : source_(source) {}

  // `files` is what follows "mtllib": one name, which may have spaces, or several.
  void read(const std::string& files);
  // Adds a plain one if no file has it.
  int number_of(const std::string& name);
  // -1 if there is none.
  int last() const { return static_cast<int>(entries_.size()) - 1; }

  std::vector<Material> materials() const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Entry {
    Material material;
    bool has_colour = false;
  };

  std::filesystem::path beside_obj(std::string name) const;
  void read_file(const std::filesystem::path& file);
  void read_map(std::string_view role, std::string_view rest, const std::filesystem::path& folder,
                Material& material);
  std::string find_image(std::string_view name, const std::filesystem::path& folder) const;

  const TreeSource& source_;
  std::vector<Entry> entries_;
  std::map<std::string, int> numbers_;
  std::map<std::string, bool> holds_normals_;  // of each bump map, since materials share them
  std::vector<std::string> warnings_;
};

}  // namespace bough
