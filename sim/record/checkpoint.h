#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/state.h"
#include "sim/record/recording.h"
#include "sim/scene/scene.h"

namespace bough {

std::filesystem::path checkpoint_of(const std::filesystem::path& recording);
// Throws an InputError if that name is another file's.
void require_room_for_checkpoint(const std::filesystem::path& recording);

// The file beside a recording from which its run can go on. docs/long-runs.md gives the format.
class Checkpoint {
 public:
  using SaveAndLoad = std::function<void(State&)>;

  // `identity` stands for all that decides the state.
  Checkpoint(const std::filesystem::path& recording, std::string identity);

  const std::filesystem::path& path() const { return path_; }

  // Replaces the last one whole, or throws a RunError and leaves it. A `durable` one waits until it and the
  // recording are on the disk itself, and so outlasts a power cut.
  void save(const SaveAndLoad& save_and_load, const std::filesystem::path& draft, bool durable) const;
  // Throws an InputError with the cause if it cannot be used, before anything is loaded.
  void load(const SaveAndLoad& save_and_load) const;
  void remove() const;

  // For the other ranks, while the first saves or loads what they list with it.
  static void help_save(const SaveAndLoad& save_and_load);
  static void help_load(const SaveAndLoad& save_and_load);

 private:
  std::filesystem::path recording_, path_;
  std::string identity_;
};

// Whether a run may go on from a recording.

// How the run would differ from the recorded one, in a phrase for each change. A run.duration that covers
// what is recorded is none, and nor is an input that has only moved.
std::vector<std::string> changes_since(const Recording& recording, const Scene& scene, Backend backend);
bool is_other_length_of_measured_wind(const Recording& recording, const Scene& scene);

// A digest of all that decides a run's state at a given step.
std::string run_identity(const Scene& scene, Backend backend);

struct Recovery {
  bool was_open = false;
  std::size_t frames = 0;
};

// Closes a recording that its run could not, and drops the rows of frames that are not whole. It needs no
// room on the disk, and leaves a closed recording as it is.
Recovery recover_recording(const std::filesystem::path& path);

}  // namespace bough
