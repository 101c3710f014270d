#include "core/backend.h"

#include <fmt/core.h>

#include "core/cpu.h"
#include "core/cuda.h"

namespace bough {

std::string_view name_of(Backend backend) { return backend == Backend::cpu ? "cpu" : "cuda"; }

std::string describe(Backend backend) {
  if (backend == Backend::cuda) return cuda::device_name();
  const int threads = cpu::thread_count();
  return fmt::format("{} thread{}, {}", threads, threads == 1 ? "" : "s",
                     cpu::name_of(cpu::instruction_set()));
}

std::size_t available_memory(Backend backend) {
  return backend == Backend::cpu ? cpu::available_memory() : cuda::available_memory();
}

void synchronize(Backend backend) {
  if (backend == Backend::cuda) cuda::synchronize();
}

}  // namespace bough
