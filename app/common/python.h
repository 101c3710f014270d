#pragma once

#include "app/common/command.h"

namespace bough::app {

// Hands this process over to `python -m bough NAME`, with -o, --force, --json and --quiet as they were given.
[[noreturn]] void become_python_command(const std::string& name, const Arguments& arguments,
                                        const std::vector<std::string>& options,
                                        const std::vector<std::string>& inputs);

}  // namespace bough::app
