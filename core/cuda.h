#pragma once

// All that the rest of Bough knows of CUDA. A program links one of three implementations: the real one,
// one that reports that CUDA is absent, or the real one over the tests' stand-in for the runtime.

#include <cstddef>
#include <optional>
#include <string>

#include "core/extent.h"

namespace bough::cuda {

// Empty when there is a GPU that can run this build's kernels.
std::optional<std::string> why_unavailable();
std::string device_name();
std::size_t available_memory();

void* allocate(std::size_t bytes);
void release(void* memory) noexcept;
void zero(void* memory, std::size_t bytes);
void upload(void* device, const void* host, std::size_t bytes);
void download(void* host, const void* device, std::size_t bytes);
void synchronize();

// Defined in cuda_launch.cuh, and instantiated for each kernel by a .cu file of the kernel's folder.
template <class Kernel>
void launch(Extent extent, const Kernel& kernel);

}  // namespace bough::cuda
