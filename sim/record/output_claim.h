#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <thread>

#include "core/process.h"
#include "sim/record/output.h"

namespace bough {

// The file that a symbolic link leads to; any other path is left as it is.
std::filesystem::path past_link(const std::filesystem::path& output);

// The sole right to write an output, for as long as this object or its process lives.
class OutputClaim {
 public:
  // Throws an InputError if another has it. Makes the output's folder, and clears that of abandoned drafts.
  explicit OutputClaim(const std::filesystem::path& output);
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;
  ~OutputClaim();

  // Where the output is made, until it is fit to be seen. What is left there goes with the claim.
  const std::filesystem::path& draft() const { return draft_; }
  // A draft may be a folder. Once its files are here, they go into the output's folder when it is cleared,
  // even if that is by a later process.
  std::filesystem::path finished_files() const;
  // Throws a RunError.
  void clear_draft() const;

  static bool is_held(const std::filesystem::path& output);
  static void refuse_if_held(const std::filesystem::path& output);
  // Those of processes that were killed.
  static void clear_abandoned_drafts(const std::filesystem::path& folder);

 private:
  std::filesystem::path lock_file_, draft_;
  Descriptor lock_;
  std::jthread heartbeat_;  // only where the file system has no locks
};

// An output of several files, in a folder that may hold others.

// By their paths within the folder.
using FileSet = std::map<std::string, std::string>;        // bytes
using FileChecksums = std::map<std::string, std::string>;  // SHA-256, or empty where it is not known

struct FolderOutput {
  Output folder;
  std::string kind;       // such as "bake", whose files bake.json lists
  FileChecksums earlier;  // what the last of that kind wrote there, with its list. No other file is replaced
};

// Throws an InputError unless the folder's file of this name may be written.
void require_writable(const FolderOutput& output, const std::string& name);

// Writes all the files and removes the earlier ones, or else leaves the folder as it was. An earlier file
// that has been changed since is kept under another name. Returns a sentence for each of those.
// `approve` is shown a folder with the drafts, and may throw to stop them.
using Approval = std::function<void(const std::filesystem::path&)>;
std::vector<std::string> write_together(const FolderOutput& output, const FileSet& files,
                                        const Approval& approve = {});

}  // namespace bough
