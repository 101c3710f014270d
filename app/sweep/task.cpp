#include "app/sweep/task.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

#include "app/common/workers.h"
#include "core/checksum.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/record/output.h"
#include "sim/version.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

// Of all that decides a result. A file counts by its content, so a sweep and its inputs may be moved.
std::string fingerprint_of(Experiment experiment, Task::Kind kind, Checksums& checksums) {
  experiment.view = {};
  experiment.bake = {};
  if (kind == Task::Kind::run) experiment.fit = {};
  experiment = with_files_renamed(std::move(experiment),
                                  [&](const fs::path& file) { return "/sha256/" + checksums.of(file); });
  return sha256_of_text(std::string(version()) + unsettled_experiment_as_toml(experiment));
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
  const auto [entry, is_new] = known_.try_emplace(full_path(file));
  try {
    if (is_new && fs::is_regular_file(file)) entry->second = sha256_of(file);
  } catch (const std::runtime_error&) {
    return entry->second;  // the task that needs the file says what is wrong
  }
  return entry->second;
}

void Task::lay_out(const Experiment& experiment) const {
  replace_text(experiment_file(), unsettled_experiment_as_toml(experiment, folder_));
}

// With full paths, so that every case tells a file's fault in the same words.
Experiment Task::experiment() const {
  return with_files_renamed(read_experiment(experiment_file()), full_path);
}

bool Task::is_finished(const Json& result) const {
  std::error_code missing;
  const std::uintmax_t bytes = fs::file_size(output(), missing);
  return !missing && result.is_object() && result.value("status", Json()) == "done" &&
         result.value("bytes", Json()) <= bytes;
}

bool Task::is_finished() const { return is_finished(read_json(result_file())); }

fs::path Task::missing_input(const Experiment& experiment, Checksums& checksums) const {
  std::vector<fs::path> files = files_named_in(experiment);
  // A mesh that is unchanged still needs the same companions.
  Json result = read_json(result_file());
  if (result["fingerprint"] == fingerprint_of(experiment, kind_, checksums)) {
    for (const auto& companion : result["companions"].items())
      files.push_back(full_path(folder_ / with_home(companion.key())));
  }
  // The sweep makes its own fits again.
  const fs::path fits = full_path(folder_.parent_path() / sweep_fits_name);
  std::erase_if(files, [&](const fs::path& file) {
    return !checksums.of(file).empty() || full_path(file).parent_path().parent_path() == fits;
  });
  return files.empty() ? fs::path() : files.front();
}

bool Task::has_other_inputs(const Json& result, const Experiment& experiment, Checksums& checksums) const {
  const Json companions = result.value("companions", Json::object());
  for (const auto& companion : companions.items()) {
    if (companion.value() != checksums.of(folder_ / with_home(companion.key()))) return true;
  }
  return result.value("fingerprint", Json()) != fingerprint_of(experiment, kind_, checksums);
}

bool Task::holds_other_results(const Experiment& experiment, Checksums& checksums) const {
  Json result = read_json(result_file());
  if (!is_finished(result)) result = {{"fingerprint", content_of(fingerprint_file())}};
  return has_other_inputs(result, experiment, checksums);
}

void Task::mark_as_due() const {
  fs::remove(log_file());
  Json result = read_json(result_file());
  if (is_finished(result)) {
    result["again"] = unfinished("it has not been run again, and keeps its earlier result");
    write_result(result);
  } else {
    fs::remove(result_file());
  }
}

Json Task::result(Checksums& checksums) const {
  Json result = read_json(result_file());
  if (!result.is_object()) {
    const std::string said = without_home(last_line_of(log_file()));
    return unfinished(said.empty() ? "it has not finished" : "it did not finish: " + said);
  }
  if (result["status"] == "failed" && result["cause"].is_string()) return result;
  if (!is_finished(result)) return unfinished(output().filename().string() + " is missing or cut short");
  // An input that has only gone takes nothing from a result.
  try {
    const Experiment laid_out = experiment();
    const bool has_changed =
        has_other_inputs(result, laid_out, checksums) && missing_input(laid_out, checksums).empty();
    return has_changed ? unfinished("its inputs have changed") : result;
  } catch (const InputError&) {
    return result;
  }
}

bool Task::attempt(const std::function<Json(const Experiment&)>& work) const {
  try {
    if (!is_finished()) fs::remove(result_file());
    const Experiment laid_out = experiment();
    Checksums checksums;
    const std::string fingerprint = fingerprint_of(laid_out, kind_, checksums);
    replace_text(fingerprint_file(), fingerprint);
    Json result{{"status", "done"}, {"fingerprint", fingerprint}};
    result.update(work(laid_out));
    result["bytes"] = fs::file_size(output());
    write_result(result);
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
  Json result = read_json(result_file());
  (is_finished(result) ? result["again"] : result) = {{"status", "failed"}, {"cause", brief}};
  write_result(result);
}

void Task::write_result(const Json& result) const {
  replace_text(result_file(), without_home(json_text(result)));
}

void replace_text(const fs::path& file, std::string_view text) {
  if (content_of(file) != text || text.empty()) write_whole({file, true}, text);
}

std::string content_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

Json read_json(const fs::path& file) {
  const Json json = Json::parse(content_of(file), nullptr, false);
  return json.is_discarded() ? Json() : json;
}

}  // namespace bough::app
