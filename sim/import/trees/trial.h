#pragma once

#include <cstdint>
#include <functional>

#include "sim/import/trees/tree_format.h"

namespace bough {

enum class TrialEnd : std::uint8_t { survived, crashed, timed_out };

// Does some work in a copy of this process and throws the result away, to learn whether it is safe to do
// here. Work that throws has survived, unless for want of memory. So has work that could not be tried, for
// want of a process.
TrialEnd try_in_a_copy(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes);

// Refuses a file whose reading fails that trial. It is for libraries that trust a file's counts and nesting.
void require_survivable(const TreeSource& source, const std::function<void()>& read);

}  // namespace bough
