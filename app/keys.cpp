#include <fmt/core.h>

#include "app/common/command.h"
#include "sim/config/experiment_file.h"

namespace bough::app {

Command keys_command() {
  return {"keys",
          "List every key of an experiment file",
          {},
          [](const Arguments& /*arguments*/) {
            fmt::print("{}", key_reference());
            return Exit::done;
          },
          {"bough keys"}};
}

}  // namespace bough::app
