#include <fmt/core.h>

#include "app/common/common.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/config/named_files.h"
#include "sim/record/output.h"
#include "sim/record/recording.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

std::string starter_experiment() {
  const std::vector<std::pair<std::string_view, std::string_view>> embedded{
#include "starter.inc"
  };
  return std::string(embedded.front().second);
}

// The file's tree takes the grown one's place.
std::string with_tree_file(std::string text, const fs::path& file) {
  const auto replace = [&](std::string_view old, const std::string& fresh) {
    text.replace(text.find(old), old.size(), fmt::format("{:<{}}", fresh, old.size()));
  };
  replace("species = \"oak\"  ", "# species = \"oak\"");
  replace("# file = \"scan.csv\"            ", "file = " + toml_string(file.string()));
  return text;
}

// Only reading a mesh tells its companions. A tree that needs keys to be read must still get its experiment.
Inputs files_of_tree(const fs::path& tree) try {
  return Inputs::of(make_trees_alone(read_experiment(tree)));
} catch (const InputError&) {
  return Inputs::of(tree);
}

Exit init(const Arguments& arguments) {
  const fs::path output = arguments.output.empty() ? "experiment.toml" : arguments.output;
  std::string text = starter_experiment();
  Inputs inputs;
  if (!arguments.input.empty()) {
    if (Recording::looks_like_one(arguments.input) || is_experiment_file(arguments.input))
      throw InputError(arguments.input + ": this needs a scan or a mesh. To name the experiment, use -o");
    given_input(arguments).require_experiment();
    if (!fs::is_regular_file(arguments.input)) throw InputError(arguments.input + ": there is no such file");
    if (fs::exists(output)) inputs = files_of_tree(arguments.input);
    text = with_tree_file(text, stored_path(arguments.input, fs::absolute(output).parent_path()));
  }
  write_whole({output, arguments.force, inputs}, text);
  note(arguments,
       fmt::format("Wrote {}. Edit it, and give it to `bough run` or `bough view`.", output.string()));
  return Exit::done;
}

}  // namespace

Command init_command() {
  return {"init",
          "Write a commented experiment to start from",
          {{"TREE", &Arguments::input, "A scan or a mesh; by default an oak is grown"},
           {"-o,--output", &Arguments::output, "The file to write; by default experiment.toml"},
           force_option(),
           quiet_option()},
          init,
          {"bough init", "bough init scan.csv -o scan.toml"}};
}

}  // namespace bough::app
