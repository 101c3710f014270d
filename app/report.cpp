// The figures are matplotlib's, so this hands over to the Python package.

#include "app/common/common.h"
#include "app/common/python.h"

namespace bough::app {
namespace {

Exit report(const Arguments& arguments) { become_python_command("report", arguments, {}, {arguments.input}); }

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
