#pragma once

#include "app/common/command.h"

namespace bough::app {

// The words that run a module of the package, in a Python that has all its libraries. Call it before any
// thread has started.
std::vector<std::string> python_module(const std::string& module);

// Hands this process over to `python -m bough NAME`, with -o, --force, --json and --quiet as they were given.
[[noreturn]] void become_python_command(const std::string& name, const Arguments& arguments,
                                        const std::vector<std::string>& options,
                                        const std::vector<std::string>& inputs);

}  // namespace bough::app
