#include "sim/record/inputs.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/checksum.h"
#include "core/error.h"
#include "sim/config/named_files.h"
#include "sim/record/mesh_record.h"
#include "sim/record/origin.h"
#include "sim/tree/tree_mesh.h"

namespace bough {

void Inputs::add(const std::filesystem::path& file) {
  if (struct stat status{}; stat(file.c_str(), &status) == 0) inodes_.emplace(status.st_dev, status.st_ino);
}

void Inputs::add(const Experiment& experiment) {
  add(experiment.source);
  for (const std::filesystem::path& file : files_named_in(experiment)) add(file);
  if (hdf5::File::is_one(experiment.source)) add_recording(experiment.source);
}

void Inputs::add_recording(const std::filesystem::path& recording) {
  add(recording);
  const hdf5::File file = hdf5::File::open(recording);
  for (const auto& [input, checksum] : recorded_inputs(file)) {
    add(input);
    checksums_.insert(checksum);
  }
  for (const std::string group : {"trees", "stands"}) {
    for (const std::string& name : file.children(group)) {
      for (const auto& texture : texture_files(file, fmt::format("{}/{}", group, name))) add(texture);
    }
  }
}

void Inputs::add(const Scene& scene) {
  add(scene.experiment);
  for (const InputFile& input : scene.inputs) add(input.file);
  const auto add_textures = [&](const Tree& tree) {
    if (tree.mesh) add(tree.mesh->surface);
  };
  for (const Stand& stand : scene.stands) add_textures(stand.whole());
}

void Inputs::add(const Surface& surface) {
  for (const Material& material : surface.materials) {
    for (const Texture& texture : material.textures) {
      if (!texture.embedded) add(std::filesystem::path(texture.path));
    }
  }
}

bool Inputs::has(const std::filesystem::path& file) const {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return inodes_.contains({status.st_dev, status.st_ino}) ||
         (!checksums_.empty() && checksums_.contains(sha256_of(file)));
}

void Inputs::refuse_as_output(const std::filesystem::path& file) const {
  if (has(file)) throw InputError(file.string() + ": this is an input. Give the output another name");
}

}  // namespace bough
