#pragma once

// A launch's threads, run one at a time.

#include <functional>

#include "tests/cuda_stand_in/cuda_runtime.h"

namespace cuda_stand_in {

bool can_run(dim3 grid, dim3 block, std::size_t shared_bytes);

// Returns whether they all kept within their shared memory. It needs no heap, so that tests can count
// allocations on this back end too.
bool run_threads(dim3 grid, dim3 block, std::size_t shared_bytes, const std::function<void()>& thread);

}  // namespace cuda_stand_in
