#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/cuda_launch.cuh"

namespace bough::cuda {
namespace {

// A kernel, so that it can be part of a graph like any other.
struct ZeroWords {
  std::uint32_t* words;
  __device__ void operator()(int i, int /*j*/, int /*k*/) const { words[i] = 0; }
};

struct Nothing {
  __device__ void operator()(int /*i*/, int /*j*/, int /*k*/) const {}
};

int preferred_device = 0;

void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    throw RunError(std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status));
  }
}

}  // namespace

// Launches, with their arguments end to end.
struct Sequence {  // NOLINT(misc-use-internal-linkage): Graphs holds one
  std::vector<Launch> launches;
  std::vector<std::byte> arguments;

  bool has_kernels_of(const Sequence& other) const {
    return std::ranges::equal(launches, other.launches, {}, &Launch::function, &Launch::function);
  }
};

// A chain of kernels.
class Graph {  // NOLINT(misc-use-internal-linkage): likewise
 public:
  explicit Graph(Sequence sequence) : held_(std::move(sequence)) {
    check(cudaGraphCreate(&graph_, 0), "making a graph");
    for_each_node(held_, [&](std::size_t n, std::size_t /*offset*/, const cudaKernelNodeParams& node) {
      cudaGraphNode_t added = nullptr;
      check(cudaGraphAddKernelNode(&added, graph_, n > 0 ? &nodes_.back() : nullptr, n > 0 ? 1 : 0, &node),
            "making a graph");
      nodes_.push_back(added);
    });
    check(cudaGraphInstantiate(&executable_, graph_, 0), "making a graph");
  }
  ~Graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  bool suits(const Sequence& sequence) const { return held_.has_kernels_of(sequence); }

  void replay(Sequence& sequence) {
    for_each_node(sequence, [&](std::size_t n, std::size_t offset, const cudaKernelNodeParams& node) {
      const Launch& launch = sequence.launches[n];
      if (launch.extent == held_.launches[n].extent &&
          std::memcmp(&sequence.arguments[offset], &held_.arguments[offset], launch.bytes) == 0)
        return;
      check(cudaGraphExecKernelNodeSetParams(executable_, nodes_[n], &node), "updating a graph");
    });
    held_ = sequence;
    check(cudaGraphLaunch(executable_, nullptr), "launching a graph");
  }

 private:
  template <class Visit>
  static void for_each_node(Sequence& sequence, const Visit& visit) {
    std::size_t offset = 0;
    for (std::size_t n = 0; n < sequence.launches.size(); offset += sequence.launches[n++].bytes) {
      Launch& launch = sequence.launches[n];
      std::array<void*, 2> arguments{&launch.extent, &sequence.arguments[offset]};
      cudaKernelNodeParams node{};
      node.func = launch.function;
      node.gridDim = launch.grid;
      node.sharedMemBytes = launch.shared_bytes;
      node.blockDim = launch.block;
      node.kernelParams = arguments.data();
      visit(n, offset, node);
    }
  }

  Sequence held_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
  std::vector<cudaGraphNode_t> nodes_;
};

namespace {

thread_local Sequence* noted = nullptr;

void require_none_noted() {
  if (noted != nullptr) throw RunError("the host would wait for kernels that a graph has yet to launch");
}

}  // namespace

struct Graphs {
  Sequence sequence;
  std::vector<std::unique_ptr<Graph>> known;
};

struct Transfer {
  Transfer() = default;
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    cudaStreamSynchronize(stream);
    cudaFreeHost(host);
    cudaEventDestroy(ready);
    cudaStreamDestroy(stream);
  }

  std::size_t bytes = 0;
  void* host = nullptr;  // page-locked, or the copy would block
  cudaStream_t stream = nullptr;
  cudaEvent_t ready = nullptr;
};

void submit(Launch launch, const void* kernel) {
  if (noted != nullptr) {
    const auto* bytes = static_cast<const std::byte*>(kernel);
    noted->launches.push_back(launch);
    noted->arguments.insert(noted->arguments.end(), bytes, bytes + launch.bytes);
    return;
  }
  std::array<void*, 2> arguments{&launch.extent, const_cast<void*>(kernel)};
  check(cudaLaunchKernel(launch.function, launch.grid, launch.block, arguments.data(), launch.shared_bytes,
                         nullptr),
        "launching a kernel");
}

std::shared_ptr<Graphs> make_graphs() { return std::make_shared<Graphs>(); }

void begin(Graphs& graphs) {
  graphs.sequence.launches.clear();
  graphs.sequence.arguments.clear();
  noted = &graphs.sequence;
}

void finish(Graphs& graphs, bool replays) {
  noted = nullptr;
  if (!replays) return;
  auto& [sequence, known] = graphs;
  for (const std::unique_ptr<Graph>& graph : known) {
    if (graph->suits(graphs.sequence)) return graph->replay(graphs.sequence);
  }
  known.emplace_back(std::make_unique<Graph>(sequence))->replay(sequence);
}

std::shared_ptr<Transfer> make_transfer(std::size_t bytes) {
  auto transfer = std::make_shared<Transfer>();
  transfer->bytes = bytes;
  check(cudaStreamCreateWithFlags(&transfer->stream, cudaStreamNonBlocking), "making a stream");
  check(cudaEventCreateWithFlags(&transfer->ready, cudaEventDisableTiming), "making an event");
  check(cudaMallocHost(&transfer->host, bytes), "allocating page-locked memory");
  return transfer;
}

void begin(Transfer& transfer, const void* device) {
  check(cudaEventRecord(transfer.ready, nullptr), "copying from the GPU");
  check(cudaStreamWaitEvent(transfer.stream, transfer.ready, 0), "copying from the GPU");
  check(cudaMemcpyAsync(transfer.host, device, transfer.bytes, cudaMemcpyDeviceToHost, transfer.stream),
        "copying from the GPU");
}

const void* finish(Transfer& transfer) {
  check(cudaStreamSynchronize(transfer.stream), "copying from the GPU");
  return transfer.host;
}

void prefer_device(int index) { preferred_device = index; }

std::optional<std::string> why_unavailable() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status != cudaSuccess)
    return std::string("no usable GPU was found (") + cudaGetErrorString(status) + ")";
  if (devices == 0) return "no GPU was found";
  try {
    preferred_device %= devices;
    check(cudaSetDevice(preferred_device), "choosing a GPU");
    // A GPU older than the compiled architectures shows itself only when a kernel is launched.
    launch(Extent{}, Nothing{});
    synchronize();
  } catch (const RunError& error) {
    return error.what();
  }
  return std::nullopt;
}

std::string device_name() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, preferred_device), "reading the GPU's name");
  return properties.name;
}

std::size_t available_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return free;
}

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating memory");
  return memory;
}

void release(void* memory) noexcept { cudaFree(memory); }

// What a step clears is small, and made of whole words.
void zero(void* memory, std::size_t bytes) {
  if (noted != nullptr)
    return launch({static_cast<int>(bytes / 4)}, ZeroWords{static_cast<std::uint32_t*>(memory)});
  check(cudaMemsetAsync(memory, 0, bytes), "clearing memory");
}

void upload(void* device, const void* host, std::size_t bytes) {
  require_none_noted();
  check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice), "copying to the GPU");
}

void download(void* host, const void* device, std::size_t bytes) {
  require_none_noted();
  check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost), "copying from the GPU");
}

void synchronize() {
  require_none_noted();
  check(cudaDeviceSynchronize(), "running kernels");
}

}  // namespace bough::cuda
