#pragma once

// Makes output files without ever harming a file that the user did not ask to replace. Every command writes
// through this, or through output_claim.h on top of it.

#include <functional>

#include "sim/record/inputs.h"

namespace bough {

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
