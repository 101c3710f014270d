#pragma once

#include "app/common/command.h"
#include "bake/bakes.h"

namespace bough::app {

bool is_folder_of_plants(const std::filesystem::path& input);

// Each plant of the input to a folder of its own in the output, with a summary of them all.
Exit bake_each_in_folder(const BakeKind& kind, const Arguments& arguments);

}  // namespace bough::app
