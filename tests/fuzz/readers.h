#pragma once

#include <string_view>

#include "tests/support/files.h"

namespace bough::test {

// Gives bytes to the reader of that name, as a file in the folder. It must make something sound of them, or
// refuse them with an InputError that names the file. Anything else ends in another exception.
void read_or_refuse(std::string_view reader, const ScratchFolder& folder, std::string_view bytes);

}  // namespace bough::test
