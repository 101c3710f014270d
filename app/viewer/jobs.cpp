#include "app/viewer/jobs.h"

#include <fmt/core.h>

#include <cstdlib>

#include "app/common/workers.h"
#include "sim/config/write_experiment.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

// An experiment in a file for as long as this lives. That has its source's name, from which a bake takes its
// own.
class PassingExperiment {
 public:
  explicit PassingExperiment(const Experiment& experiment) : source_(experiment.source) {
    std::string folder = (fs::temp_directory_path() / "bough-XXXXXX").string();
    if (mkdtemp(folder.data()) == nullptr) fail_to_write(folder);
    file_ = fs::path(folder) / (source_.stem().string() + ".toml");
    write_bytes(file_, unsettled_experiment_as_toml(experiment));
  }
  PassingExperiment(const PassingExperiment&) = delete;
  PassingExperiment& operator=(const PassingExperiment&) = delete;
  ~PassingExperiment() {
    std::error_code ignored;
    fs::remove_all(file_.parent_path(), ignored);
  }

  const fs::path& file() const { return file_; }
  // The file means nothing to the user.
  std::string with_source_named(std::string message) const {
    if (message.starts_with(file_.string())) message.replace(0, file_.string().size(), source_.string());
    return message;
  }

 private:
  fs::path source_, file_;
};

class ChildJob final : public render::Job {
 public:
  // The experiment's file follows the words.
  ChildJob(const Experiment& experiment, std::vector<std::string> words)
      : experiment_(experiment),
        process_(ending_in(std::move(words), experiment_.file()), errors_.descriptor()) {}
  ~ChildJob() override {
    if (!status_.has_ended) process_.stop();
  }

  const Status& poll() override {
    if (status_.has_ended) return status_;
    const std::optional<Ending> ending = process_.listen();
    const Remarks remarks(errors_.text());
    status_ = {remarks.notes.empty() ? "Reading the plant" : remarks.notes.back(), process_.fraction_done(),
               ending.has_value(), "", remarks.warnings};
    if (ending && !ending->is_success())
      status_.error = experiment_.with_source_named(cause_of_failure(*ending, remarks));
    return status_;
  }

 private:
  static std::vector<std::string> ending_in(std::vector<std::string> words, std::string last) {
    words.push_back(std::move(last));
    return words;
  }

  PassingExperiment experiment_;
  Transcript errors_;
  TickingProcess process_;
  Status status_;
};

}  // namespace

std::unique_ptr<render::Job> start_job(const Arguments& arguments, const Experiment& experiment,
                                       std::string_view kind, const fs::path& output) {
  std::vector<std::string> words{own_program().string(), kind.empty() ? "fit-task" : "bake-task",
                                 "--output=" + output.string(), "--backend=" + arguments.backend};
  if (arguments.threads > 0) words.push_back(fmt::format("--threads={}", arguments.threads));
  // A bake runs no solver unless it is asked to, and a file would not show that it was not.
  if (!kind.empty() && !experiment.fluid.coupling_is_given && experiment.compare.fit.empty())
    words.emplace_back("--set=fluid.coupling=off");
  if (!kind.empty()) words.emplace_back(kind);
  return std::make_unique<ChildJob>(experiment, std::move(words));
}

}  // namespace bough::app
