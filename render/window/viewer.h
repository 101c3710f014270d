#pragma once

#include "render/window/host.h"
#include "render/window/window.h"

namespace bough::render {

// Until the window is closed. With no playback it invites a file. Given a `start` (s), it opens paused there.
void run_viewer(Window& window, const Host& host, Opened first, std::optional<double> start);

}  // namespace bough::render
