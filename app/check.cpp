#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "bake/check/check.h"
#include "core/error.h"
#include "sim/config/experiment_file.h"

namespace bough::app {
namespace {

ImportOptions reading_of(const Arguments& arguments) {
  for (const std::string& setting : arguments.settings) {
    if (!setting.starts_with("tree.units") && !setting.starts_with("tree.up_axis"))
      throw InputError("--set can give a check only tree.units and tree.up_axis");
  }
  return arguments.settings.empty()
             ? ImportOptions()
             : read_experiment(arguments.input, arguments.settings).trees.at(0).reading;
}

Exit check(const Arguments& arguments) {
  const std::vector<std::filesystem::path> textures(arguments.names.begin(), arguments.names.end());
  const auto [kind, paths, elements, per_level, faults] =
      check_bake(arguments.input, textures, reading_of(arguments));
  const std::vector<std::string> files(paths.begin(), paths.end());
  if (kind == "pivot-painter" && files.size() < 3)
    warn("the texture of XVectors was not checked. Name it too");
  if (arguments.json) {
    Json json{{"kind", kind},
              {"files", files},
              {"elements", elements},
              {"elements_per_level", per_level},
              {"faults", Json::array()}};
    for (const Fault& fault : faults)
      json["faults"].push_back({{"kind", fault.kind}, {"message", fault.message}, {"mend", fault.mend}});
    print_json(json);
  } else {
    if (!arguments.quiet) {
      fmt::print("Read as {}:\n  {}\n", kind, fmt::join(files, "\n  "));
      if (!per_level.empty())
        fmt::print("Elements: {}; by level, {}.\n", elements, fmt::join(per_level, ", "));
    }
    for (const Fault& fault : faults)
      fmt::print("\n{}\n{}\n{}\n", fault.kind, wrapped("Fault: " + fault.message + ".", "  "),
                 wrapped("Mend: " + fault.mend + ".", "  "));
    if (faults.empty() && !arguments.quiet) fmt::print("No faults.\n");
  }
  return faults.empty() ? Exit::done : Exit::failed;
}

}  // namespace

Command check_command() {
  return {"check",
          "Find the faults in a bake, ours or another tool's, before an engine shows them",
          {{"MESH", &Arguments::input, "A baked mesh, or the folder of one of Bough's bakes", true},
           {"TEXTURE", &Arguments::names,
            "Pivot Painter's two, or a Dynamic Wind file. By default, those beside the mesh"},
           {"--set", &Arguments::settings, "tree.units or tree.up_axis, if the mesh's file has them wrong"},
           threads_option(),
           json_option(),
           quiet_option()},
          check,
          {"bough check oak_pp", "bough check tree.fbx tree.exr tree.tga"}};
}

}  // namespace bough::app
