#pragma once

#include <cstdint>
#include <functional>

namespace bough {

enum class TrialEnd : std::uint8_t { survived, crashed, timed_out };

// Does some work in a copy of this process and throws the result away, to learn whether it is safe to do
// here. Work that throws has survived. So has work that could not be tried, for want of a process.
TrialEnd try_in_a_copy(const std::function<void()>& work, unsigned seconds, std::size_t more_bytes);

}  // namespace bough
