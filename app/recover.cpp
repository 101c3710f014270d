#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "app/common/common.h"
#include "sim/record/checkpoint.h"

namespace bough::app {
namespace {

Exit recover(const Arguments& arguments) {
  const auto [was_open, frames] = recover_recording(arguments.input);
  if (arguments.json) {
    print_json({{"file", arguments.input}, {"recovered", was_open}, {"frames", frames}});
  } else if (!arguments.quiet) {
    fmt::print("{} {}, with {} frames.\n", arguments.input,
               was_open ? "now opens in any HDF5 reader" : "was closed properly", frames);
  }
  return Exit::done;
}

}  // namespace

Command recover_command() {
  return {"recover",
          "Close the recording of a killed run, so that other programs can open it",
          {{"RUN", &Arguments::input, "The HDF5 recording, which is mended in place", true},
           json_option(),
           quiet_option()},
          recover,
          {"bough recover run.h5"}};
}

}  // namespace bough::app
