#include "app/sweep/task.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/checksum.h"
#include "sim/config/keys.h"
#include "sim/config/read_experiment.h"
#include "sim/config/write_experiment.h"
#include "sim/record/output.h"
#include "sim/version.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

// Of all that decides a result. A file counts by its content, so a sweep and its inputs may be moved.
std::string fingerprint_of(Experiment experiment, Task::Kind kind, Checksums& checksums) {
  experiment.view = {};
  experiment.bake = {};
  if (kind == Task::Kind::run) experiment.fit = {};
  for (fs::path* file : files_named_in(experiment)) *file = "/sha256/" + checksums.of(*file);
  return sha256_of_text(std::string(version()) + unsettled_experiment_as_toml(std::move(experiment)));
}

// A scheduler leaves its reason there.
std::string last_line_of(const fs::path& log) {
  const std::string text = content_of(log);
  const std::string_view lines = std::string_view(text).substr(0, text.find_last_not_of(" \n") + 1);
  return std::string(lines.substr(lines.rfind('\n') + 1));
}

Json unfinished(const std::string& cause) { return {{"status", "unfinished"}, {"cause", cause}}; }

}  // namespace

const std::string& Checksums::of(const fs::path& file) {
  const auto [entry, is_new] = known_.try_emplace(file);
  try {
    if (is_new && fs::is_regular_file(file)) entry->second = sha256_of(file);
  } catch (const std::runtime_error&) {
    return entry->second;  // the task that needs the file says what is wrong
  }
  return entry->second;
}

void Task::lay_out(const Experiment& experiment) const {
  fs::create_directories(folder_);
  replace_text(experiment_file(), unsettled_experiment_as_toml(experiment));
}

void Task::forget() const {
  fs::remove(result_file());
  fs::remove(log_file());
}

Json Task::result(Checksums& checksums) const {
  Json result = read_json(result_file());
  if (!result.is_object()) {
    const std::string said = last_line_of(log_file());
    return unfinished(said.empty() ? "it has not finished" : "it did not finish: " + said);
  }
  if (result["status"] == "failed" && result["cause"].is_string()) return result;
  std::error_code missing;
  const std::uintmax_t bytes = fs::file_size(output(), missing);
  if (missing || result["status"] != "done" || result["bytes"] > bytes)
    return unfinished(output().filename().string() + " is missing or cut short");
  bool is_current =
      result["fingerprint"] == fingerprint_of(read_experiment(experiment_file()), kind_, checksums);
  for (const auto& companion : result["companions"].items())
    is_current = is_current && companion.value() == checksums.of(companion.key());
  return is_current ? result : unfinished("its inputs have changed");
}

bool Task::attempt(const std::function<Json(const Experiment&)>& work) const {
  fs::remove(result_file());
  try {
    const Experiment experiment = read_experiment(experiment_file());
    Checksums checksums;
    Json result{{"status", "done"}, {"fingerprint", fingerprint_of(experiment, kind_, checksums)}};
    result.update(work(experiment));
    result["bytes"] = fs::file_size(output());
    replace_text(result_file(), json_text(result));
    return true;
  } catch (const std::bad_alloc&) {
    fail("the machine ran out of memory");
  } catch (const std::exception& error) {
    fail(error.what());
  }
  return false;
}

void Task::fail(const std::string& cause) const {
  const std::string own_file = experiment_file().string() + ": ";
  const std::string brief = cause.starts_with(own_file) ? cause.substr(own_file.size()) : cause;
  replace_text(result_file(), json_text({{"status", "failed"}, {"cause", brief}}));
}

void replace_text(const fs::path& file, std::string_view text) {
  if (content_of(file) != text || text.empty()) write_output(file, true, {}, text);
}

Json read_json(const fs::path& file) {
  const Json json = Json::parse(content_of(file), nullptr, false);
  return json.is_discarded() ? Json() : json;
}

}  // namespace bough::app
