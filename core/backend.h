#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace bough {

// Where buffers live and kernels run.
enum class Backend : std::uint8_t { cpu, cuda };

std::string_view name_of(Backend backend);

// The processor and its threads, or the GPU, in words.
std::string describe(Backend backend);

// Bytes that can still be allocated there.
std::size_t available_memory(Backend backend);

// Waits until every launched kernel has finished.
void synchronize(Backend backend);

}  // namespace bough
