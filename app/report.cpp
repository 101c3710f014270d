// The figures are matplotlib's, so this hands over to the Python package.

#include "app/common/common.h"
#include "app/common/python.h"
#include "core/process.h"

namespace bough::app {
namespace {

Exit report(const Arguments& arguments) {
  std::vector<std::string> words = python_module("bough");
  words.insert(words.end(),
               {"report", "--output=" + arguments.output, "--program=" + own_program().string()});
  if (arguments.force) words.emplace_back("--force");
  if (arguments.json) words.emplace_back("--json");
  if (arguments.quiet) words.emplace_back("--quiet");
  words.insert(words.end(), {"--", arguments.input});
  become(std::move(words));
}

}  // namespace

Command report_command() {
  return {"report",
          "Make figures, tables and a web page of a recording or a sweep",
          {{"INPUT", &Arguments::input, "A recording, or a sweep's folder", true},
           {"-o,--output", &Arguments::output, "The folder for index.html, figures/ and tables/", true},
           {"--force", &Arguments::force, "Replace a report that is there"},
           json_option(),
           quiet_option()},
          report,
          {"bough report run.h5 -o report"}};
}

}  // namespace bough::app
