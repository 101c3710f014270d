#pragma once

// One run or fit of a sweep. Its folder holds all that it needs, so any machine can take it up.

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "app/common/common.h"

namespace bough::app {

inline constexpr const char* sweep_fits_name = "fits";  // no case has this name, since theirs hold a hyphen

// Reads each file once.
class Checksums {
 public:
  // Empty for a file that cannot be read.
  const std::string& of(const std::filesystem::path& file);

 private:
  std::map<std::filesystem::path, std::string> known_;
};

class Task {
 public:
  enum class Kind : std::uint8_t { run, fit };

  Task(std::filesystem::path folder, Kind kind) : folder_(std::move(folder)), kind_(kind) {}

  const std::filesystem::path& folder() const { return folder_; }
  Kind kind() const { return kind_; }
  std::filesystem::path experiment_file() const { return folder_ / "experiment.toml"; }
  std::filesystem::path output() const { return folder_ / (kind_ == Kind::fit ? "models.fit" : "run.h5"); }
  std::filesystem::path result_file() const { return folder_ / "result.json"; }
  std::filesystem::path log_file() const { return folder_ / "log.txt"; }

  void lay_out(const Experiment& experiment) const;
  // Whether it has a result and the whole of its output, from whatever inputs.
  bool is_finished() const;
  // Whether its output, whole or not, is from other keys, other inputs or another version.
  bool holds_other_results(const Experiment& experiment, Checksums& checksums) const;
  // Of a finished one: a file that this experiment needs and cannot read, or else an empty path.
  std::filesystem::path missing_input(const Experiment& experiment, Checksums& checksums) const;

  // Drops what it says of an earlier try, unless that finished. Such a result stays until there is another.
  void mark_as_due() const;
  // Its "status" is "done", "failed" or "unfinished", and the last two have a "cause". A result from other
  // inputs than the present ones is unfinished. One that is done but was to be done again has that try's
  // status and cause in "again".
  Json result(Checksums& checksums) const;
  // `work` gives the facts to keep. Returns whether it ended without an exception.
  bool attempt(const std::function<Json(const Experiment&)>& work) const;
  void fail(const std::string& cause) const;
  Experiment experiment() const;

 private:
  // Stands for the inputs of the latest try, which may have left frames but no result.
  std::filesystem::path fingerprint_file() const { return folder_ / ".fingerprint"; }
  bool is_finished(const Json& result) const;
  bool has_other_inputs(const Json& result, const Experiment& experiment, Checksums& checksums) const;
  void write_result(const Json& result) const;

  std::filesystem::path folder_;
  Kind kind_;
};

// Appears whole or not at all. A file that holds this text already is left alone.
void replace_text(const std::filesystem::path& file, std::string_view text);
// Empty if it is missing.
std::string content_of(const std::filesystem::path& file);
// Null if it is missing or damaged.
Json read_json(const std::filesystem::path& file);

}  // namespace bough::app
