#include "tests/cuda_stand_in/cuda_runtime.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "tests/cuda_stand_in/threads.h"

namespace {

constexpr std::size_t device_bytes = std::size_t{8} << 30U;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

// Whole pages, of which the allocation is the tail, followed by a guard page.
struct Allocation {
  char* pages;
  char* begin;
  char* end;
  bool unlocked = false;

  void set_unlocked(bool wanted) {
    if (wanted != unlocked) mprotect(pages, end - pages, wanted ? PROT_READ | PROT_WRITE : PROT_NONE);
    unlocked = wanted;
  }
};

// By their ends. Never destroyed, so that a static buffer can still be freed at exit.
std::map<const char*, Allocation>& allocations() {
  static auto* const all = new std::map<const char*, Allocation>;
  return *all;
}

Allocation* allocation_holding(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const char*>(address);
  const auto found = allocations().lower_bound(first + bytes);
  return found != allocations().end() && found->second.begin <= first ? &found->second : nullptr;
}

template <class Work>
cudaError_t with_device_range(const void* address, std::size_t bytes, const Work& work) {
  Allocation* allocation = allocation_holding(address, bytes);
  if (allocation == nullptr) return cudaErrorInvalidValue;
  allocation->set_unlocked(true);
  work();
  allocation->set_unlocked(false);
  return cudaSuccess;
}

// Linux puts the heap, the stack and mappings above 2^46, where no pair of sane ints or floats lies.
bool is_mapped_address(char* word) {
  const auto bits = reinterpret_cast<std::uintptr_t>(word);
  unsigned char resident = 0;
  return bits >> 46U != 0 && bits >> 48U == 0 && mincore(word - bits % page_size(), 1, &resident) == 0;
}

void admit_only_device_addresses(std::span<std::byte> argument) {
  for (std::size_t offset = 0; offset + sizeof(char*) <= argument.size(); offset += sizeof(char*)) {
    char* word = nullptr;
    std::memcpy(static_cast<void*>(&word), &argument[offset], sizeof word);
    if (Allocation* allocation = allocation_holding(word, 0)) {
      allocation->set_unlocked(true);
    } else if (is_mapped_address(word)) {
      // Only a high byte changes, which is harmless if the word is an int beside stale padding.
      argument[offset + 6] = std::byte{0xff};
    }
  }
}

// A table, so that a kernel's first launch allocates nothing.
std::array<std::pair<const void*, cuda_stand_in::Signature>, 512> signatures{};

// With its own copy of the arguments.
struct Kernel {
  const void* function = nullptr;
  dim3 grid, block;
  unsigned shared_bytes;
  cuda_stand_in::Signature signature{};
  alignas(64) std::array<std::byte, 64> range{};
  alignas(64) std::array<std::byte, 4096> functor{};

