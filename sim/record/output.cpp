#include "sim/record/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "core/error.h"
#include "sim/config/write_experiment.h"
#include "sim/record/output_claim.h"
#include "sim/version.h"

namespace bough {
namespace {

namespace fs = std::filesystem;

hdf5::File with_origin(hdf5::File file, const Scene& scene) {
  file.set_text(".", "bough_version", version());
  file.set_text(".", "config", experiment_as_toml(scene.experiment));
  file.set_text(".", "input_checksums", input_checksums(scene));
  return file;
}

}  // namespace

std::string input_checksums(const Scene& scene) {
  std::set<std::string> lines;
  for (const auto& [file, checksum] : scene.inputs) {
    lines.insert(fmt::format("{}  {}\n", checksum,
                             std::filesystem::weakly_canonical(std::filesystem::absolute(file)).string()));
  }
  std::string text;
  for (const std::string& line : lines) text += line;
  return text;
}

void make_room(const fs::path& output, bool replace, const Scene& scene) {
  refuse_to_replace_input(scene, output);
  require_writable(output, replace);
  fs::create_directories(fs::absolute(output).parent_path());
}

void refuse_if_there(const fs::path& output) {
  if (std::error_code ignored; fs::exists(fs::symlink_status(output, ignored)))
    throw InputError(output.string() +
                     ": it exists already. Choose another name, or replace it with --force");
}

void refuse_to_replace_input(const Scene& scene, const fs::path& output) {
  for (const InputFile& input : scene.inputs) {
    if (std::error_code ignored; fs::equivalent(input.file, output, ignored)) {
      throw InputError(output.string() + ": this is an input. Give the output another name");
    }
  }
}

void require_writable(const fs::path& output, bool replace) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(output, ignored)) || !output.has_filename()) {
    if (!fs::is_regular_file(output, ignored))
      throw InputError(output.string() + ": the output needs the name of a file, such as run.h5");
  }
  OutputClaim::refuse_if_held(output);
  if (!replace) refuse_if_there(output);
  fs::path folder = fs::absolute(output).parent_path();
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  if (!fs::is_directory(folder, ignored) || access(folder.c_str(), W_OK | X_OK) != 0) {
    throw InputError(
        fmt::format("{}: {} is not a folder that you can write in", output.string(), folder.string()));
  }
}

void fail_to_write(const fs::path& file) {
  throw RunError(fmt::format("{}: it could not be written: {}", file.string(), std::strerror(errno)));
}

void wait_for_disk(const fs::path& file) {
  const Descriptor held(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot say.
  if (held.number() < 0 || (fsync(held.number()) != 0 && errno != EINVAL)) fail_to_write(file);
}

void write_whole(const fs::path& output, bool replace, const Scene& scene,
                 const std::function<void(const fs::path&)>& write) {
  make_room(output, replace, scene);
  const fs::path partial = fmt::format("{}.{}.partial", output.string(), getpid());
  try {
    write(partial);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
  fs::rename(partial, output);
}

void write_output(const fs::path& output, bool replace, const Scene& scene, std::string_view text) {
  write_whole(output, replace, scene, [&](const fs::path& partial) {
    std::ofstream stream(partial, std::ios::binary);
    stream << text;
    stream.close();
    if (!stream) fail_to_write(output);
  });
}

hdf5::File create_output(const fs::path& output, bool replace, const Scene& scene) {
  make_room(output, replace, scene);
  if (replace) fs::remove(output);
  return with_origin(hdf5::File::create(output), scene);
}

hdf5::File create_recording(const fs::path& draft, const Scene& scene) {
  fs::remove(draft);
  return with_origin(hdf5::File::create_shareable(draft), scene);
}

}  // namespace bough
