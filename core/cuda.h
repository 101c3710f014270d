#pragma once

// All that the rest of Bough knows of CUDA. A program links one of three implementations: the real one,
// one that reports that CUDA is absent, or the real one over the tests' stand-in for the runtime.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "core/portable.h"

namespace bough::cuda {

// Before any other call: which of the machine's GPUs is to be used, counting round them.
void prefer_device(int index);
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

// A copy to the host that runs beside the kernels that are launched after it.
struct Transfer;
std::shared_ptr<Transfer> make_transfer(std::size_t bytes);
void begin(Transfer& transfer, const void* device);
// Waits for it alone. The bytes stay until it begins again.
const void* finish(Transfer& transfer);

// The CUDA graphs of some work that recurs: one for each sequence of kernels that it has come to.
struct Graphs;
std::shared_ptr<Graphs> make_graphs();
// Between these two, this thread's launches are only noted. They are then replayed as one graph, in which the
// arguments that have changed are updated. Nothing in between may wait for the GPU.
void begin(Graphs& graphs);
void finish(Graphs& graphs, bool replays);

}  // namespace bough::cuda
