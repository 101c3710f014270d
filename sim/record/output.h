#pragma once

// Makes output files without ever harming a file that the user did not ask to replace.

#include <functional>

#include "sim/record/hdf5_file.h"
#include "sim/scene/scene.h"

namespace bough {

// Refuses an output that cannot be written, or that exists and is not to be replaced. Changes nothing.
void require_writable(const std::filesystem::path& output, bool replace);
void refuse_to_replace_input(const Scene& scene, const std::filesystem::path& output);

void refuse_if_there(const std::filesystem::path& output);
// Checks all that, and makes the output's folder.
void make_room(const std::filesystem::path& output, bool replace, const Scene& scene);

// As sha256sum prints them, so that `sha256sum -c` checks the inputs.
std::string input_checksums(const Scene& scene);

// A new file that says which Bough, experiment and inputs it came from. Refuses to replace one of those.
hdf5::File create_output(const std::filesystem::path& output, bool replace, const Scene& scene);
// The same, to be read while it grows. It replaces any earlier draft.
hdf5::File create_recording(const std::filesystem::path& draft, const Scene& scene);

// Throws a RunError with the system's cause.
[[noreturn]] void fail_to_write(const std::filesystem::path& file);

// Until the file would outlast a power cut. Throws a RunError.
void wait_for_disk(const std::filesystem::path& file);

// The same care for a file that appears whole or not at all. `write` is given another name to write it under.
void write_whole(const std::filesystem::path& output, bool replace, const Scene& scene,
                 const std::function<void(const std::filesystem::path&)>& write);
// Likewise, of text.
void write_output(const std::filesystem::path& output, bool replace, const Scene& scene,
                  std::string_view text);

}  // namespace bough
