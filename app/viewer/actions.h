#pragma once

// The work of the two commands that draw. A build without the viewer has absent.cpp in place of this folder's
// other sources.

#include "app/common/command.h"

namespace bough::app {

Exit view(const Arguments& arguments);
Exit render_to_file(const Arguments& arguments);

}  // namespace bough::app
