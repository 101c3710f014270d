#pragma once

#include "app/common/command.h"
#include "render/window/host.h"

namespace bough::app {

// As Host::start. It is `bough bake` or `bough fit`, in a process of its own.
std::unique_ptr<render::Job> start_job(const Arguments& arguments, const Experiment& experiment,
                                       std::string_view kind, const std::filesystem::path& output);

}  // namespace bough::app
