#include "app/common/python.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.h"
#include "core/process.h"

namespace bough::app {
namespace {

namespace fs = std::filesystem;

// -P keeps a folder named bough, in the working folder, from standing in for the package.
bool has_package(const std::string& python) {
  try {
    const char* probe =
        "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, 'bough h5py matplotlib pandas "
        "scipy'.split())))";
    return ask({python, "-P", "-c", probe}, Streams::nowhere).ending.is_success();
  } catch (const std::system_error&) {
    return false;
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
void offer_installed_package() {
  const fs::path installed = own_program().parent_path().parent_path() / "share/bough/python";
  if (!fs::exists(installed)) return;
  const char* others = std::getenv("PYTHONPATH");
  const std::string path =
      others != nullptr ? fmt::format("{}:{}", installed.string(), others) : installed.string();
  setenv("PYTHONPATH", path.c_str(), 1);
  // They would be left behind when Bough is removed.
  setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
}

std::string find_python() {
  offer_installed_package();
  const fs::path beside = own_program().parent_path();
  std::vector<std::string> places{beside / "python3", beside.parent_path() / ".venv/bin/python3", "python3"};
  if (const char* given = std::getenv("BOUGH_PYTHON")) places = {given};
  for (const std::string& python : places) {
    if (has_package(python)) return python;
  }
  throw RunError(
      "this command needs Python 3.11 or later with h5py, matplotlib, pandas, scipy and the package bough. "
      "Install those, or set BOUGH_PYTHON to a python that has them; in a checkout, run scripts/setup");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

std::vector<std::string> python_module(const std::string& module) {
  return {find_python(), "-P", "-m", module};
}

void become_python_command(const std::string& name, const Arguments& arguments,
                           const std::vector<std::string>& options, const std::vector<std::string>& inputs) {
  std::vector<std::string> words = python_module("bough");
  words.insert(words.end(), {name, "--output=" + arguments.output, "--program=" + own_program().string()});
  if (arguments.force) words.emplace_back("--force");
  if (arguments.json) words.emplace_back("--json");
  if (arguments.quiet) words.emplace_back("--quiet");
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), inputs.begin(), inputs.end());
  become(std::move(words));
}

}  // namespace bough::app
