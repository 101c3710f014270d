#pragma once

// Makes output files without ever harming a file that the user did not ask to replace. Every command writes
// through this, or through output_claim.h on top of it.

#include <functional>
#include <set>

#include "sim/scene/scene.h"

namespace bough {

struct Surface;

// The files that no output of a command may replace.
class Inputs {
 public:
  Inputs() = default;
  template <class... Sources>
  static Inputs of(const Sources&... sources) {
    Inputs inputs;
    (inputs.add(sources), ...);
    return inputs;
  }

  void add(const std::filesystem::path& file);
  // Its own file and all that it names. If it is a recording's, all that the run read.
  void add(const Experiment& experiment);
  void add(const Scene& scene);
  void add_recording(const std::filesystem::path& recording);
  // Its textures.
  void add(const Surface& surface);

  // Under any name, link or spelling. What a recording was made from is also known by its content, since
  // either may have moved.
  bool has(const std::filesystem::path& file) const;
  // Throws an InputError if it is one of them.
  void refuse_as_output(const std::filesystem::path& file) const;

 private:
  std::set<std::pair<std::uintmax_t, std::uintmax_t>> inodes_;  // each with its device
  std::set<std::string> checksums_;
};

struct Output {
  std::filesystem::path path;
  bool replace = false;
  Inputs inputs;
};

// Refuses an output that cannot be written, that is an input, or that exists and is not to be replaced.
// Changes nothing.
void require_writable(const Output& output);
void refuse_if_there(const std::filesystem::path& output);

// The file appears whole or not at all, and only then does an earlier one go. `write` is given another name
// to write it under, in the same folder.
void write_whole(const Output& output, const std::function<void(const std::filesystem::path&)>& write);
void write_whole(const Output& output, std::string_view bytes);

// Renames run.h5 to the first of run.superseded-1.h5, run.superseded-2.h5 and so on that is free.
std::filesystem::path keep_as_superseded(const std::filesystem::path& file);

// For drafts. These throw a RunError with the system's cause.
void write_bytes(const std::filesystem::path& file, std::string_view bytes);
[[noreturn]] void fail_to_write(const std::filesystem::path& file);
// Until the file would outlast a power cut.
void wait_for_disk(const std::filesystem::path& file);
// A draft's name means nothing to the user, so this throws the error again with the output's.
[[noreturn]] void fail_as_output(const std::exception& error, const std::filesystem::path& draft,
                                 const std::filesystem::path& output, std::string_view more = "");

}  // namespace bough
