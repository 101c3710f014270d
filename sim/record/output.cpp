#include "sim/record/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/checksum.h"
#include "core/error.h"
#include "sim/config/named_files.h"
#include "sim/record/layout.h"
#include "sim/record/output_claim.h"
#include "sim/record/tree_description.h"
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

namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& name) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(name, ignored));
}

}  // namespace

void refuse_if_there(const fs::path& output) {
  if (is_taken(output))
    throw InputError(output.string() +
                     ": it exists already. Choose another name, or replace it with --force");
}

void require_writable(const Output& output) {
  const fs::path& file = output.path;
  std::error_code ignored;
  if ((is_taken(file) || !file.has_filename()) && !fs::is_regular_file(file, ignored))
    throw InputError(file.string() + ": the output needs the name of a file, such as run.h5");
  output.inputs.refuse_as_output(file);
  OutputClaim::refuse_if_held(file);
  if (!output.replace) refuse_if_there(file);
  fs::path folder = fs::absolute(file).parent_path();
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, ignored) || access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError(
        fmt::format("{}: {} is not a folder that you can write in", file.string(), folder.string()));
  }
}

void write_whole(const Output& output, const std::function<void(const fs::path&)>& write) {
  require_writable(output);
  const OutputClaim claim(output.path);
  try {
    write(claim.draft());
    if (is_taken(output.path)) {
      if (!output.replace) refuse_if_there(output.path);
      wait_for_disk(claim.draft());
    }
  } catch (const RunError& error) {
    fail_as_output(error, claim.draft(), output.path);
  }
  if (std::rename(claim.draft().c_str(), output.path.c_str()) != 0) fail_to_write(output.path);
}

void write_whole(const Output& output, std::string_view bytes) {
  write_whole(output, [&](const fs::path& draft) { write_bytes(draft, bytes); });
}

fs::path keep_as_superseded(const fs::path& file) {
  for (int n = 1;; ++n) {
    fs::path kept = file.parent_path() /
                    fmt::format("{}.superseded-{}{}", file.stem().string(), n, file.extension().string());
    if (is_taken(kept)) continue;
    if (std::rename(file.c_str(), kept.c_str()) != 0) fail_to_write(kept);
    return kept;
  }
}

void write_bytes(const fs::path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  stream << bytes;
  stream.close();
  if (!stream) fail_to_write(file);
}

void fail_to_write(const fs::path& file) {
  throw RunError(fmt::format("{}: it could not be written: {}", file.string(), std::strerror(errno)));
}

void wait_for_disk(const fs::path& file) {
  const Descriptor held(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot say.
  if (held.number() < 0 || (fsync(held.number()) != 0 && errno != EINVAL)) fail_to_write(file);
}

void fail_as_output(const std::exception& error, const fs::path& draft, const fs::path& output,
                    std::string_view more) {
  std::string message = error.what();
  if (message.starts_with(draft.string())) message.replace(0, draft.string().size(), output.string());
  throw RunError(message.append(more));
}

}  // namespace bough
