#pragma once

#include "app/command.h"

namespace bough::app {

// Whether the input is itself a wind record, read as any --set options say.
bool is_wind_record(const Arguments& arguments);

// For commands that need trees: says what the record is, and how to use it.
[[noreturn]] void refuse_wind_record(const Arguments& arguments);

void inspect_wind(const Arguments& arguments);

}  // namespace bough::app
