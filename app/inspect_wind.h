#pragma once

#include "app/common/command.h"

namespace bough::app {

void inspect_wind(const Arguments& arguments);

}  // namespace bough::app
