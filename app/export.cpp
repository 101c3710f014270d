#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/record/output.h"
#include "sim/record/tree_table.h"

namespace bough::app {
namespace {

Exit export_trees(const Arguments& arguments) {
  const std::string ending = lower_case(std::filesystem::path(arguments.output).extension().string());
  if (ending != ".csv" && ending != ".txt")
    throw InputError(arguments.output + ": a tree is exported as a table, so the name must end in .csv");
  require_writable(arguments.output, arguments.force);
  const Scene scene = load_trees(arguments);
  if (scene.trees.empty()) throw InputError(arguments.input + ": it has no [[tree]] to export");
  warn_about(scene);
  write_tree_table(arguments.output, arguments.force, scene);

  std::size_t cylinders = 0;
  for (const TreeOrigin& origin : scene.origins) cylinders += origin.cylinders.size();
  if (arguments.json) {
    print_json({{"output", arguments.output}, {"trees", scene.trees.size()}, {"cylinders", cylinders}});
  } else {
    fmt::print("Wrote {} cylinders{} to {}\n", cylinders,
               scene.trees.size() > 1 ? fmt::format(" of {} trees", scene.trees.size()) : "",
               arguments.output);
  }
  return Exit::done;
}

}  // namespace

Command export_command() {
  return {"export",
          "Write repaired trees as Bough's own table of cylinders",
          {{"INPUT", &Arguments::input, "A tree file, or an experiment file", true},
           {"-o,--output", &Arguments::output, "The CSV file to write", true},
           force_option(),
           set_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          export_trees};
}

}  // namespace bough::app
