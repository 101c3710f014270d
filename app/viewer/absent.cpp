#include "app/viewer/actions.h"
#include "core/error.h"

namespace bough::app {

Exit view(const Arguments& /*arguments*/) {
  throw InputError(
      "this bough was built without the viewer. Run scripts/setup to build it with one, or copy a recording "
      "to a machine that has it");
}

Exit render_to_file(const Arguments& arguments) { return view(arguments); }

}  // namespace bough::app