  explicit Kernel(const cudaKernelNodeParams& given)
      : function(given.func), grid(given.gridDim), block(given.blockDim), shared_bytes(given.sharedMemBytes) {
    signature = std::ranges::find(signatures, function, &decltype(signatures)::value_type::first)->second;
    std::memcpy(range.data(), given.kernelParams[0], signature.range_bytes);
    std::memcpy(functor.data(), given.kernelParams[1], signature.functor_bytes);
  }
};

// As under cudaComputeModeExclusiveProcess.
bool has_context() {
  static const char* const device = std::getenv("EXCLUSIVE_GPU");
  static const bool is_ours =
      device == nullptr || flock(open(device, O_RDWR | O_CREAT | O_CLOEXEC, 0666), LOCK_EX | LOCK_NB) == 0;
  return is_ours;
}

// Runs each thread, with the memory that its argument names unlocked.
cudaError_t run(Kernel kernel) {
  if (!has_context()) return cudaErrorDevicesUnavailable;
  if (!cuda_stand_in::can_run(kernel.grid, kernel.block, kernel.shared_bytes))
    return cudaErrorInvalidConfiguration;
  ++cuda_stand_in::calls.kernels;
  admit_only_device_addresses(std::span(kernel.functor).first(kernel.signature.functor_bytes));
  const auto thread = [&] {
    kernel.signature.call(kernel.function, kernel.range.data(), kernel.functor.data());
  };
  const bool kept_within = cuda_stand_in::run_threads(kernel.grid, kernel.block, kernel.shared_bytes, thread);
  for (auto& [end, allocation] : allocations()) allocation.set_unlocked(false);
  return kept_within ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, cppcoreguidelines-owning-memory): the names and handles are
// CUDA's.

struct CUgraphNode_st {
  Kernel kernel;
  std::size_t index;
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st {
  std::vector<Kernel> kernels;
};
struct CUevent_st {
  int kernels_before = -1;
};
struct CUstream_st {
  int kernels_awaited = -1;
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;
};

void cuda_stand_in::declare(const void* function, const Signature& signature) {
  *std::ranges::find(signatures, nullptr, &decltype(signatures)::value_type::first) = {function, signature};
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t /*stream*/) {
  ++cuda_stand_in::calls.launches;
  return run(
      Kernel({const_cast<void*>(function), grid, block, arguments, static_cast<unsigned>(shared_bytes)}));
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  ++cuda_stand_in::calls.graphs_made;
  *graph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

// Only a chain is sure to keep its order.
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* kernel) {
  if (!graph->nodes.empty() && (count != 1 || *after != &graph->nodes.back())) return cudaErrorInvalidValue;
  *node = &graph->nodes.emplace_back(CUgraphNode_st{Kernel(*kernel), graph->nodes.size()});
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st;
  for (const CUgraphNode_st& node : graph->nodes) (*executable)->kernels.push_back(node.kernel);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  executable->kernels.at(node->index) = Kernel(*kernel);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  ++cuda_stand_in::calls.launches;
  for (const Kernel& kernel : executable->kernels) {
    if (const cudaError_t status = run(kernel); status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  *memory = new std::byte[bytes];
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  delete[] static_cast<std::byte*>(memory);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  event->kernels_before = cuda_stand_in::calls.kernels;
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  stream->kernels_awaited = event->kernels_before;
  return cudaSuccess;
}

// It is refused unless its stream has waited for every kernel so far, and has no other copy under way.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (kind != cudaMemcpyDeviceToHost || stream->kernels_awaited != cuda_stand_in::calls.kernels ||
      stream->bytes > 0)
    return cudaErrorInvalidValue;
  *stream = {-1, to, from, bytes};
  cuda_stand_in::calls.bytes_streamed += bytes;
  std::memset(to, 0xff, bytes);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::size_t bytes = std::exchange(stream->bytes, 0);
  return bytes == 0
             ? cudaSuccess
             : with_device_range(stream->from, bytes, [&] { std::memcpy(stream->to, stream->from, bytes); });
}

// NOLINTEND(readability-identifier-naming, cppcoreguidelines-owning-memory)

const char* cudaGetErrorString(cudaError_t status) {
  if (status == cudaErrorInvalidValue) return "invalid argument";
  if (status == cudaErrorMemoryAllocation) return "out of memory";
  if (status == cudaErrorDevicesUnavailable) return "CUDA-capable device(s) is/are busy or unavailable";
  return status == cudaSuccess ? "no error" : "invalid configuration argument";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  properties->name = "host emulation";
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = device_bytes;
  for (const auto& [end, allocation] : allocations()) *free -= allocation.end - allocation.begin;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  ++cuda_stand_in::calls.waits;
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  if (bytes > free) return cudaErrorMemoryAllocation;
  const std::size_t rounded = (bytes + page_size() - 1) / page_size() * page_size();
  void* mapping = mmap(nullptr, rounded + page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* pages = static_cast<char*>(mapping);
  char* end = pages + rounded;
  allocations().emplace(end, Allocation{pages, end - bytes, end});
  *memory = end - bytes;
  constexpr int nan_byte = 0xff;
  return cudaMemsetAsync(*memory, nan_byte, bytes);
}

cudaError_t cudaFree(void* memory) {
  ++cuda_stand_in::calls.waits;
  const Allocation* allocation = allocation_holding(memory, 0);
  if (allocation == nullptr || allocation->begin != memory) return cudaErrorInvalidValue;
  char* end = allocation->end;
  munmap(allocation->pages, end - allocation->pages + page_size());
  allocations().erase(end);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes) {
  ++cuda_stand_in::calls.launches;
  return with_device_range(memory, bytes, [&] { std::memset(memory, value, bytes); });
}

// The host's end of the copy faults if it is device memory, which stays locked.
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  ++cuda_stand_in::calls.waits;
  cuda_stand_in::calls.bytes_waited_for += bytes;
  return with_device_range(kind == cudaMemcpyHostToDevice ? to : from, bytes,
                           [&] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaDeviceSynchronize() {
  ++cuda_stand_in::calls.waits;
  return cudaSuccess;
}
