#pragma once

#include <string>
#include <vector>

namespace bough::app {

// The words that run a module of the package, in a Python that has all its libraries. Call it before any
// thread has started.
std::vector<std::string> python_module(const std::string& module);

}  // namespace bough::app
