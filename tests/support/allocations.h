#pragma once

#include <cstddef>
#include <functional>

namespace bough::test {

// Calls to operator new and to the malloc family, on all threads, while `work` runs. Starting
// threads allocates, so do the work once beforehand.
std::size_t allocations_during(const std::function<void()>& work);

}  // namespace bough::test
